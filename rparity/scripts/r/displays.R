# Evaluates to a function that starts noting what the project's own code prints, and where in the output.
# Its stand-ins are in the Autoloads environment, which a script searches before base and a package never does.
# Their parent is base's namespace, so that print() still finds the methods that a script defines.
local(envir = new.env(parent = .BaseNamespaceEnv), function(output, step) {
  events <- list()
  objects <- 0L
  hidden <- FALSE
  offset <- function() {
    flush(getConnection(1L))
    file.size(output)
  }
  last <- 0

  note <- function(start, call, ...) {
    force(start)
    last <<- offset()
    if (hidden || length(events) >= 20000L || (last == start && !"said" %in% names(list(...)))) return()
    key <- paste(deparse(call, 500L, nlines = 3L, control = NULL), collapse = "")
    events[[length(events) + 1L]] <<- list(start = start, end = last, step = step(), key = key, ...)
  }
  # What rms's Function makes is a formula in its arguments' defaults. It is known by those and its constants.
  as_equation <- function(f) {
    constants <- function(x) if (is.call(x)) unlist(lapply(x, constants)) else if (is.numeric(x)) x
    arithmetic <- c("{", "(", "<-", "+", "-", "*", "/", "^", "==", "pmax", "log", "log2", "log10", "sqrt", "exp")
    found <- constants(body(f))
    if (!any(found %% 1 != 0) || !all(all.names(body(f)) %in% c(names(formals(f)), arithmetic))) return(f)
    tryCatch(list(at_defaults = f(), constants = sort(unique(found[found %% 1 != 0]))), error = function(e) f)
  }
  note_object <- function(start, call, value) {
    if (typeof(value) == "closure") value <- as_equation(value)
    if (!is.null(table <- attr(value, "rparity_table", exact = TRUE))) value <- table
    is_text <- inherits(value, c("knitr_kable", "knit_asis", "glue", "xtable")) ||
      (is.character(value) && is.null(attributes(value)) && (length(value) == 1L || any(grepl("\\s.*\\d", value))))
    if (is_text || is.function(value) || is.language(value) || objects >= 2000L) return(note(start, call))
    objects <<- objects + 1L
    # A data.table is changed in place by later statements.
    note(start, call, value = list(if (inherits(value, "data.table")) data.table::copy(value) else value))
  }
  writing <- function(write) function(...) {
    list(...)
    start <- offset()
    write(...)
    note(start, sys.call())
    invisible()
  }
  printing <- function(show) function(x, ...) {
    force(x)
    start <- offset()
    result <- withVisible(show(x, ...))
    # rms's print(contrast, fun = exp) shows other numbers than the object holds.
    if (inherits(x, "contrast.rms")) x$shown_by <- list(...)[["fun"]]
    # A print method of the project's own has noted its text.
    if (last <= start) note_object(start, sys.call(), x)
    if (result$visible) result$value else invisible(result$value)
  }
  stand_ins <- list(
    cat = writing(base::cat),
    writeLines = writing(base::writeLines),
    print = printing(base::print),
    message = function(...) {
      call <- sys.call()
      withCallingHandlers(base::message(...), message = function(said) note(offset(), call, said = conditionMessage(said)))
    }
  )
  list2env(stand_ins, as.environment("Autoloads"))
  # Matrix, which lme4 attaches, puts its own generic for print in front of ours.
  setHook(packageEvent("Matrix", "attach"), function(...) {
    attached <- as.environment("package:Matrix")
    if (is.null(generic <- attached$print)) return()
    unlockBinding("print", attached)
    attached$print <- printing(generic)
    lockBinding("print", attached)
  })

  # kable() returns text, so we have it carry the table that it shows.
  carry_tables <- function(...) {
    knitr <- asNamespace("knitr")
    original <- knitr$kable
    unlockBinding("kable", knitr)
    knitr$kable <- function(x, format, digits = getOption("digits"), row.names = NA, col.names = NA, ...) {
      text <- original(x, format, digits, row.names, col.names, ...)
      if (length(dim(x)) != 2L) return(text)
      digits <- rep_len(digits, ncol(x))
      if (is.data.frame(x)) x <- as.data.frame(x)
      for (j in seq_len(ncol(x))) if (is.numeric(x[, j]) && digits[j] < getOption("digits")) x[, j] <- round(x[, j], digits[j])
      if (is.character(col.names)) colnames(x) <- utils::tail(col.names, ncol(x))
      structure(text, rparity_table = x)
    }
    lockBinding("kable", knitr)
  }
  if (isNamespaceLoaded("knitr")) carry_tables() else setHook(packageEvent("knitr", "onLoad"), carry_tables)

  list(
    offset = offset,
    # R has printed a top-level value by the time that it tells us. What it printed follows all that we noted.
    shown = function(value, since) note_object(max(last, since), quote(visible), value),
    hide = function(now) hidden <<- now,
    events = function() events
  )
})
