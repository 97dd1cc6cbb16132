# car's Anova of types 2 and 3, vif and linearHypothesis.
source("../_fits.R")

covariance <- if (robust) list(vcov. = sandwich::vcovHC(fit))
by_type <- function(type) do.call(car::Anova, c(list(quote(fit), type = type), test.statistic = test, covariance))

after_fitting({
  whole <- !anyNA(coef(fit))
  if (!whole && identical(test, "Wald")) list(set_aside = "car's Wald tests fail on aliased coefficients") else c(
    tabled("type_2", by_type(2), if (whole) "Table" else " Df "), tabled("type_3", if (whole) by_type(3), "Table"),
    list(vif = if (whole && length(labels(terms(fit))) > 1) car::vif(fit)),
    tabled("hypothesis", if (!is.null(hypothesis)) {
      do.call(car::linearHypothesis, c(list(quote(fit), unlist(hypothesis), singular.ok = TRUE), covariance))
    }, "Res.Df")
  )
})
