# Evaluates to functions that note which global variables each top-level statement reads and writes.
# Between statements a variable is a promise of its own value, so that its first use tells us. That is exact
# where reading the code is not: in lm(y ~ x, d), x is a column if d has one, and otherwise a variable.
local(envir = new.env(parent = baseenv()), {
  held <- new.env()
  touched <- character()
  steps <- list()
  tables_read <- list()

  arm <- function(name, value) {
    assign(name, value, held)
    if (is.function(value) || bindingIsLocked(name, globalenv())) return()
    delayedAssign(name, assign.env = globalenv(), value = {
      touched <<- c(touched, name)
      value
    })
  }

  # Looks at the variables that may have changed, and says which have.
  changed <- function(mentioned) {
    present <- ls(globalenv(), sorted = FALSE)
    known <- names(held)
    rm(list = known[!known %in% present], envir = held)
    looked <- present[present %in% c(mentioned, touched) | !present %in% known]
    written <- character()
    for (name in looked) {
      if (bindingIsActive(name, globalenv())) next
      value <- globalenv()[[name]]
      if (!name %in% known || !identical(value, held[[name]])) written <- c(written, name)
      arm(name, value)
    }
    touched <<- character()
    written
  }

  note <- function(file, unit, mentioned, offset) {
    read <- unique(touched)
    written <- changed(mentioned)
    if (any(grepl("^(read|fread|import|data$|load$)", mentioned))) {
      for (table in Filter(is.data.frame, mget(written, held))) {
        tables_read[[length(tables_read) + 1L]] <<- list(step = length(steps), columns = as.list(table))
      }
    }
    steps[[length(steps) + 1L]] <<- list(
      file = file, unit = unit, read = read, written = written, offset = offset, time = as.double(Sys.time())
    )
  }

  # For each column that is still as a statement read it, that statement's number.
  columns_as_read <- function(table) {
    found <- integer()
    # A table that lacks some of the data's columns is one that the script built.
    for (earlier in Filter(function(read) all(names(read$columns) %in% names(table)), tables_read)) {
      for (name in setdiff(intersect(names(table), names(earlier$columns)), c(names(found), "", NA))) {
        if (identical(.subset2(table, name), earlier$columns[[name]])) found[name] <- earlier$step
      }
    }
    found
  }

  list(
    start = function() invisible(changed(character())),
    note = note,
    count = function() length(steps),
    steps = function() steps,
    variables = function() Filter(Negate(is.function), mget(ls(globalenv()), globalenv())),
    columns_as_read = columns_as_read
  )
})
