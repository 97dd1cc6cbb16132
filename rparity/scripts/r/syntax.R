# Evaluates to a function that lists a file's statements, nested ones included, each after those inside it.
# `unit` numbers the top-level expression that holds a statement; in a document's chunk it is "chunk.number".
local(envir = new.env(parent = baseenv()), function(file) {
  found <- list()
  head_of <- function(e) {
    head <- if (is.call(e)) e[[1L]]
    if (is.call(head) && is.name(head[[1L]]) && as.character(head[[1L]]) %in% c("::", ":::")) head <- head[[3L]]
    if (is.name(head)) as.character(head) else ""
  }
  root_of <- function(e) {
    while (is.call(e) && length(e) > 1L) e <- e[[2L]]
    if (is.name(e) || is.character(e)) as.character(e)[1L] else ""
  }
  # The reference to a function's source would make two parses of one call differ.
  key_of <- function(e) paste(deparse(e, 500L, nlines = 3L, control = NULL), collapse = "")
  in_place <- c("setorder", "setorderv", "setnames", "setkey", "setcolorder", "set", "setDT", "%<>%")

  block <- function(e, at) {
    if (head_of(e) != "{") return(statement(e, at))
    places <- attr(e, "srcref")
    for (i in seq_along(e)[-1L]) {
      inner <- at
      if (length(places)) inner[c("line", "end")] <- as.list(places[[i]][c(1L, 3L)])
      if (isTRUE(at$chunk)) inner[c("unit", "chunk")] <- list(paste0(at$unit, ".", i - 1L), FALSE)
      statement(e[[i]], inner)
    }
  }

  statement <- function(e, at) {
    reads <- calls <- strings <- keys <- character()
    target <- ""
    scan <- function(e) {
      if (is.name(e)) reads <<- c(reads, as.character(e))
      if (is.character(e)) strings <<- c(strings, e[!is.na(e)])
      if (!is.call(e)) return()
      head <- head_of(e)
      if (head %in% c("{", "for", "while", "repeat", "<-", "=", "<<-")) return(statement(e, at))
      if (head == "function") {
        inner <- at
        inner[c("scope", "loop")] <- list(if (nzchar(target)) target else "function", FALSE)
        for (default in Filter(is.language, as.list(e[[2L]]))) if (!missing(default)) scan(default)
        return(block(e[[3L]], inner))
      }
      if (head %in% c("::", ":::")) return(calls <<- c(calls, as.character(e[[3L]])))
      if (!nzchar(head)) scan(e[[1L]])
      for (i in if (head %in% c("$", "@")) 2L else seq_along(e)[-1L]) if (!identical(e[[i]], quote(expr = ))) scan(e[[i]])
      if (head %in% c("print", "cat", "message", "writeLines")) keys <<- c(keys, key_of(e))
      calls <<- c(calls, head)
    }
    emit <- function(kind) {
      found[[length(found) + 1L]] <<- c(at[c("unit", "line", "end", "scope", "loop")], list(
        kind = kind, target = target, reads = unique(reads), calls = calls, strings = strings, keys = keys,
        text = if (kind %in% c("for", "control", "function")) "" else paste(deparse(e, 500L, nlines = 20L, control = NULL), collapse = " ")
      ))
    }
    head <- head_of(e)
    if (head == "{") return(block(e, at))
    if (head == ".chunk") return(block(e[[2L]], c(at, chunk = TRUE)))
    if (head %in% c("if", "for", "while", "repeat")) {
      bodies <- switch(head, `if` = seq_along(e)[-(1:2)], length(e))
      if (head == "for") target <- as.character(e[[2L]])
      if (head != "repeat") scan(e[[bodies[1L] - 1L]])
      emit(if (head == "for") "for" else "control")
      at$loop <- at$loop || head != "if"
      for (i in bodies) block(e[[i]], at)
    } else if (head %in% c("<-", "=", "<<-")) {
      target <- root_of(e[[2L]])
      if (is.call(e[[2L]])) scan(e[[2L]])
      scan(e[[3L]])
      emit(if (head_of(e[[3L]]) == "function") "function" else if (is.call(e[[2L]])) "change" else head)
    } else {
      scan(e)
      if (head %in% in_place || (head == "[" && ":=" %in% calls)) target <- root_of(e)
      emit(if (nzchar(target)) "change" else "call")
    }
  }

  code <- parse(file, keep.source = TRUE, encoding = "UTF-8")
  places <- attr(code, "srcref")
  for (i in seq_along(code)) {
    at <- list(unit = as.character(i), line = places[[i]][1L], end = places[[i]][3L], scope = "", loop = FALSE)
    statement(code[[i]], at)
  }
  found
})
