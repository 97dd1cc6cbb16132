# Runs the pieces of a request one after the other, and saves what each gave in a file of its own.

arguments <- commandArgs(trailingOnly = TRUE)
request <- unserialize(readBin(arguments[1L], "raw", file.size(arguments[1L])))
in_copy <- function(path) paste0(sub("/$", "", arguments[2L]), path, recycle0 = TRUE)
request$source$files <- in_copy(unlist(request$source$files))
.libPaths(c(request$library, .libPaths()))
options(device = function(...) grDevices::pdf(NULL))
for (name in c("loadNamespace", "attachNamespace")) while_loading(name, function(before) NULL)

save_answer <- function(number, answer) {
  file <- file.path(request$out, number)
  aside(writeBin(serialize(answer, NULL, xdr = FALSE, version = 2L), draft <- paste0(file, ".tmp")))
  aside(file.rename(draft, file))
}

run_tests <- function(file) {
  Sys.setenv(TESTTHAT_PARALLEL = "false", NOT_CRAN = "true")
  package <- request$source$package
  results <- as.data.frame(testthat::test_file(
    file, "silent", package = package, load_package = if (length(package)) "installed" else "none"
  ))
  if (any(failed <- results$failed > 0L | results$error)) {
    sprintf("%d of its %d tests did not pass, first \"%s\"", sum(failed), length(failed), results$test[failed][1L])
  }
}

pages <- NULL
run_examples <- function(page) {
  if (is.null(pages)) pages <<- tools::Rd_db(request$source$package)
  tools::Rd2ex(pages[[page]], file <- tempfile(), commentDonttest = FALSE)
  if (!file.exists(file)) return(NULL)
  settings <- options()
  on.exit({
    options(settings)
    grDevices::graphics.off()
    rm(list = ls(globalenv()), envir = globalenv())
  })
  source(file, encoding = "UTF-8")
  NULL
}

run_script <- function(file) {
  if (any(c("test_that", "expect_equal") %in% all.names(parse(file, encoding = "UTF-8")))) library("testthat")
  source(file, print.eval = TRUE, encoding = "UTF-8")
  NULL
}

run_piece <- function(piece, home) {
  switch(piece$kind,
    tests = run_tests(in_copy(piece$file)),
    examples = run_examples(piece$file),
    script = run_script(in_copy(piece$file)),
    call = {
      piece$arguments <- as_arguments(piece$arguments)
      utils::clrhash(known)
      repeat_call(piece, home)
      NULL
    }
  )
}

current <- NULL
finish_piece <- function(problem = NULL, quit = FALSE) {
  if (is.null(current) || Sys.getpid() != process) return()
  open_calls <<- list()
  setTimeLimit(elapsed = request$seconds)
  repeat_calls(home)
  setTimeLimit()
  skipped <- grep("\nskipped\n", names(counts), value = TRUE, fixed = TRUE)
  save_answer(current, list(records = records, skipped = mget(skipped, counts), problem = problem, quit = quit))
  rm(list = skipped, envir = counts)
  records <<- list()
  current <<- NULL
}

home <- load_code(request$source)
if (!length(request$pieces)) {
  save_answer(0L, describe(home))
  quit()
}
loadNamespace("rlang")
if (request$tightened) tighten_solvers()
instrument(home)
listen(home)
for (name in c("source", "sys.source")) {
  sourcing <- get(name, baseenv())
  body(sourcing) <- call("tryCatch", body(sourcing), finally = as.call(list(instrument_copies)))
  replace_in_base(name, sourcing)
}
if (isNamespace(home)) {
  library(request$source$package, character.only = TRUE)
} else {
  attach(home, name = "rparity:source", warn.conflicts = FALSE)
}
# A script may end with quit().
reg.finalizer(globalenv(), function(env) finish_piece(quit = TRUE), onexit = TRUE)
aside(file.create(file.path(request$out, "ready")))

for (piece in request$pieces) {
  current <- piece$number
  # As under R CMD check, so that code without a seed of its own is captured the same way each time.
  set.seed(1L)
  setTimeLimit(elapsed = request$seconds)
  failure <- NULL
  problem <- withRestarts(
    withCallingHandlers(run_piece(piece, home), error = function(e) failure <<- e),
    abort = function() paste("it stopped:", conditionMessage(failure))
  )
  finish_piece(problem)
}
