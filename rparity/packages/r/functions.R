# Loading the code under study, and listing its functions.

# Methods of these generics draw a result, or show it to a programmer.
displays <- c(
  "plot", "lines", "points", "image", "text", "pairs", "barplot", "boxplot", "contour", "persp", "biplot",
  "str", "autoplot", "knit_print"
)

sorting <- c("sort", "order", "arrange", "rev", "setorder", "setkey", "sort_by", "sort.int")
solvers <- c(
  "uniroot", "optimize", "optimise", "optim", "nlm", "nlminb", "nls", "integrate", "glm", "glm.fit", "fisher.test",
  "power.t.test", "power.prop.test", "arima", "rlm", "glm.nb", "polr", "coxph", "survreg", "lmer", "glmer"
)

uses <- function(f, names) any(names %in% all.names(body(f)))
is_closure <- function(f) typeof(f) == "closure"

load_code <- function(source) {
  if (length(source$package)) return(loadNamespace(source$package))
  home <- new.env(parent = globalenv())
  for (file in source$files) source(file, home, keep.source = FALSE, encoding = "UTF-8")
  home
}

# Functions that a package only passes on from another are not its own.
exported_from <- function(home) {
  names <- if (isNamespace(home)) getNamespaceExports(home) else ls(home)
  names <- names[!startsWith(names, ".__") & !names %in% c(".onLoad", ".onAttach", ".onUnload", ".packageName")]
  sort(Filter(function(name) is.function(get0(name, home, inherits = FALSE)), names), method = "radix")
}

# A row for each S3 method: its generic, its class and its own name.
methods_in <- function(home, exported) {
  found <- if (isNamespace(home)) getNamespaceInfo(home, "S3methods")[, 1:3, drop = FALSE] else matrix("", 0L, 3L)
  found <- matrix(as.character(found), ncol = 3L)
  own <- Filter(function(name) is_closure(home[[name]]) && uses(home[[name]], "UseMethod"), exported)
  for (generic in own) {
    names <- setdiff(ls(home)[startsWith(ls(home), paste0(generic, "."))], c(found[, 3L], own))
    found <- rbind(found, cbind(rep(generic, length(names)), substring(names, nchar(generic) + 2L), names))
  }
  for (name in setdiff(exported, found[, 3L])) {
    dots <- setdiff(gregexpr(".", name, fixed = TRUE)[[1L]], c(-1L, 1L))
    generics <- Filter(is_foreign_generic, substring(rep(name, length(dots)), 1L, dots - 1L))
    if (length(generics)) found <- rbind(found, c(generics[1L], substring(name, nchar(generics[1L]) + 2L), name))
  }
  unname(found[vapply(found[, 3L], function(name) is_closure(home[[name]]), NA), , drop = FALSE])
}

is_foreign_generic <- function(name) {
  f <- get0(name, parent.env(globalenv()), mode = "function")
  is.primitive(f) || (is.function(f) && uses(f, "UseMethod"))
}

# The names that a function uses, and those of the package's functions that it reaches.
reach_of <- function(name, home) {
  names <- character()
  waiting <- name
  while (length(waiting)) {
    f <- get0(waiting[1L], home, inherits = FALSE)
    new <- if (is_closure(f)) setdiff(all.names(body(f)), names)
    names <- c(names, new)
    waiting <- c(waiting[-1L], new)
  }
  names
}

calls_in <- function(code) {
  if (!is.call(code)) return(list())
  c(list(code), unlist(lapply(as.list(code), function(part) if (!missing(part)) calls_in(part)), FALSE, FALSE))
}

is_literal <- function(code) {
  if (is.name(code)) return(as.character(code) %in% c("T", "F", "pi"))
  if (!is.call(code)) return(TRUE)
  is.name(code[[1L]]) && as.character(code[[1L]]) %in% c("c", "-", "+", "*", "/", "^", ":", "(", "sqrt", "seq") &&
    all(vapply(as.list(code)[-1L], is_literal, NA))
}
literal_value <- function(code) list(tryCatch(eval(code, baseenv()), error = function(e) NULL))

# The texts that the function's code compares an argument with.
choices_of <- function(name, calls) {
  found <- lapply(calls, function(call) {
    if (length(call) < 3L || !is.name(call[[1L]]) || !name %in% all.names(call[1:2])) return(NULL)
    switch(as.character(call[[1L]]),
      switch = names(call)[-(1:2)],
      match.arg = , arg_match = , `%in%` = , `==` = if (is_literal(call[[3L]])) literal_value(call[[3L]])[[1L]]
    )
  })
  unlist(Filter(is.character, found))
}

# For each function, the quoted words in the help on each of its arguments.
documented_choices <- function(pages) {
  text_of <- function(part) paste(unlist(part), collapse = "")
  tagged <- function(parts, tag) Filter(function(part) identical(attr(part, "Rd_tag"), tag), parts)
  found <- list()
  for (page in pages) {
    choices <- list()
    for (item in tagged(unlist(tagged(page, "\\arguments"), FALSE), "\\item")) {
      text <- text_of(item[-1L])
      words <- gsub('"', "", regmatches(text, gregexpr('"[[:alnum:]._ -]{1,30}"', text))[[1L]])
      for (name in strsplit(text_of(item[1L]), "[ ,]+")[[1L]]) choices[[name]] <- words
    }
    for (alias in tagged(page, "\\alias")) found[[text_of(alias)]] <- choices
  }
  found
}

signature_of <- function(name, home, documented) {
  f <- home[[name]]
  formals <- as.list(formals(args(f)))
  written <- formals[!vapply(formals, identical, NA, quote(expr = ))]
  defaults <- lapply(Filter(is_literal, written), function(code) literal_value(code)[[1L]])
  calls <- if (is_closure(f)) calls_in(body(f))
  choices <- lapply(structure(names(formals), names = names(formals)), function(formal) {
    own <- if (is.character(defaults[[formal]])) defaults[[formal]]
    as.list(setdiff(c(own, choices_of(formal, calls), documented[[formal]]), c("", NA)))
  })
  if (is_closure(f) && uses(f, c("match.arg", "arg_match"))) {
    defaults <- lapply(defaults, function(value) if (is.character(value)) value[1L] else value)
  }
  reach <- reach_of(name, home)
  numbers <- unlist(lapply(calls, function(call) Filter(is.numeric, as.list(call))))
  list(
    constants = as.list(utils::head(unique(as.double(numbers[is.finite(numbers)])), 30L)),
    parameters = as.list(names(formals)), defaults = defaults, choices = Filter(length, choices),
    sorts = any(sorting %in% reach), solves = any(solvers %in% reach)
  )
}

describe <- function(home) {
  exported <- exported_from(home)
  methods <- methods_in(home, exported)
  pages <- if (isNamespace(home)) tryCatch(tools::Rd_db(getNamespaceName(home)), error = function(e) NULL)
  documented <- documented_choices(pages)
  has_examples <- vapply(pages, function(page) "\\examples" %in% unlist(lapply(page, attr, "Rd_tag")), NA)
  names <- union(exported, methods[, 3L])
  list(
    name = if (isNamespace(home)) unname(getNamespaceName(home)),
    version = if (isNamespace(home)) unname(getNamespaceVersion(home)),
    folder = if (isNamespace(home)) getNamespaceInfo(home, "path"),
    R = paste(R.version$major, R.version$minor, sep = "."),
    testthat = nzchar(system.file(package = "testthat")),
    examples = as.list(names(pages)[has_examples]),
    functions = lapply(names, function(name) {
      row <- match(name, methods[, 3L])
      generic <- if (!is.na(row)) methods[row, 1L]
      list(
        name = name, generic = generic, class = if (!is.na(row)) methods[row, 2L],
        listed = name %in% exported || !generic %in% c(exported, displays),
        exported = name %in% exported, unheard = isS4(home[[name]]) || is.primitive(home[[name]]),
        signature = signature_of(name, home, documented[[name]])
      )
    })
  )
}
