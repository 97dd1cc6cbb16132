# Giving each evaluation the state of a new R.

options(device = function(...) grDevices::pdf(NULL))
clean <- list(
  options = options(), search = search(), rng = RNGkind(), libraries = .libPaths(), locale = Sys.getlocale(),
  variables = Sys.getenv(), umask = Sys.umask(), palette = grDevices::palette(), jit = compiler::enableJIT(-1L),
  pdf = grDevices::pdf.options()
)
environment_listing <- function() .Internal(Sys.getenv(character(), ""))
last_listing <- environment_listing()
last_options <- NULL

# A namespace stays loaded, so the options that it sets while loading become part of the clean state.
while_loading("loadNamespace", function(before) {
  added <- options()[setdiff(names(options()), before)]
  clean$options[names(added)] <<- added
})
while_loading("attachNamespace", function(before) NULL)

# These changes cannot be undone, so they cost a new process.
spoilt <- FALSE
spoil <- function(lasting = TRUE) if (!loading && lasting) spoilt <<- TRUE
is_shared <- function(env) is.environment(env) && nzchar(environmentName(env)) && !identical(env, globalenv())
on_entry("unlockBinding", function(env) spoil(is_shared(env)), env)
on_entry("conflictRules", spoil, nargs() > 1L)
for (name in c(
  "registerS3method", "icuSetCollate", "setHook", "trace", "addTaskCallback", "setTimeLimit", "setSessionTimeLimit",
  "gctorture", "gctorture2", "dyn.load", "autoload", "unloadNamespace"
)) {
  on_entry(name, spoil)
}

known_namespaces <- loadedNamespaces()
library_of <- function(name) dirname(if (name == "base") file.path(.Library, name) else getNamespaceInfo(name, "path"))

# A namespace from another library would answer for the package of that name ever after.
has_foreign_namespace <- function() {
  added <- setdiff(loadedNamespaces(), known_namespaces)
  known_namespaces <<- c(known_namespaces, added)
  length(added) && !all(normalizePath(vapply(added, library_of, "")) %in% clean$libraries)
}

# Undoes what can be undone, and says whether that was everything.
reset <- function() {
  defined_s4 <- any(startsWith(names(globalenv()), ".__"))
  while (sink.number() > 0L) sink()
  if (sink.number("message") != 2L) sink(type = "message")
  for (number in setdiff(getAllConnections(), 0:2)) try(close(getConnection(number)), silent = TRUE)
  grDevices::graphics.off()
  while (length(extra <- which(!search() %in% clean$search))) {
    suppressWarnings(detach(pos = extra[1L], force = TRUE))
  }
  if (!identical(RNGkind(), clean$rng)) do.call(RNGkind, as.list(clean$rng))
  rm(list = names(globalenv()), envir = globalenv())
  current <- as.list(.Options)
  if (!identical(current, last_options)) {
    added <- setdiff(names(current), names(clean$options))
    options(c(clean$options, structure(vector("list", length(added)), names = added)))
    last_options <<- as.list(.Options)
  }
  if (!identical(environment_listing(), last_listing)) {
    Sys.unsetenv(setdiff(names(Sys.getenv()), names(clean$variables)))
    do.call(Sys.setenv, as.list(clean$variables))
    bindtextdomain(NULL)
    last_listing <<- environment_listing()
  }
  if (!identical(.libPaths(), clean$libraries)) .libPaths(clean$libraries)
  if (!identical(grDevices::palette(), clean$palette)) grDevices::palette("default")
  if (!identical(grDevices::pdf.options(), clean$pdf)) grDevices::pdf.options(reset = TRUE)
  Sys.umask(clean$umask)
  compiler::enableJIT(clean$jit)
  !spoilt && !defined_s4 && !has_foreign_namespace() &&
    Sys.getlocale() == clean$locale && identical(search(), clean$search)
}
