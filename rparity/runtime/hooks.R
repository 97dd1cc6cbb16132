# Hearing of calls to base functions.

replace_in_base <- function(name, replacement) {
  unlockBinding(name, baseenv())
  assign(name, replacement, envir = baseenv())
  lockBinding(name, baseenv())
}

# Has `listener` called with the arguments in `...`, which are expressions in the function's own frame, each time
# that the function starts. The function keeps its formals and its place on the call stack.
on_entry <- function(name, listener, ...) {
  original <- get(name, baseenv())
  body(original) <- call("{", as.call(c(listener, as.list(substitute(list(...)))[-1L])), body(original))
  replace_in_base(name, original)
}

# What a package does while it loads is done once for each process, and is not the doing of the code that runs.
loading <- 0L
while_loading <- function(name, afterwards) {
  original <- get(name, baseenv())
  replace_in_base(name, function(...) {
    before <- names(options())
    loading <<- loading + 1L
    on.exit({
      loading <<- loading - 1L
      afterwards(before)
    })
    original(...)
  })
}
