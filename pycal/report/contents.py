"""What a report says: each diagnostic's numbers, how to read them, and the R call that gives them."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from pycal.diagnostics.belt.bands import calibration_belt
from pycal.diagnostics.calibrate import calibrate
from pycal.diagnostics.curves import CalibrationCurve, kernel_calibration, loess_calibration
from pycal.diagnostics.residuals.simulate import simulate_residuals
from pycal.diagnostics.sources import Source
from pycal.diagnostics.sources.regression import RegressionSource
from pycal.diagnostics.val_prob import val_prob
from pycal.diagnostics.validate import validate
from pycal.errors import DataError
from pycal.numerics.tails import two_sided_p

from . import r_code
from .section import Section, Value, attempt

_SIMULATIONS = 250
_VAL_PROB = "rms::val.prob(p, y, pl = FALSE)"


@dataclass(frozen=True)
class Request:
    """What to report on. ``rounds`` is the number of bootstrap resamples."""

    source: Source
    devel: str
    rounds: int
    seed: int

    @cached_property
    def indexes(self) -> pd.Series:
        """rms's ``val.prob``, which three sections share."""
        self.source.require_binary("This measure")
        return val_prob(self.source)


def sections_of(request: Request) -> dict[str, Section]:
    """Every section, by name, in the order in which it is shown."""
    contents = {
        "model": ("Model table", _model),
        "discrimination": ("Discrimination", _discrimination),
        "calibration": ("Intercept and slope", _line),
        "brier": ("Brier score", _brier),
        "loess": ("LOESS curve", _loess),
        "kernel": ("Kernel curve", _kernel),
        "belt": ("Calibration belt", _belt),
        "bootstrap": ("Bootstrap curve", _bootstrap),
        "residuals": ("Residuals", _residuals),
    }
    return {name: attempt(title, partial(compute, request)) for name, (title, compute) in contents.items()}


def _model(request: Request) -> Section:
    source = request.source.origin or request.source
    if not isinstance(source, RegressionSource):
        raise DataError("Only the predictions are known, not the coefficients behind them.")
    errors = np.sqrt(source.covariance.diagonal())
    ratios, letter = source.estimates / errors, "z" if source.wald_df == np.inf else "t"
    columns = {
        "Estimate": source.estimates,
        "Std. Error": errors,
        f"{letter} value": ratios,
        f"Pr(>|{letter}|)": two_sided_p(ratios, source.wald_df),
    }
    scale = "log odds of the event" if source.link == "logit" else f"mean, on the {source.link} scale,"
    return Section(
        reading=f"Each estimate is the change in the {scale} for one unit of its term, the others held fixed.",
        r_call="coef(summary(fit))",
        values=(Value("aic", "AIC", source.fit.aic),),
        table=pd.DataFrame(columns, index=list(source.names)),
        result=source.fit,
    )


def _discrimination(request: Request) -> Section:
    indexes = request.indexes
    return Section(
        reading="C is the chance that a row with the event has a higher prediction than a row without: 0.5 is "
        "a coin toss and 1 is perfect. Dxy is the same on a scale from 0 to 1.",
        r_call=f'{_VAL_PROB}[c("C (ROC)", "Dxy")]',
        values=(Value("c", "C", indexes["C (ROC)"]), Value("dxy", "Dxy", indexes["Dxy"])),
        result=indexes,
    )


def _line(request: Request) -> Section:
    reading = (
        "Calibrated predictions have intercept 0 and slope 1. A slope under 1 means that they are too extreme; "
        "with a slope near 1, a negative intercept means that they are too high."
    )
    if request.devel == "internal":
        reading += (
            " A logistic regression has 0 and 1 on its own rows, so see the bootstrap's corrected slope."
        )
    indexes = request.indexes
    return Section(
        reading=reading,
        r_call=f'{_VAL_PROB}[c("Intercept", "Slope")]',
        values=(
            Value("intercept", "intercept", indexes["Intercept"], decimals=4),
            Value("slope", "slope", indexes["Slope"], decimals=4),
        ),
        result=indexes,
    )


def _brier(request: Request) -> Section:
    source = request.source
    source.require_binary("The Brier score")
    rate = source.outcomes.mean()
    return Section(
        reading="The mean squared difference between outcome and prediction: 0 is perfect. The baseline is the "
        "score for giving every row the overall event rate, which a useful model beats.",
        r_call="c(mean((p - y)^2), mean(y) * (1 - mean(y)))",
        values=(
            Value("brier", "Brier", np.mean((source.fitted - source.outcomes) ** 2)),
            Value("baseline", "baseline", rate * (1 - rate)),
        ),
    )


def _loess(request: Request) -> Section:
    curve = loess_calibration(request.source)
    return _curve(
        request,
        curve,
        Value("span", "span", curve.span),
        "a moving straight line",
        f"pmin(pmax(fitted(loess(y ~ x, span = 0.75, degree = 1{r_code.curve_weights(request.source)})), 0), 1)",
    )


def _kernel(request: Request) -> Section:
    curve = kernel_calibration(request.source)
    return _curve(
        request,
        curve,
        Value("bandwidth", "bandwidth", curve.bw),
        "a moving average",
        f'cdplot(x, factor(y), bw = "SJ", plot = FALSE{r_code.curve_weights(request.source)})[["1"]](x)',
    )


def _curve(request: Request, curve: CalibrationCurve, setting: Value, smoother: str, r_call: str) -> Section:
    along = "fit$linear.predictors" if isinstance(request.source, RegressionSource) else "qlogis(p)"
    gaps = (curve.smoothed - curve.table["predicted"]).abs()
    return Section(
        reading=f"The outcomes, smoothed by {smoother}, should follow the model's curve. The gap is the distance "
        "between the two. Expect the ends to wander, where there are few rows.",
        r_call=f"x <- {along if curve.scale == 'link' else 'p'}\ngap <- abs({r_call} - p)\nc(mean(gap), max(gap))",
        values=(
            Value("mean_gap", "mean gap", gaps.mean()),
            Value("largest_gap", "largest gap", gaps.max()),
            setting,
        ),
        plots={f"{curve.label} of the outcomes, beside the model's predictions": curve.plot},
        result=curve,
    )


def _belt(request: Request) -> Section:
    belt = calibration_belt(request.source, devel=request.devel)  # type: ignore[arg-type]
    return Section(
        reading="The diagonal should stay inside the belt. Where the belt lies over it, events are more common "
        "than predicted; where it lies under, they are rarer. A small p-value is evidence of miscalibration.",
        r_call=f'belt <- givitiR::givitiCalibrationBelt(y, p, devel = "{belt.devel}")\nplot(belt)\n'
        "c(belt$m, belt$statistic, belt$p.value)",
        values=(
            Value("m", "degree", belt.m),
            Value("statistic", "statistic", belt.statistic),
            Value("p_value", "p", belt.p_value),
        ),
        table=belt.ranges(),
        plots={"The 80% and 95% calibration belts around the diagonal": partial(belt.plot, table=False)},
        result=belt,
    )


def _bootstrap(request: Request) -> Section:
    source, rounds, seed = request.source, request.rounds, request.seed
    if request.devel == "external":
        raise DataError(
            "It corrects for judging a model on its own rows, which external validation does not do."
        )
    if not source.has_model:
        raise DataError("It refits the model on resamples, so the predictions alone are not enough.")
    if not rounds:
        raise DataError("No bootstrap rounds were asked for.")
    curve, indexes = calibrate(source, B=rounds, seed=seed), validate(source, B=rounds, seed=seed)
    corrected = indexes.table["index.corrected"]
    return Section(
        reading="The corrected curve and indexes are what to expect on new rows, after allowing for overfitting. "
        "The curve should follow the diagonal, and a slope well under 1 means that the model is overfitted.",
        r_call=r_code.bootstrap_calls(source, rounds, seed),
        values=(
            Value("c", "corrected C", (1 + corrected["Dxy"]) / 2),
            Value("slope", "corrected slope", corrected["Slope"]),
            Value("brier", "corrected Brier", corrected["B"]),
            Value("mean_absolute_error", "mean absolute error", curve.mean_absolute_error),
            Value("rounds", "rounds", rounds - curve.n_failed),
        ),
        table=indexes.table.loc[
            ["Dxy", "R2", "Intercept", "Slope", "B"], "index.orig":"index.corrected"
        ].round(10),
        plots={"The apparent and bias-corrected calibration curves": curve.plot},
        result=curve,
    )


def _residuals(request: Request) -> Section:
    residuals = simulate_residuals(request.source, n=_SIMULATIONS, seed=request.seed)
    dispersion = residuals.test_dispersion()
    return Section(
        reading="Each residual is an outcome's place among simulations from the model. They should lie on the "
        "line in the first plot, and show no trend in the second. Small p-values are evidence of misfit.",
        r_call=r_code.residual_calls(request.source, _SIMULATIONS, request.seed),
        values=(
            Value("uniformity_p_value", "uniformity p", residuals.test_uniformity().p_value),
            Value("dispersion", "dispersion", dispersion.statistic),
            Value("dispersion_p_value", "dispersion p", dispersion.p_value),
        ),
        plots={
            "Simulated residuals against uniform quantiles": residuals.plot_qq,
            "Simulated residuals against the predictions": residuals.plot_residuals,
        },
        result=residuals,
    )
