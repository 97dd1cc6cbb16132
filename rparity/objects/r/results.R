# Tests, curves and other results that are no regression.

test <- function(x, ...) {
  symbol <- or_else(names(x$statistic)[1L], "")
  if (grepl("squared|chisq|^BP$|^LM", symbol, ignore.case = TRUE)) symbol <- "chi-squared"
  level <- attr(x$conf.int, "conf.level")
  quantities <- list(
    p_value = unname(x$p.value), statistic = unname(x$statistic), df = unname(x$parameter),
    estimate = unname(x$estimate), conf_int = as.vector(x$conf.int), std_error = x[["stderr"]]
  )
  conventions <- list(
    statistic = symbol,
    estimate = if (identical(names(x$estimate), "odds ratio")) "the conditional odds ratio" else "an estimate",
    conf_int = if (!is.null(level)) sprintf("a %g%% interval", 100 * level)
  )
  extras <- list(expected = unname(unclass(x[["expected"]])), conf_low = x$conf.int[1L], conf_high = x$conf.int[2L])
  conventions$estimate_names <- paste(names(x$estimate), collapse = "\n")
  known(quantities, "p_value", extras, conventions)
}

log_rank <- function(x, ...) {
  df <- sum(rowSums(cbind(x$exp)) > 0) - 1
  quantities <- list(p_value = stats::pchisq(x$chisq, df, lower.tail = FALSE), statistic = x$chisq, df = df)
  known(quantities, "p_value", list(observed = x$obs, expected = x$exp), list(statistic = "chi-squared"))
}

# "arm=High, sex=F" as "High_F", which is how a pandas group of two keys is labelled.
stratum_labels <- function(labels) gsub(" *, [^=,]+=", "_", trimws(sub("^[^=]+=", "", labels)))

by_stratum <- function(strata, curve) {
  if (is.null(strata)) return(curve(TRUE))
  structure(lapply(levels(strata), function(level) curve(strata == level)), names = stratum_labels(levels(strata)))
}

survival_curve <- function(x, ...) {
  if (!is.null(dim(x$surv)) || is.null(x$surv)) return(NULL)
  summary <- inherits(x, "summary.survfit")
  strata <- x$strata
  if (!summary && !is.null(strata)) strata <- factor(rep(names(strata), strata), names(strata))
  medians <- rbind(if (summary) x$table else base::summary(x)$table)[, "median"]
  by_stratum(strata, function(rows) {
    steps <- rows & (summary | x$n.event > 0)
    if (!any(steps)) steps <- rep_len(rows, length(x$time))
    at <- function(values) named(values[steps], x$time[steps])
    # The fit holds the error of the logarithm, and its summary that of the curve.
    errors <- if (summary || isFALSE(x$logse)) x$std.err else x$std.err * x$surv
    limits <- if (summary) list(conf_low = at(x$lower), conf_high = at(x$upper))
    known(
      list(survival = at(x$surv), n_risk = at(x$n.risk), n_events = if (!summary) at(x$n.event)), "survival",
      c(list(std_errors = at(errors), median = medians[[if (is.null(strata)) 1L else as.integer(strata[rows][1L])]]), limits), form = "survfit"
    )
  })
}

# A component's sign is arbitrary, so each is turned to make its first large loading positive.
components <- function(x, ...) {
  rotation <- unclass(or_else(x[["rotation"]], x[["loadings"]]))
  signs <- apply(rotation, 2L, function(loadings) sign(loadings[abs(loadings) > 0.4 * max(abs(loadings))][1L]))
  shares <- x$sdev^2 / sum(x$sdev^2)
  known(
    list(sdev = unname(x$sdev[seq_len(ncol(rotation))]), rotation = unname(t(t(rotation) * signs))), "sdev",
    list(
      loadings = rotation, variances = unname(x$sdev^2), proportions = unname(shares),
      importance = if (!is.null(x[["importance"]])) {
        data.frame(proportion = shares, cumulative = cumsum(shares), row.names = colnames(x$importance))
      }
    )
  )
}

# Clusters are numbered by chance, so their centres are sorted.
clusters <- function(x, ...) {
  centers <- unname(x$centers[do.call(order, unname(as.data.frame(x$centers))), , drop = FALSE])
  known(list(centers = centers, inertia = x$tot.withinss), "centers", list(sizes = sort(x$size)))
}

tukey <- function(x, ...) {
  found <- lapply(x, function(table) {
    # Each pair is put in the order of its labels' bytes, which the port's is in too.
    pairs <- strsplit(rownames(table), "-", fixed = TRUE)
    turned <- vapply(pairs, function(pair) length(pair) == 2L && order(pair, method = "radix")[1L] == 1L, NA)
    labels <- ifelse(turned, vapply(pairs, function(pair) paste(rev(pair), collapse = "-"), ""), rownames(table))
    at <- function(own, opposite) named(ifelse(turned, -table[, opposite], table[, own]), labels)
    quantities <- list(
      p_values = named(table[, 4L], labels), differences = at(1L, 1L), conf_low = at(2L, 3L), conf_high = at(3L, 2L)
    )
    known(quantities, "p_values", form = "tukey")
  })
  if (length(found) == 1L) found[[1L]] else found
}

# The summary of a data frame is a table of texts such as "Mean   : 3.057".
described <- function(x) {
  pattern <- "^(Min\\.|1st Qu\\.|Median|Mean|3rd Qu\\.|Max\\.) *: *(-?[0-9]+\\.?([0-9]*)(e([-+][0-9]+))?) *$"
  cells <- unclass(x)[1:6, , drop = FALSE]
  numeric <- which(apply(cells, 2L, function(texts) all(grepl(pattern, texts))))
  each <- function(value) {
    columns <- lapply(numeric, function(j) {
      part <- function(group) sub(pattern, group, cells[, j])
      named(value(part), part("\\1"))
    })
    structure(columns, names = trimws(colnames(x)[numeric]))
  }
  values <- each(function(part) as.numeric(part("\\2")))
  halves <- each(function(part) half_a_place(part("\\2")))
  known(values, names(values), form = "described", shown = halves)
}

just <- function(main, ...) {
  fields <- c(main, ...)
  function(x, ...) known(lapply(fields, function(field) drop(unclass(x[[field]]))), names(main))
}

# optim and its relatives return plain lists, in which the counts of steps are no result.
solution <- function(x) {
  has <- function(...) all(c(...) %in% names(x))
  if (has("par", "convergence") && (has("value", "counts") || has("objective", "iterations"))) {
    known(list(coefficients = x$par, objective = or_else(x[["value"]], x[["objective"]])), "coefficients")
  } else if (has("root", "f.root", "estim.prec")) {
    known(list(root = x$root), "root")
  } else if (identical(names(x), c("minimum", "objective"))) {
    known(list(coefficients = x$minimum, objective = x$objective), "coefficients")
  }
}

result_readers <- list(
  htest = test, survdiff = log_rank, survfit = survival_curve, summary.survfit = survival_curve,
  prcomp = components, princomp = components, summary.prcomp = components, kmeans = clusters, TukeyHSD = tukey,
  loess = just(c(fitted_values = "fitted"), enp = "enp", s = "s"),
  density = just(c(y = "y"), x = "x", bw = "bw"),
  decomposed.ts = function(x, ...) {
    known(list(trend = x$trend, seasonal = x$seasonal, resid = x$random), c("trend", "seasonal", "resid"))
  },
  DHARMa = just(c(scaled_residuals = "scaledResiduals"), observed_response = "observedResponse"),
  hclust = just(c(height = "height")),
  acf = just(c(acf = "acf")),
  histogram = just(c(counts = "counts"), breaks = "breaks"),
  integrate = just(c(value = "value")),
  pairwise.htest = just(c(p_values = "p.value")),
  summary.manova = function(x, ...) {
    tested <- stats::na.omit(named(x$stats[, "Pr(>F)"], rownames(x$stats)))
    known(list(p_values = named(as.vector(tested), names(tested))), "p_values")
  },
  roc = function(x, ...) known(list(auc = as.vector(x$auc)), "auc"),
  chisqTest = function(x, ...) {
    test(list(p.value = x$p, statistic = c(`chi-squared` = x$ChiSquare), parameter = x$Df))
  },
  outlierTest = function(x, ...) {
    adjusted <- replace(x$bonf.p, x$bonf.p > 1, NA)
    plain(data.frame(rstudent = x$rstudent, `unadjusted p-value` = x$p, `Bonferroni p` = adjusted, check.names = FALSE))
  },
  poTest = function(x, ...) {
    table <- data.frame(x$b, Chisquare = x$chisq.p, df = x$df.p, check.names = FALSE)
    list(statistic = x$chisq, df = x$df, table = table)
  },
  boot = function(x, ...) list(t0 = as.vector(x$t0), t = unname(x$t)),
  bootci = function(x, ...) {
    limits <- lapply(x[intersect(c("normal", "basic", "student", "percent", "bca"), names(x))], function(rows) {
      unname(rows[, ncol(rows) - 1:0])
    })
    if (length(limits) == 1L) limits[[1L]] else limits
  },
  power.htest = function(x, ...) Filter(is.numeric, unclass(x)),
  cox.zph = function(x, ...) plain(x$table),
  forecast = function(x, ...) plain(as.data.frame(x)),
  summary.aov = function(x, ...) if (length(x) == 1L) plain(x[[1L]]),
  emmGrid = function(x, ...) plain(as.data.frame(summary(x)))
)
