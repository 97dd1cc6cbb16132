# Rscript reads this as its site profile. The script then runs as always, and we save what it did when R ends.
# Beside it in the scratch folder are the other parts, and request.R.
local(envir = new.env(parent = .BaseNamespaceEnv), {
  scratch <- dirname(Sys.getenv("R_PROFILE"))
  part <- function(name) eval(parse(file.path(scratch, paste0(name, ".R")), keep.source = FALSE, encoding = "UTF-8"), baseenv())
  request <- part("request")
  replace_in_base <- function(name, replacement) {
    unlockBinding(name, baseenv())
    assign(name, replacement, envir = baseenv())
    lockBinding(name, baseenv())
  }

  watch <- function() {
    process <- Sys.getpid()
    script <- normalizePath(Sys.getenv("RPARITY_SCRIPT"))
    steps <- part("steps")
    displays <- part("displays")(file.path(scratch, "output"), steps$count)
    rerun <- part("reruns")(request, part("nudge"))
    syntax <- part("syntax")
    if (request$tightened) part("tighten")()
    files <- script
    unit <- 1L
    start <- since <- displays$offset()
    warned <- character()
    # A function may assign a global variable without its name being in the statement that calls it.
    shared <- character()

    finished <- function(file, unit, code, value, visible, hidden = FALSE) {
      if (visible) displays$shown(value, since)
      mentioned <- all.names(code)
      shared <<- union(shared, mentioned[which(mentioned == "<<-") + 1L])
      since <<- displays$offset()
      steps$note(file, as.character(unit), c(mentioned, shared), if (hidden) -since else since)
    }
    part("document")(displays, function(i, ...) finished(script, paste0(unit, ".", i), ...))

    # source() gives each expression to eval(), so this copy of it lets us see one after another.
    assign("source", envir = as.environment("Autoloads"), function(file, ...) {
      call <- sys.call()
      sourcing <- base::source
      if (!missing(file) && is.character(file) && file.exists(file)) {
        path <- normalizePath(file)
        files <<- union(files, path)
        count <- 0L
        environment(sourcing) <- list2env(parent = .BaseNamespaceEnv, list(
          print = get("print", as.environment("Autoloads")),
          eval = function(code, envir) {
            result <- withVisible(base::eval(code, envir))
            count <<- count + 1L
            if (identical(envir, globalenv())) finished(path, count, code, NULL, FALSE)
            if (result$visible) result$value else invisible(result$value)
          }
        ))
        call <- match.call(base::source, call, envir = parent.frame())
        call$file <- file
      }
      call[[1L]] <- sourcing
      eval(call, parent.frame())
    })

    save <- function(ignored) {
      if (Sys.getpid() != process) return()
      compiler::enableJIT(0L)
      options(warn = -1L)
      finished(script, unit, as.call(lapply(c("c", ls(globalenv())), as.name)), NULL, FALSE)
      while (sink.number() > 0L) sink()
      effects <- effects()
      variables <- steps$variables()
      more <- rerun(variables)
      unfolder <- part("unfold")
      packed <- function(value) {
        if (inherits(value, c("ggplot", "trellis", "gtable", "recordedplot", "htmlwidget", "patchwork"))) return("figure")
        serialize(unfolder(value, if (request$models) globalenv()), NULL, xdr = FALSE, version = 2L)
      }
      stored <- function(path) tryCatch(error = function(e) NULL, {
        packed(if (grepl("rds$", path, TRUE)) readRDS(path) else mget(load(path, inside <- new.env()), inside))
      })
      saved <- grep("[.](rds|rda|rdata)$", effects$written, TRUE, value = TRUE)
      used <- setdiff(loadedNamespaces(), c("base", "compiler", getOption("defaultPackages")))
      record <- list(
        variables = lapply(variables, packed),
        as_read = lapply(Filter(is.data.frame, variables), steps$columns_as_read),
        start = start,
        steps = steps$steps(),
        events = lapply(displays$events(), function(event) replace(event, "value", list(if (length(event$value)) packed(event$value[[1L]])))),
        syntax = sapply(files, function(file) tryCatch(syntax(file), error = function(e) list()), simplify = FALSE),
        stored = sapply(saved, stored, simplify = FALSE),
        unnamed = lapply(more$unnamed, packed),
        effects = effects,
        drew_random = more$drew_random,
        moved = more$moved,
        warnings = warned,
        R = paste(R.version$major, R.version$minor, sep = "."),
        loaded = vapply(used, function(name) unname(getNamespaceVersion(name)), ""),
        attached = .packages(),
        locale = Sys.getlocale("LC_COLLATE"),
        rng = RNGkind()
      )
      writeBin(serialize(record, NULL, xdr = FALSE, version = 2L), file.path(scratch, "record"))
    }

    steps$start()
    effects <- part("effects")(replace_in_base)
    reg.finalizer(environment(), save, onexit = TRUE)
    # This keeps the environment alive, and its finalizer waiting, even if a script removes our callback.
    assign(".watcher", environment(), as.environment("Autoloads"))
    addTaskCallback(name = "rparity", function(code, value, ok, visible) {
      finished(script, unit, code, value, visible)
      unit <<- unit + 1L
      TRUE
    })
    function(condition) if (length(warned) < 50L) warned <<- union(warned, conditionMessage(condition))
  }

  # R calls .First.sys last of all before the script, after the project's own start-up files. See ?Startup.
  attach_defaults <- .First.sys
  note_warning <- function(condition) NULL
  replace_in_base(".First.sys", function() {
    attach_defaults()
    note_warning <<- watch()
  })
  globalCallingHandlers(warning = function(condition) note_warning(condition))

  site <- Sys.getenv("RPARITY_SITE_PROFILE")
  if (nzchar(site)) Sys.setenv(R_PROFILE = site) else Sys.unsetenv("R_PROFILE")
  if (!nzchar(site)) site <- file.path(R.home("etc"), "Rprofile.site")
  if (file.exists(site)) sys.source(site, globalenv(), keep.source = FALSE)
})
