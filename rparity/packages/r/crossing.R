# The arguments of a call as plain values, or the reason why they cannot cross to Python.

refuse <- function(reason) stop(structure(list(message = reason), class = c("rparity_refusal", "condition")))

# The bindings of a frame, with its promises shared and not forced. The function may then assign to its arguments.
copy_of <- function(frame) {
  attach(frame, name = "rparity:frame", warn.conflicts = FALSE)
  detach("rparity:frame", character.only = TRUE)
}

# Quosures of the arguments. One that has been evaluated, or is a constant, has its value and an empty environment.
promised <- function(held, name) {
  if (!rlang::env_binding_are_lazy(held, name)) return(rlang::new_quosure(held[[name]], emptyenv()))
  eval(as.call(list(rlang::enquo0, as.name(name))), held)
}
promised_dots <- function(held) {
  promises <- unclass(eval(as.call(list(rlang::enquos0, quote(...))), held))
  written <- as.list(substitute(list(...), held))[-1L]
  for (position in seq_along(promises)) {
    promise <- promises[[position]]
    # Of a formula that has been evaluated, rlang gives the right side alone.
    if (!is_evaluated(promise) && !identical(rlang::quo_get_expr(promise), written[[position]])) {
      promises[[position]] <- rlang::new_quosure(call("quote", written[[position]]), held)
    }
  }
  promises
}
is_evaluated <- function(promise) identical(rlang::quo_get_env(promise), emptyenv())

harmless_calls <- c(
  "c", "list", "(", "-", "+", "*", "/", "^", ":", "rep", "seq", "numeric", "character", "integer", "logical", "factor",
  "matrix", "data.frame", "as.Date"
)

# Whether evaluating the code can do nothing but give data.
is_harmless <- function(code, env, variables) {
  if (is.name(code)) {
    while (!identical(env, emptyenv()) && !exists(as.character(code), env, inherits = FALSE)) env <- parent.env(env)
    if (isBaseNamespace(env) || identical(env, baseenv())) return(is_literal(code))
    if (!variables || identical(env, emptyenv()) || bindingIsActive(code, env)) return(FALSE)
    # A package's data sets are promises too.
    return(startsWith(environmentName(env), "package:") || !rlang::env_binding_are_lazy(env, as.character(code)))
  }
  if (!is.call(code) || identical(code[[1L]], as.name("~"))) return(TRUE)
  is.name(code[[1L]]) && as.character(code[[1L]]) %in% harmless_calls &&
    all(vapply(as.list(code)[-1L], is_harmless, NA, env, variables))
}

# An argument that the function never needed, as when it stopped first, is evaluated only if that is harmless.
value_of <- function(promise, variables) {
  if (rlang::quo_is_missing(promise)) refuse("an argument is left empty")
  code <- rlang::quo_get_expr(promise)
  if (is_evaluated(promise)) return(code)
  if (!is_harmless(code, rlang::quo_get_env(promise), variables)) refuse("an argument is not evaluated")
  tryCatch(eval(code, rlang::quo_get_env(promise)), error = function(e) refuse("an argument is not evaluated"))
}

kind_that_stays <- function(x, depth = 0L) {
  if (is.function(x)) return("a function")
  if (inherits(x, "connection")) return("a connection")
  if (isS4(x)) return("an S4 object")
  if (is.environment(x) || typeof(x) == "externalptr") return("an environment or a pointer")
  if (is.language(x)) return(if (!depth) "code")
  if (depth > 20L) return("a deeply nested list")
  if (is.list(x) && inherits(.subset2(x, "terms"), "terms")) return("a fitted model")
  if (is.list(x)) for (element in unclass(x)) if (!is.null(kind <- kind_that_stays(element, depth + 1L))) return(kind)
  NULL
}

as_crossing <- function(arguments) {
  columns <- c(".", unlist(lapply(Filter(is.data.frame, arguments), names)))
  lapply(arguments, function(x) {
    # A formula crosses as its text, which means the same only if the data comes along.
    if (inherits(x, "formula") && length(columns) > 1L && all(all.vars(x) %in% columns)) return(plain(x))
    if (!is.null(kind <- kind_that_stays(x))) refuse(paste("an argument is or holds", kind))
    if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
    if (is.data.frame(x)) attr(x, ".internal.selfref") <- attr(x, "problems") <- attr(x, "spec") <- NULL
    plain(x)
  })
}

as_arguments <- function(crossed) {
  lapply(crossed, function(x) if (inherits(x, "rparity_code")) stats::as.formula(unclass(x), globalenv()) else x)
}
