# Evaluates to a function that starts noting the files and connections that a script opens, from any package.
local(envir = new.env(parent = baseenv()), function(replace_in_base) {
  seen <- list(read = character(), written = character(), listed = character(), network = character())
  add <- function(kind, what) if (is.character(what)) seen[[kind]] <<- union(seen[[kind]], what[nzchar(what)])
  full <- function(path) file.path(normalizePath(dirname(path), mustWork = FALSE), basename(path))
  opened <- function(path, mode) {
    if (!is.character(path) || length(path) != 1L || is.na(path) || !nzchar(path)) return()
    if (grepl("^(https?|ftps?)://", path)) return(add("network", path))
    add(if (grepl("[wa+]", mode[1L])) "written" else "read", full(path))
  }
  before <- function(name, note) {
    original <- get(name, baseenv())
    body(original) <- call("{", note, body(original))
    replace_in_base(name, original)
  }
  for (name in c("file", "gzfile", "bzfile", "xzfile")) before(name, as.call(list(opened, quote(description), quote(open))))
  before("url", as.call(list(add, "network", quote(description))))
  before("list.files", as.call(list(function(path) add("listed", normalizePath(path, mustWork = FALSE)), quote(path))))
  before("Sys.glob", as.call(list(function(paths) add("listed", normalizePath(dirname(paths), mustWork = FALSE)), quote(paths))))
  function() seen
})
