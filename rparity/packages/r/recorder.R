# Recording the calls of functions, without changing what they do.
#
# A function keeps its formals, its environment and its frame. Its body runs as a promise under calling handlers, and
# its arguments stay lazy: they are read when it ends.

busy <- FALSE
open_calls <- list()
records <- list()
counts <- new.env()
known <- utils::hashtab()
process <- Sys.getpid()
last_seed <- NULL
nothing <- new.env()

generator <- function() get0(".Random.seed", globalenv(), inherits = FALSE)
restore_generator <- function(state) if (!is.null(state)) assign(".Random.seed", state, globalenv())
count_of <- function(...) get0(paste(..., sep = "\n"), counts, ifnotfound = 0L)
count <- function(..., by = 1L) assign(paste(..., sep = "\n"), count_of(...) + by, counts)

# Runs the recorder's own code, which nothing may hear, and which leaves the generator as it was.
aside <- function(code) {
  busy <<- TRUE
  state <- generator()
  on.exit({
    busy <<- FALSE
    restore_generator(state)
  })
  suppressMessages(suppressWarnings(code))
}

mark <- function(field, value = TRUE) if (!busy && !loading) for (call in open_calls) call[[field]] <- value

listen <- function(home) {
  hear_file <- function(path) {
    libraries <- c(R.home(), .libPaths(), "/proc", "/sys", "/dev", "/etc")
    if (length(open_calls) && is.character(path) && nzchar(path[1L]) && !any(startsWith(path[1L], libraries))) {
      mark("effect", "it reads or writes files")
    }
  }
  for (name in c("file", "gzfile", "bzfile", "xzfile", "unz")) on_entry(name, hear_file, description)
  for (name in c("unlink", "file.remove", "file.rename", "file.copy", "file.create", "dir.create", "list.files")) {
    on_entry(name, function() mark("effect", "it reads or writes files"))
  }
  for (name in c("system", "system2", "pipe", "url", "socketConnection", "curlGetHeaders")) {
    on_entry(name, function() mark("effect", "it starts a program or opens a connection"))
  }
  is_own <- function(env) identical(env, home) || identical(topenv(env), topenv(home))
  for (name in c("Sys.time", "Sys.Date", "date")) {
    on_entry(name, function(caller) if (is_own(caller)) mark("effect", "it reads the clock"), parent.frame())
  }
  for (name in c("cat", "print", "writeLines")) on_entry(name, function() mark("prints"))
  for (hook in c("before.plot.new", "before.grid.newpage")) setHook(hook, function() mark("draws"))
  on_entry("set.seed", function(seed) {
    if (!busy) last_seed <<- seed
    mark("seeds")
  }, seed)
}

# The options that the package reads, which a port cannot know of.
options_read_by <- function(home) {
  code <- lapply(Filter(is_closure, as.list(home)), function(f) as.call(c(as.name("c"), formals(f), body(f))))
  calls <- unlist(lapply(Filter(function(code) "getOption" %in% all.names(code), code), calls_in), FALSE)
  asked <- lapply(calls, function(call) if (identical(call[[1L]], quote(getOption))) call[[2L]])
  setdiff(unlist(Filter(is.character, asked)), c("width", "warn", "verbose", "encoding"))
}

names_called <- function(target, frame) {
  generic <- get0(".Generic", frame, inherits = FALSE)
  if (is.null(generic)) return(target$name[target$exported])
  position <- utils::tail(which(vapply(sys.frames(), identical, NA, frame)), 1L)
  if (position > 1L && identical(sys.function(position - 1L), NextMethod)) return(character())
  c(target$name[target$listed], generic[generic %in% exported])
}

# Says whether this call is to be recorded. A recursion is not, so that it can go as deep as it could.
enter <- function(target, frame) {
  if (busy || loading || Sys.getpid() != process) return(FALSE)
  for (call in open_calls) if (identical(call$target, target)) return(FALSE)
  if (!length(names <- names_called(target, frame))) return(FALSE)
  nested <- length(open_calls) > 0L
  if (count_of(target$name, nested) >= if (nested) request$most_nested else request$most_calls) {
    if (!nested) for (name in names) count(name, "skipped", "the function has reached its limit of calls")
    return(FALSE)
  }
  aside({
    call <- list2env(list(target = target, names = names, nested = nested, state = generator(), seed = last_seed))
    call$given <- Filter(function(name) !eval(call("missing", as.name(name)), frame), target$formals)
    call$held <- copy_of(frame)
    call$lazy <- !all(vapply(promises_of(call), function(promise) {
      is_evaluated(promise) || is_harmless(rlang::quo_get_expr(promise), rlang::quo_get_env(promise), TRUE)
    }, NA))
    call$usual <- identical(lapply(names(usual_options), getOption), unname(usual_options))
    open_calls <<- c(open_calls, call)
  })
  TRUE
}

promises_of <- function(call) {
  promises <- lapply(call$given, function(name) {
    if (name == "...") promised_dots(call$held) else structure(list(promised(call$held, name)), names = name)
  })
  do.call(c, c(list(list()), promises))
}

watch <- function(frame, original, body) {
  call <- open_calls[[length(open_calls)]]
  # Added last of all, so that the function's own on.exit() neither drops it nor runs after it.
  on.exit(do.call(on.exit, list(as.call(list(leave, call, call("returnValue", nothing))), add = TRUE), envir = frame))
  # stop() and warning() name the call of the nearest frame, so the body runs in one with the function's own call.
  run <- function(...) body
  head <- original[[1L]]
  scope <- (function(...) environment())()
  if (is.name(head)) {
    assign(as.character(head), run, scope)
  } else if (is.call(head) && is.name(head[[1L]])) {
    assign(as.character(head[[1L]]), function(...) run, scope)
  } else {
    original[[1L]] <- run
  }
  withCallingHandlers(
    eval(original, scope),
    warning = function(condition) if (length(call$warnings) < 20L) call$warnings <- c(call$warnings, list(condition)),
    error = function(condition) call$error <- condition
  )
}

leave <- function(call, value) {
  force(value)
  open_calls <<- open_calls[seq_len(Position(function(other) identical(other, call), open_calls, nomatch = 1L) - 1L)]
  drew <- !identical(call$state, generator())
  aside(tryCatch(
    keep(call, value, drew),
    rparity_refusal = function(refusal) for (name in call$names) count(name, "skipped", refusal$message),
    error = function(e) for (name in call$names) count(name, "skipped", "a value could not be read")
  ))
}

# The generator's state, as the seed that gives it where there is one.
state_at_start <- function(call) {
  if (is.null(call$state)) refuse("it draws from a generator that was never seeded")
  if (is.numeric(call$seed)) set.seed(call$seed)
  if (is.numeric(call$seed) && identical(generator(), call$state)) as.integer(call$seed) else call$state
}

own_attributes <- function(value) {
  found <- attributes(value)
  found[setdiff(names(found), c("names", "dim", "dimnames", "class", "levels", "tzone", "units"))]
}

keep <- function(call, value, drew) {
  stopped <- identical(value, nothing)
  if (!is.null(call$effect)) refuse(call$effect)
  if (stopped && is.null(call$error)) refuse("its caller did not let it finish")
  if (!call$usual) refuse("an option that the package reads was changed")
  promises <- promises_of(call)
  named <- rlang::names2(promises) %in% call$target$formals
  arguments <- Map(value_of, promises, !call$target$quotes & (stopped | named))
  message <- if (stopped) paste(conditionMessage(call$error), collapse = "\n")
  exhausted <- "reached .* time limit|cannot allocate|stack usage|nested too deeply|infinite recursion"
  if (stopped && grepl(exhausted, message)) refuse("R ran out of time or memory")
  if (inherits(call$error, "packageNotFoundError") && stopped) refuse("it needs a package that is not installed")
  passes_on <- call$target$quiet && length(arguments) && identical(value, arguments[[1L]])
  no_value <- !stopped && (is.null(value) || passes_on)
  if (any(call$target$generic %in% displays) || (no_value && isTRUE(call$draws))) refuse("its result is a drawing")
  prints <- isTRUE(call$prints) && (no_value || (!stopped && identical(call$target$generic, "print")))
  if (prints) value <- NULL
  if (utils::object.size(arguments) > request$most_bytes) refuse("its values are too large")
  record <- list(
    names = call$names, method = call$target$name, arguments = as_crossing(arguments),
    value = if (!stopped) unfold(value), error = message,
    object = if (!stopped && is.object(value) && !is.data.frame(value) && is.null(kind_that_stays(value))) plain(value),
    attributes = if (!stopped && is.atomic(value) && !is.null(attributes(value))) unfold(own_attributes(value)),
    warnings = as.list(unique(vapply(call$warnings, function(w) paste(conditionMessage(w), collapse = "\n"), ""))),
    state = if (drew) state_at_start(call), seeds = isTRUE(call$seeds), prints = prints
  )
  if (is.list(record$value) && ".opaque" %in% names(record$value) || inherits(record$value, "rparity_code")) {
    refuse("its result is a function, code or another object without data")
  }
  if (utils::object.size(record$value) > request$most_bytes) refuse("its values are too large")
  if (utils::object.size(record$object) > request$most_bytes) record["object"] <- list(NULL)
  # The draws may have been those of a lazy argument, as in f(rnorm(9)), and a printout has gone to the caller.
  again <- (drew && call$lazy) || (prints && !repeating)
  if (!is.null(utils::gethash(known, list(record, again)))) return()
  utils::sethash(known, list(record, again), TRUE)
  count(call$target$name, call$nested)
  if (again) {
    to_repeat[[length(to_repeat) + 1L]] <<- list(
      names = call$names, method = call$target$name, arguments = arguments, state = call$state, nested = call$nested
    )
  } else if (!(prints && call$nested)) {
    records[[length(records) + 1L]] <<- c(record, nested = call$nested)
  }
}

to_repeat <- list()
repeating <- FALSE
repeat_calls <- function(home) {
  repeating <<- TRUE
  for (call in to_repeat) {
    before <- length(records)
    count(call$method, FALSE, by = -1L)
    utils::clrhash(known)
    lines <- utils::capture.output(invisible(repeat_call(call, home)))
    # The outermost call is the last to end.
    if ((last <- length(records)) > before && !records[[last]]$nested) {
      if (records[[last]]$prints) records[[last]]$value <<- paste(lines, collapse = "\n")
      records[[last]]$nested <<- call$nested
    }
  }
  to_repeat <<- list()
  repeating <<- FALSE
}

# Calls a function on plain values. The recorder hears of it as of any other call.
repeat_call <- function(call, home) {
  state <- generator()
  on.exit(restore_generator(state))
  if (length(call$state) == 1L) set.seed(call$state) else restore_generator(call$state)
  generic <- setdiff(call$names, call$method)
  f <- home[[if (length(generic)) generic[1L] else call$method]]
  # A method of another package's generic may need the dispatch, for NextMethod().
  dispatched <- targets[[call$method]]$generic
  if (!length(generic) && length(dispatched)) f <- get0(dispatched, home, "function", ifnotfound = f)
  arguments <- call$arguments
  if (length(arguments) && length(dispatched)) names(arguments)[1L] <- ""
  try(suppressMessages(suppressWarnings(do.call(f, arguments, envir = new.env(parent = home)))), silent = TRUE)
}

instrumented <- function(f, target) {
  attributes <- attributes(f)
  frame <- as.call(list(environment))
  watched <- as.call(list(watch, frame, as.call(list(sys.call)), body(f)))
  body(f) <- call("if", as.call(list(enter, target, frame)), watched, body(f))
  attributes(f) <- attributes[names(attributes) != "srcref"]
  f
}

instrument <- function(home) {
  exported <<- exported_from(home)
  methods <- methods_in(home, exported)
  asked <- options_read_by(home)
  usual_options <<- structure(lapply(asked, getOption), names = asked)
  quoting <- c("substitute", "match.call", "sys.call", "enquo", "enquos", "enexpr", "enexprs", "ensym", "ensyms")
  for (name in union(exported, methods[, 3L])) {
    f <- home[[name]]
    # A generic must dispatch from its own frame, so its calls are heard in its methods.
    if (!is_closure(f) || isS4(f) || uses(f, "UseMethod")) next
    rows <- which(methods[, 3L] == name)
    targets[[name]] <- target <- list2env(list(
      name = name, formals = names(formals(f)), exported = name %in% exported, code = body(f),
      generic = if (length(rows)) methods[rows[1L], 1L], quotes = uses(f, quoting), quiet = uses(f, "invisible"),
      listed = name %in% exported || !any(methods[rows, 1L] %in% c(exported, displays))
    ))
    if (locked <- bindingIsLocked(name, home)) unlockBinding(name, home)
    assign(name, instrumented(f, target), home)
    if (locked) lockBinding(name, home)
    for (row in rows) {
      if (isNamespace(home) && exists(methods[row, 1L], home, mode = "function")) {
        registerS3method(methods[row, 1L], methods[row, 2L], home[[name]], home)
      }
    }
  }
}
targets <- new.env()
exported <- usual_options <- NULL

# A script may source the same functions again.
instrument_copies <- function() {
  for (name in intersect(names(targets), names(globalenv()))) {
    f <- globalenv()[[name]]
    if (is_closure(f) && identical(deparse(body(f)), deparse(targets[[name]]$code))) {
      assign(name, instrumented(f, targets[[name]]), globalenv())
    }
  }
}
