"""DHARMa's quantile test, which fits its curves with qgam."""

from collections.abc import Iterator

import numpy as np

from rparity.audit.suite import Case, Inputs, Quantity, Suite

_CODE = """
if (rank) predictor <- rank(predictor) / max(rank(predictor))
set.seed(1)
test <- suppressMessages(DHARMa::testQuantiles(residuals, predictor, quantiles, plot = FALSE))
shown <- as.matrix(test$predictions)[1 + (0:4 * (length(residuals) - 1)) %/% 4, -1]
# The loss's width can magnify the last digits of the mean curve, which mgcv gives only to about 1e-11.
unsteady <- !is.na(test$p.value) && local({
  mean_fit <- mgcv::gam(residuals ~ s(predictor, k = min(length(unique(predictor)), 10)))
  widths <- replicate(4, {
    mean_fit$y <- mean_fit$y + rnorm(residuals, sd = 1e-11)
    qgam:::.getErrParam(quantiles, mean_fit, mean_fit$sig2)
  })
  any(abs(widths / sapply(test$qgamFits, function(fit) fit$calibr$err) - 1) > 0.005)
})
# For evenly spaced values rounding picks one of two mirrored bases, whose searches may end apart.
lopsided <- rank && !anyDuplicated(predictor) && local({
  mirrored <- suppressMessages(DHARMa::testQuantiles(residuals, -predictor, quantiles, plot = FALSE))
  gaps <- as.matrix(test$predictions[-1] - mirrored$predictions[rev(seq_along(residuals)), -1])
  any(abs(gaps) > 0.002, na.rm = TRUE)
})
if (unsteady) list(set_aside = "R's loss width moves with its eleventh digit") else
if (lopsided) list(set_aside = "R's curve changes when the predictor is mirrored") else
  list(p_value = test$p.value, p_values = as.numeric(test$pvals),
       curves = as.numeric(shown[, c(TRUE, FALSE)]), std_errors = as.numeric(shown[, c(FALSE, TRUE)]))
"""

_SIZES = (20, 35, 50, 80, 120, 200, 350, 600)
_RIDGE = (
    "qgam's loss width comes from a likelihood with a flat ridge, on which rounding decides where R stops"
)


def varied_residuals(number: int, size: int | None = None) -> Inputs:
    """One of a series of data sets that vary in size, predictor, ties, ranking and kind of misfit."""
    from scipy.special import ndtr

    rng = np.random.default_rng(5000 + number)
    n = size or _SIZES[number % len(_SIZES)]
    z = rng.normal(size=n)
    predictor = [z, np.exp(z), 1 / (1 + np.exp(-2 * z)), np.round(2 * z), rng.uniform(size=n)][number % 5]
    standard = (predictor - predictor.mean()) / (predictor.std() or 1)
    noise, effect = rng.normal(size=n), 2 / np.sqrt(n)
    errors = [
        noise,
        noise + effect * standard,
        noise + effect * (standard**2 - 1),
        noise * np.exp(effect * standard),
        noise * (1 + effect),
        noise + 1.5 * effect * np.sin(3 * standard),
        noise,
    ][number % 7]
    residuals = np.round(ndtr(errors) * 250) / 250 if number % 3 == 0 else ndtr(errors).round(6)
    return {"residuals": residuals, "predictor": predictor.round(6), "rank": number % 2 == number // 8 % 2}


def _cases() -> Iterator[Case]:
    for number in (4, 10, 17, 18, 26, 36):
        yield Case(f"varied {number}", varied_residuals(number))
    yield Case("other quantiles", {**varied_residuals(5), "quantiles": [0.1, 0.9]})
    yield Case("over 2000 knots", {**varied_residuals(39, 2300), "quantiles": [0.75]})
    steep = {"residuals": (np.arange(40) % 7 > 4) * (np.arange(40) > 30) + 0.004 * (np.arange(40) == 3)}
    yield Case(
        "nearly all outliers", {**steep, "predictor": np.exp(np.arange(40) / 8).round(3), "quantiles": [0.75]}
    )
    few = varied_residuals(6, 60)
    yield Case("three predictions", {**few, "predictor": np.arange(60.0) % 3})
    yield Case("two predictions", {**few, "predictor": np.arange(60.0) % 2})


SUITES = (
    Suite(
        name="quantile_test",
        title="DHARMa's quantile test",
        r_code=_CODE,
        quantities=(
            Quantity("p_value", atol=0.01, reason=_RIDGE),
            Quantity("p_values", atol=0.01, reason=_RIDGE),
            Quantity("curves", atol=0.002, reason=_RIDGE),
            Quantity("std_errors", atol=0.002, reason=_RIDGE),
        ),
        cases=_cases,
        defaults={"quantiles": [0.25, 0.5, 0.75], "rank": False},
    ),
)
