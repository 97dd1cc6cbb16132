"""R's ``lm`` with its predictions, measures of influence, summary and analysis tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Quantity, Suite
from rparity.suites._regression import (
    COOKS_DISTANCE,
    DEFAULTS,
    PRELUDE,
    ROW_DEFAULTS,
    TABLE_QUANTITIES,
    by_row,
    case,
    generated,
    numeric_inputs,
    tall,
    thinned,
)

_FIT = """
fit <- fit_with(quote(lm), formula)
s <- summary(fit)
some <- length(coef(fit)) > 0
list(
  labels = if (some) names(coef(fit)), coefficients = if (some) coef(fit),
  std_errors = if (some) sqrt(diag(vcov(fit))), vcov = if (some) vcov(fit),
  p_values = if (some) setNames(coef(s)[, 4], rownames(coef(s))),
  confint = if (some) confint(fit, level = level),
  deviance = deviance(fit), sigma = s$sigma, r_squared = s$r.squared, adj_r_squared = s$adj.r.squared,
  fstatistic = s$fstatistic, log_lik = c(logLik(fit)), aic = AIC(fit), bic = BIC(fit),
  nobs = nobs(fit), df_residual = fit$df.residual,
  fitted_values = thin(fitted(fit)), residuals = thin(residuals(fit)),
  pearson_residuals = thin(residuals(fit, "pearson")),
  partial_residuals = if (some) thin(residuals(fit, "partial")),
  hatvalues = thin(hatvalues(fit)), cooks_distance = influence_of(cooks.distance),
  rstandard = influence_of(rstandard),
  rstudent = if (fit$df.residual != 1) influence_of(rstudent),
  se_fit = thin(predicted(fit, se.fit = TRUE)$se.fit),
  confidence = thin(predicted(fit, interval = "confidence", level = level)),
  prediction = thin(predicted(fit, interval = "prediction", level = level)),
  terms_se = if (some) thin(predicted(fit, type = "terms", se.fit = TRUE)$se.fit),
  summary = printed(s, if (fit$df.residual > 5) "Residuals:" else "Coefficients")
)
"""

_TABLES = """
fit <- fit_with(quote(lm), formula)
fits <- c(lapply(others, function(other) fit_with(quote(lm), other)), list(fit))
sequential <- anova(fit)
deletions <- if (is.null(scope)) drop1(fit, test = test, scale = scale, k = k) else
  drop1(fit, as.formula(scope), test = test, scale = scale, k = k)
comparison <- if (length(others)) do.call(anova, c(fits, list(test = test, scale = scale)))
c(
  read_table("anova", sequential, "^Analysis"), read_table("drop1", deletions, " Df "),
  if (length(others)) read_table("comparison", comparison, "Res.Df")
)
"""


def _fit_cases() -> Iterator[Case]:
    made = generated()
    default = load("default").assign(y=lambda frame: frame["default"] == "Yes")
    yield case("linear probability", default, "y ~ balance")
    yield case("cars", "cars", "dist ~ speed", newdata=pd.DataFrame({"speed": [3, 12.5, np.nan, 40]}))
    yield case("mtcars", "mtcars", "mpg ~ .", level=0.9)
    yield case("two factors", "warpbreaks", "breaks ~ wool * tension")
    yield case("sum contrasts", "warpbreaks", "breaks ~ wool + tension", contrasts={"tension": "contr.sum"})
    yield case("ordered factors", "esoph", "ncases ~ agegp + alcgp", level=0.999)
    yield case("transformed", "trees", "log(Volume) ~ log(Girth) + poly(Height, 2)")
    yield case("spline", "mcycle", "accel ~ ns(times, 7)", newdata=pd.DataFrame({"times": [1.0, 20.5, 70]}))
    yield case("missing rows", "airquality", "Ozone ~ Solar.R + Wind * Temp")
    yield case("padded rows", "airquality", "Ozone ~ Solar.R + Wind", na_action="exclude")
    yield case("no intercept", "iris", "Sepal.Length ~ 0 + Species + Petal.Width")
    yield case("intercept only", "faithful", "waiting ~ 1")
    yield case("no columns", made, "y ~ 0 + offset(x)")
    yield case("fractional weights", made, "y ~ x + g", weights="fraction")
    yield case("zero weights", made, "y ~ x + g", weights="w")
    yield case("offsets and subset", made, "y ~ x + offset(z)", offset="shift", subset="keep")
    yield case("aliased", made, "y ~ x + constant + z + sum + g", newdata=made.head(4))
    yield case("scaled and shifted", made, "y ~ huge + year")
    yield case("nearly collinear", made, "y ~ x + near + z")
    yield case("two row blocks", tall(), "y ~ I(x * 1e6) + I(z + 2e6) + g", weights="w")
    yield case("two aliased row blocks", tall(), "y ~ x + z + I(x + z) + g")
    yield case("lone level", made.assign(g=["lone", *made["g"][1:]]), "y ~ x + g")
    yield case("few rows", made.head(6), "y ~ x + z")
    yield case("saturated", made.head(3), "y ~ x + z")
    yield case("more columns than rows", made.head(3), "y ~ x + z + shift + fraction")
    yield case("infinite value", made.assign(x=[np.inf, *made["x"][1:]]), "y ~ x", refused=True)
    yield case("negative weight", made, "y ~ x", weights="z", refused=True)
    yield case("one level", made.assign(g="only"), "y ~ g", refused=True)
    yield case("no complete row", made.assign(x=np.nan), "y ~ x", refused=True)
    yield case("missing and na.fail", made, "y ~ gappy", na_action="fail", refused=True)


def _table_cases() -> Iterator[Case]:
    made = generated()
    yield case("two factors", "warpbreaks", "breaks ~ wool * tension", others=["breaks ~ 1", "breaks ~ wool"])
    yield case("every term", "quine", "Days ~ Eth * Age", scope="~ .")
    yield case("chosen terms", "mtcars", "mpg ~ wt * hp + qsec", scope="~ qsec + wt:hp", k=3.5)
    yield case("chi-squared", "stackloss", "stack.loss ~ .", test="Chisq", others=["stack.loss ~ Air.Flow"])
    yield case(
        "known scale", "trees", "Volume ~ Girth + Height", test="Chisq", scale=12, others=["Volume ~ Girth"]
    )
    yield case("largest first", made, "y ~ x", others=["y ~ x + z + g", "y ~ z"])
    yield case("weights and offset", made, "y ~ x + g + offset(shift)", weights="w", others=["y ~ g"])
    yield case("aliased", made, "y ~ x + z + sum + g", others=["y ~ x + z + g"])
    yield case("no intercept", made, "y ~ 0 + g + year")
    yield case("different rows", made, "y ~ x + gappy", others=["y ~ x"], refused=True)
    yield case("unknown term", made, "y ~ x", scope="~ z", refused=True)


SUITES = (
    Suite(
        "lm",
        "Linear models",
        PRELUDE + _FIT,
        (
            *map(
                Quantity, ("labels", "coefficients", "std_errors", "p_values", "confint", "deviance", "sigma")
            ),
            *map(Quantity, ("r_squared", "adj_r_squared", "fstatistic", "log_lik", "aic", "bic", "nobs")),
            Quantity("df_residual"),
            Quantity("vcov", floor=1e-4),
            *map(
                by_row, ("fitted_values", "residuals", "pearson_residuals", "partial_residuals", "hatvalues")
            ),
            *map(by_row, ("rstandard", "rstudent", "se_fit", "confidence", "prediction")),
            by_row("terms_se"),
            COOKS_DISTANCE,
            Quantity("summary"),
        ),
        lambda: thinned(_fit_cases()),
        {**DEFAULTS, **ROW_DEFAULTS, "level": 0.95},
        for_model=numeric_inputs,
    ),
    Suite(
        "lm_anova",
        "anova and drop1 of linear models",
        PRELUDE + _TABLES,
        TABLE_QUANTITIES,
        _table_cases,
        {**DEFAULTS, "others": None, "scope": None, "test": "F", "scale": 0, "k": 2},
        for_model=numeric_inputs,
    ),
)
