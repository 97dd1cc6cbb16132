# Evaluates to a function that defines what the chunks and inline code of a document have been turned into.
local(envir = new.env(parent = .BaseNamespaceEnv), function(displays, finished) {
  option <- function(name, given, default) {
    if (name %in% names(given)) return(eval(given[[name]], globalenv()))
    if (isNamespaceLoaded("knitr") && name != "error") knitr::opts_chunk$get(name) else default
  }
  chunk <- function(code, ...) {
    statements <- as.list(substitute(code))[-1L]
    given <- as.list(substitute(list(...)))[-1L]
    if (isNamespaceLoaded("knitr") && is.character(folder <- knitr::opts_knit$get("root.dir"))) setwd(folder)
    wanted <- option("eval", given, TRUE)
    results <- option("results", given, "markup")
    hidden <- isFALSE(option("include", given, TRUE)) || isFALSE(results) || identical(results, "hide")
    carry_on <- isTRUE(option("error", given, FALSE))
    displays$hide(hidden)
    on.exit(displays$hide(FALSE))
    for (i in seq_along(statements)[wanted]) {
      run <- function() withVisible(eval(statements[[i]], globalenv()))
      result <- if (carry_on) tryCatch(run(), error = function(e) list(visible = FALSE)) else run()
      if (result$visible) show(result$value)
      finished(i, statements[[i]], result$value, result$visible, hidden)
    }
  }
  # These tables are pages for a browser, so their data stands for them.
  show <- function(value) {
    print <- get("print", as.environment("Autoloads"))
    if (inherits(value, "gt_tbl")) print(value[["_data"]])
    else if (inherits(value, "flextable")) print(value$body$dataset)
    else if (inherits(value, "datatables")) print(value$x$data)
    else if (inherits(value, "knit_asis")) base::cat(value, "\n")
    else if (inherits(value, "data.table") && !data.table::shouldPrint(value)) NULL
    else if (!inherits(value, "htmlwidget")) base::print(value)
  }
  inline <- function(...) {
    texts <- vapply(list(...), function(x) paste(if (is.double(x) && !is.object(x)) signif(x, 7L) else x, collapse = ", "), "")
    get("cat", as.environment("Autoloads"))(texts, "\n", sep = "")
  }
  list2env(list(.chunk = chunk, .inline = inline), as.environment("Autoloads"))
})
