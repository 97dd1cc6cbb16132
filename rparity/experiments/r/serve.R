# Evaluates to the function that stands in for the script. It forks for each run, and `bench` is its client.
# `watcher` is the environment of watch.R, whose record each run writes as a whole script would.
local(envir = new.env(parent = baseenv()), function(watcher) {
  scratch <- parent.env(watcher)$scratch
  part <- parent.env(watcher)$part
  pipes <- Sys.getenv("RPARITY_PIPES")
  replies <- fifo(file.path(pipes, "replies"), "w", blocking = TRUE)
  orders <- fifo(file.path(pipes, "orders"), "rb", blocking = TRUE)
  reply <- function(text) {
    writeLines(text, replies)
    flush(replies)
  }
  for (package in c("parallel", "tools", strsplit(Sys.getenv("RPARITY_PACKAGES"), " ")[[1L]])) requireNamespace(package, quietly = TRUE)
  # A fork would compile the same functions again and again.
  compiler::enableJIT(0L)
  unfold <- part("unfold")
  watcher$part <- function(name) if (name == "unfold") unfold else part(name)
  # The client has the statements from the first run.
  watcher$syntax <- function(file) list()
  tracer <- part("tracing")(unfold)

  depth <- 0L
  ended <- function(save, status = 0L, ...) if (status == 0L) invokeRestart("ended") else stop("The script failed.")
  list2env(envir = as.environment("Autoloads"), list(
    sys.nframe = function() base::sys.nframe() - 1L - depth, quit = ended, q = ended, .rparity_note = tracer$note
  ))
  top_level <- function(code) {
    depth <<- 0L
    depth <<- withVisible(eval(quote(sys.nframe()), globalenv()))$value
    withVisible(eval(code, globalenv()))
  }

  position <- 0L
  run <- function(end, skipped) {
    code <- parse(watcher$script, keep.source = FALSE, encoding = "UTF-8")
    for (unit in setdiff(seq_len(min(end, length(code))), c(seq_len(position), skipped + 1L))) {
      watcher$unit <- unit
      result <- top_level(code[[unit]])
      if (result$visible) base::print(result$value)
      watcher$finished(watcher$script, unit, code[[unit]], result$value, result$visible)
    }
    position <<- end
  }

  obey <- function(order) {
    if (order$pause) {
      run(order$pause, integer())
      reply("paused")
      return(serve())
    }
    if (length(order$parsed)) return(tracer$tokens(order$parsed, file.path(scratch, "trace")))
    withRestarts(run(.Machine$integer.max, order$skipped), ended = function() NULL)
    if (order$traced) return(tracer$save(order$functions, file.path(scratch, "trace")))
    rm(list = intersect(order$unchanged, ls(globalenv())), envir = globalenv())
    watcher$process <- Sys.getpid()
    watcher$save()
  }

  serve <- function() {
    while (identical(readBin(orders, "raw", 4L), charToRaw("run\n"))) {
      order <- eval(parse(file.path(scratch, "order"), keep.source = FALSE, encoding = "UTF-8"))
      child <- parallel::mcparallel({
        obey(order)
        "done"
      }, mc.set.seed = FALSE)
      answer <- if (order$pause) parallel::mccollect(child) else parallel::mccollect(child, wait = FALSE, timeout = order$seconds)
      if (is.null(answer)) {
        tools::pskill(child$pid, tools::SIGKILL)
        suppressWarnings(parallel::mccollect(child))
      }
      reply(if (identical(answer[[1L]], "done")) "done" else "failed")
    }
  }
  reply(scratch)
  serve()
  watcher$process <- 0L
})
