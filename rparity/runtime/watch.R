# Noting what code learns from the disk and which packages it runs: a recording must not outlive a change in them.
#
# R's connections and file functions are heard directly. A package may also open a file in C, unheard, so any text
# of the code's that names an existing file counts too.

watching <- FALSE
opened <- character()
seen <- NULL

full_path <- function(path) {
  path <- .Internal(path.expand(path))
  ifelse(startsWith(path, "/"), path, file.path(getwd(), path))
}
is_under <- function(path, folders) any(startsWith(paste0(path, "/"), paste0(folders, "/")))
is_rs_own <- function(path) {
  is_under(path, c(R.home(), .libPaths(), tempdir(), dirname(tempdir()), "/proc", "/sys", "/dev"))
}

# Runs `notes` unheard. A package looks at much of the machine, so only its looks at the working folder count.
noting <- function(paths, caller, notes) {
  if (!watching || loading || !is.character(paths)) return()
  watching <<- FALSE
  on.exit(watching <<- TRUE)
  by_package <- !is.null(caller) && isNamespace(topenv(caller)) && !isBaseNamespace(topenv(caller))
  for (path in paths[!is.na(paths) & nzchar(paths) & nchar(paths, "bytes") < 1000L & validEnc(paths)]) {
    full <- full_path(path)
    relative <- full != path && !startsWith(path, "~")
    if (!is_rs_own(full) && (!by_package || relative || is_under(full, seen$folder))) {
      notes(list(path = full, relative = relative), by_package)
    }
  }
}

# A file's role is "named", "read", "appended" or "written". Its checksum is taken at first sight, before a rewrite.
note_file <- function(place, role) {
  if (dir.exists(place$path)) {
    seen$folders[[place$path]] <- place
    return()
  }
  earlier <- seen$files[[place$path]]
  if (is.null(earlier)) {
    if (!file.exists(place$path) && role == "read") note_presence(place)
    if (!file.exists(place$path) && role %in% c("named", "read")) return()
    if (role == "written" || !file.exists(place$path)) {
      seen$files[[place$path]] <- c(place, role = "written")
    } else {
      # A pipe has no size, and reading it would take its content from the code.
      md5 <- if (file.size(place$path) > 0) unname(tools::md5sum(place$path)) else ""
      seen$files[[place$path]] <- c(place, role = role, md5 = md5)
    }
  } else if (earlier$role == "named" || (earlier$role == "appended" && role == "read")) {
    seen$files[[place$path]]$role <- role
  }
}

note_presence <- function(place) {
  if (is.null(seen$presence[[place$path]]) && !identical(seen$files[[place$path]]$role, "written")) {
    kind <- if (dir.exists(place$path)) "folder" else if (file.exists(place$path)) "file" else "absent"
    seen$presence[[place$path]] <- c(place, kind = kind)
  }
}

note_names <- function(texts) {
  if (!watching || !is.character(texts) || length(texts) > 1e4) return()
  texts <- texts[!is.na(texts) & nchar(texts, "bytes") < 1000L & Encoding(texts) != "bytes"]
  noting(unique(texts[.Internal(file.exists(texts))]), NULL, function(place, ...) note_file(place, "named"))
}

hear_connection <- function(path, mode) {
  if (!is.character(path) || !is.character(mode)) return()
  path <- sub("^file://", "", path[1L])
  if (!loading && !is.na(path) && nzchar(path)) opened <<- c(opened, full_path(path))
  role <- switch(substr(mode[1L], 1L, 1L), w = "written", a = "appended", "read")
  noting(setdiff(path, c("stdin", "clipboard")), NULL, function(place, ...) note_file(place, role))
}
for (name in c("file", "gzfile", "bzfile", "xzfile", "unz", intersect("zstdfile", names(baseenv())))) {
  on_entry(name, hear_connection, description, open)
}

# A package that checks a file, or spells out its path, is about to read it.
hear_check <- function(paths, caller) {
  noting(paths, caller, function(place, by_package) {
    note_presence(place)
    if (by_package) note_file(place, "read")
  })
}
hear_reading <- function(paths, caller) noting(paths, caller, function(place, ...) note_file(place, "read"))
hear_naming <- function(paths, caller) noting(paths, caller, function(place, ...) note_file(place, "named"))
on_entry("file.exists", hear_check, c(...), parent.frame())
on_entry("dir.exists", hear_check, paths, parent.frame())
on_entry("file.access", hear_check, names, parent.frame())
on_entry("file.info", hear_reading, c(...), parent.frame())
on_entry("file.copy", hear_reading, from, parent.frame())
on_entry("file.append", hear_reading, file2, parent.frame())
on_entry("file.rename", hear_reading, from, parent.frame())
on_entry("normalizePath", hear_naming, path, parent.frame())
on_entry("path.expand", hear_naming, path, parent.frame())

# `ask` repeats the question for one folder or pattern, and gives names that lead from `within`.
note_listing <- function(paths, caller, question, ask, named) {
  noting(paths, caller, function(place, ...) {
    found <- ask(place$path)
    key <- paste(c(place$path, question), collapse = "\n")
    if (is.null(seen$listings[[key]])) seen$listings[[key]] <- c(place, question, list(names = as.list(found)))
    for (path in named(place$path, found)) note_file(list(path = path, relative = place$relative), "named")
  })
}
hear_listing <- function(paths, pattern, hidden, full, recursive, any_case, folders, caller) {
  question <- list(
    entries = if (!recursive || folders) "all" else "files", pattern = if (length(pattern)) pattern[[1L]] else "",
    hidden = as.logical(hidden), recursive = as.logical(recursive), any_case = as.logical(any_case)
  )
  ask <- function(path) list.files(path, pattern, hidden, FALSE, recursive, any_case, folders, no.. = TRUE)
  note_listing(paths, caller, question, ask, function(path, found) if (full || length(pattern)) file.path(path, found))
}
for (name in c("list.files", "dir")) {
  on_entry(
    name, hear_listing, path, pattern, all.files, full.names, recursive, ignore.case, include.dirs, parent.frame()
  )
}
on_entry("list.dirs", function(paths, recursive, caller) {
  question <- list(entries = "folders", pattern = "", hidden = TRUE, recursive = recursive, any_case = FALSE)
  ask <- function(path) setdiff(list.dirs(path, FALSE, recursive), "")
  note_listing(paths, caller, question, ask, function(...) NULL)
}, path, recursive, parent.frame())
on_entry("Sys.glob", function(patterns, caller) {
  note_listing(patterns, caller, list(entries = "glob"), Sys.glob, function(pattern, found) found)
}, paths, parent.frame())

# Stand-ins for the functions that build paths and reach into packages. They sit on the search path just before
# base, so only the user's own code finds them, and packages run at full speed.
stand_ins <- lapply(mget(c("file.path", "paste", "paste0", "sprintf", "sub", "gsub"), baseenv()), function(build) {
  function(...) {
    text <- build(...)
    note_names(text)
    text
  }
})
stand_ins[c("::", ":::")] <- lapply(c("::", ":::"), function(operator) {
  function(pkg, name) {
    seen$packages <- union(seen$packages, as.character(substitute(pkg)))
    eval(call(operator, substitute(pkg), substitute(name)), baseenv())
  }
})
hear_package <- function(name) {
  if (watching && !loading && is.character(name)) seen$packages <- union(seen$packages, name)
}
on_entry("requireNamespace", hear_package, package)
on_entry("getNamespace", hear_package, name)

texts_in <- function(x, depth = 0L) {
  if (is.character(x)) return(if (length(x) <= 1e4) unclass(x))
  if (is.factor(x)) return(texts_in(levels(x)))
  if (depth > 50L || !(is.call(x) || is.expression(x) || is.list(x)) || length(x) > 1e4) return(NULL)
  unlist(lapply(as.list(unclass(x)), function(part) if (!missing(part)) texts_in(part, depth + 1L)), use.names = FALSE)
}
note_texts <- function(x) {
  texts <- unique(texts_in(x))
  for (start in seq(1L, by = 1e4, length.out = ceiling(length(texts) / 1e4))) {
    note_names(texts[start:min(start + 9999L, length(texts))])
  }
}

start_watching <- function(expressions, inputs) {
  seen <<- list2env(list(folder = getwd(), packages = character(), loaded = loadedNamespaces()))
  for (kind in c("files", "folders", "presence", "listings")) seen[[kind]] <- new.env()
  list2env(stand_ins, .AutoloadEnv)
  watching <<- TRUE
  note_texts(list(expressions, inputs))
}

# The packages that the code ran, and all that those depend on.
with_dependencies <- function(packages) {
  found <- list()
  while (length(packages <- setdiff(intersect(packages, loadedNamespaces()), c("base", names(found))))) {
    name <- packages[1L]
    file <- file.path(getNamespaceInfo(name, "path"), "DESCRIPTION")
    fields <- if (file.exists(file)) read.dcf(file, c("Depends", "Imports", "Repository", "Priority", "Built"))
    found[[name]] <- list(
      version = unname(getNamespaceVersion(name)),
      library = if (!normalizePath(library_of(name)) %in% clean$libraries) library_of(name),
      # A package from no repository may be edited and installed again under the same version.
      built = if (length(fields) && all(is.na(fields[3:4])) && !is.na(fields[5L])) fields[5L]
    )
    needs <- trimws(sub("[(].*", "", unlist(strsplit(as.character(fields[1:2]), ","))))
    packages <- c(packages, needs, names(getNamespaceImports(name)))
  }
  found
}

stop_watching <- function(used) {
  for (path in names(seen$files)) {
    if (seen$files[[path]]$role == "read" && grepl("[.][Rr]$", path)) {
      note_texts(tryCatch(suppressWarnings(parse(path, keep.source = FALSE)), error = function(e) NULL))
    }
  }
  for (name in names(globalenv())) {
    if (!bindingIsActive(name, globalenv())) try(note_texts(globalenv()[[name]]), silent = TRUE)
  }
  watching <<- FALSE
  rm(list = names(stand_ins), envir = .AutoloadEnv)
  direct <- union(used, seen$packages)
  watched <- lapply(mget(c("files", "folders", "presence", "listings"), seen), function(notes) unname(as.list(notes)))
  # These packages list folders in C.
  if (!any(c("fs", "arrow", "duckdb") %in% direct)) watched$folders <- list()
  c(watched, list(packages = with_dependencies(union(direct, setdiff(loadedNamespaces(), seen$loaded)))))
}
