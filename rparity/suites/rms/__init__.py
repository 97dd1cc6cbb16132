"""The rest of a regression analysis in R's rms package: ``ols``, ``orm``, and what is done with a fit."""

from collections.abc import Callable, Iterable

from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._rms import FIT_DEFAULTS, UNIT_ATOL, user_model
from rparity.suites.rms import cases

_DEFAULTS: Inputs = {**FIT_DEFAULTS, "fitter": "lrm", "covariance": None, "options": None}
_ONE_MINUS = "R subtracts the distribution function from 1, which leaves nothing of a tail below 1e-16"
_FITTERS = {"binary": "lrm", "ordinal": "lrm", "continuous": "ols"}
_PRINTOUT = Quantity("printout", printout=True)


def _numbers(*names: str) -> tuple[Quantity, ...]:
    return tuple(Quantity(name, digits=8, atol=UNIT_ATOL) for name in names)


def _exact(*names: str) -> tuple[Quantity, ...]:
    return tuple(map(Quantity, names))


def _tail(name: str) -> Quantity:
    return Quantity(name, digits=8, atol=1e-14, reason=_ONE_MINUS, deviation=True)


def _suite(
    name: str,
    title: str,
    quantities: Iterable[Quantity],
    cases: Callable[[], Iterable[Case]],
    *,
    fitters: dict[str, str] = _FITTERS,
    **defaults: object,
) -> Suite:
    def for_model(given: Model) -> Inputs | None:
        inputs = user_model(given, *fitters)
        return inputs and {**inputs, "fitter": fitters[given.response]}

    quantities, inputs = (*quantities, _PRINTOUT), {**_DEFAULTS, **defaults}
    return Suite(name, title, read_r(__file__, f"{name}.R"), quantities, cases, inputs, for_model)


_COVARIANCE = (Quantity("std_errors", digits=8), *_numbers("correlations", "anova"))

SUITES = (
    _suite(
        "ols",
        "Least squares in rms",
        (
            *_exact("labels", "anova_rows", "std_errors", "prediction_errors", "aic", "knots"),
            *_numbers("coefficients", "stats", "predictions", "residuals", "anova"),
            _tail("anova_p_values"),
            Quantity("anova_printout", printout=True),
        ),
        cases.ols,
        fitters={"continuous": "ols"},
        fitter="ols",
    ),
    _suite(
        "orm",
        "Cumulative probability models, with their means and quantiles",
        (
            *_exact("labels", "vcov_labels", "anova_rows", "deviances", "aic"),
            Quantity("std_errors", digits=8),
            *_numbers("coefficients", "stats", "rank_stats", "anova", "link", "exceedance", "residuals"),
            *_numbers("means", "quantiles", "discrete_quantiles", "chances", "all_chances"),
        ),
        cases.orm,
        fitters={"ordinal": "orm"},
        fitter="orm",
    ),
    _suite(
        "effects",
        "The effects of predictors",
        (*_exact("rows", "columns"), *_numbers("table")),
        cases.effects,
    ),
    _suite(
        "predict_grid",
        "Predictions over a grid",
        (*_exact("columns", "levels"), *_numbers("numbers", "predictions")),
        cases.predict_grid,
        fitters={},
    ),
    _suite(
        "contrast",
        "Contrasts between settings of the predictors",
        (*_numbers("table", "joint"), Quantity("p_values", digits=8), *_exact("redundant")),
        cases.contrast,
        fitters={},
    ),
    _suite(
        "nomogram",
        "The axes of a nomogram",
        (*_exact("axes", "total_points"), *_numbers("effects", "points", "lp", "fun")),
        cases.nomogram,
        fitters={},
    ),
    _suite("robcov", "Robust covariances in rms", (*_COVARIANCE, *_numbers("scores")), cases.robcov),
    _suite(
        "bootcov",
        "Bootstrap covariances, seed for seed",
        (*_COVARIANCE, *_numbers("replicates")),
        cases.bootcov,
        options={"B": 60, "seed": 1},
        from_stream=False,
    ),
    _suite(
        "fastbw",
        "Fast backward selection",
        (
            *_exact("kept", "deleted"),
            *_numbers("table", "r_squared", "coefficients"),
            Quantity("std_errors", digits=8),
            _tail("p_values"),
        ),
        cases.fastbw,
    ),
    _suite(
        "deletions",
        "Influential rows, and a fit as a function",
        (*_exact("n_terms", "influential"), *_numbers("residuals", "at_rows", "at_typical")),
        cases.deletions,
        options={"cutoff": 0.2},
    ),
    _suite(
        "pentrace",
        "The choice of a penalty",
        (*_exact("columns", "penalty"), *_numbers("table", "coefficients")),
        cases.pentrace,
        fitters={},
    ),
    _suite(
        "selected",
        "validate and calibrate, of ols and with backward selection",
        (*_numbers("table", "limits"), *_exact("retained"), Quantity("next_uniform", digits=16)),
        cases.selected,
        resampler="validate",
        seed=1,
        options={"B": 20, "bw": True},
    ),
)
