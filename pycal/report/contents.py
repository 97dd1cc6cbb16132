"""What a report says: each diagnostic's numbers and plots, and the R call that gives them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np
import pandas as pd

from pycal.adapters.source import Source
from pycal.calibration.belt.bands import calibration_belt
from pycal.calibration.calibrate import calibrate
from pycal.calibration.curves import CalibrationCurve, kernel_calibration, loess_calibration
from pycal.calibration.val_prob import val_prob
from pycal.calibration.validate import validate
from pycal.errors import DataError
from pycal.numerics.ranks import count_pairs
from pycal.protocol.fit import wald_matrix
from pycal.report import r_code
from pycal.report.headings import HEADINGS
from pycal.report.section import Section, Value, attempt
from pycal.residuals.simulate import simulate_residuals

_SIMULATIONS = 250


@dataclass(frozen=True)
class Request:
    """What to report on. ``rounds`` is the number of bootstrap resamples."""

    source: Source
    devel: str
    rounds: int
    seed: int


def sections_of(request: Request) -> dict[str, Section]:
    """Every section, by name, in the order in which it is shown."""
    contents = {
        "model": _model,
        "discrimination": _discrimination,
        "calibration": _line,
        "brier": _brier,
        "loess": _loess,
        "kernel": _kernel,
        "belt": _belt,
        "bootstrap": _bootstrap,
        "residuals": _residuals,
    }
    return {name: attempt(*HEADINGS[name], partial(compute, request)) for name, compute in contents.items()}


def _model(request: Request) -> Section:
    source = request.source.origin or request.source
    if source.names is None:
        raise DataError("Only the predictions are known, not the coefficients behind them.")
    solution, letter = source.solution, "z" if source.solution.wald_df == np.inf else "t"
    columns = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
    r_call = r_code.model_call(source)
    if solution.stated_covariance is not None:
        r_call = (
            f"# The table has the fit's own standard errors, and this call gives R's usual ones\n{r_call}"
        )
    return Section(
        r_call=r_call,
        values=(Value("aic", "AIC", source.fit.aic),),
        table=pd.DataFrame(wald_matrix(solution), index=distinct_labels(source.names), columns=columns),
        result=source.fit,
    )


def distinct_labels(names: Iterable[str]) -> list[str]:
    """As R's ``make.unique``: the level 1 of x1 and the column x11 become x11 and x11.1."""
    labels = list(names)
    taken, seen = set(labels), set()
    for position, name in enumerate(labels):
        if name in seen:
            labels[position] = next(
                label for number in count(1) if (label := f"{name}.{number}") not in taken
            )
            taken.add(labels[position])
        seen.add(name)
    return labels


def _discrimination(request: Request) -> Section:
    # val.prob would leave out the predictions of exactly 0 or 1, which are a classifier's most telling.
    source = request.source
    source.require_binary("The C statistic")
    if not np.ptp(source.outcomes):
        raise DataError("It needs rows with the event and rows without.")
    order = np.argsort(source.fitted)[None]
    dxy = count_pairs(source.fitted[order], source.outcomes[order] == 1, np.ones(order.shape), 2).somers_d[0]
    return Section(
        r_call='Hmisc::somers2(p, y)[c("C", "Dxy")]',
        values=(Value("c", "C", (1 + dxy) / 2), Value("dxy", "Dxy", dxy)),
    )


def _line(request: Request) -> Section:
    indexes = val_prob(request.source)
    return Section(
        r_call='rms::val.prob(p, y, pl = FALSE)[c("Intercept", "Slope")]',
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
        r_call="c(mean((p - y)^2), mean(y) * (1 - mean(y)))",
        values=(
            Value("brier", "Brier", float(np.mean((source.fitted - source.outcomes) ** 2))),
            Value("baseline", "baseline", rate * (1 - rate)),
        ),
    )


def _loess(request: Request) -> Section:
    curve = loess_calibration(request.source)
    smoother = f"loess(y ~ x, span = 0.75, degree = 1{r_code.curve_weights(request.source)})"
    return _curve(request, curve, Value("span", "span", curve.span), f"fitted({smoother})")


def _kernel(request: Request) -> Section:
    curve = kernel_calibration(request.source)
    smoother = f'cdplot(x, factor(y), bw = "SJ", plot = FALSE{r_code.curve_weights(request.source)})'
    return _curve(request, curve, Value("bandwidth", "bandwidth", curve.bw), f'{smoother}[["1"]](x)')


def _curve(request: Request, curve: CalibrationCurve, setting: Value, smoothed: str) -> Section:
    link = r_code.linear_predictor(request.source)
    gaps = (curve.smoothed - curve.table["predicted"]).abs()
    return Section(
        r_call=f"x <- {link if curve.scale == 'link' else 'p'}\nsmoothed <- {smoothed}\n"
        "gap <- abs(pmin(pmax(smoothed, 0), 1) - p)\nc(mean(gap), max(gap))",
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
    if not source.library:
        raise DataError("It refits the model on resamples, so the predictions alone are not enough.")
    if not rounds:
        raise DataError("No bootstrap rounds were asked for.")
    curve, indexes = calibrate(source, B=rounds, seed=seed), validate(source, B=rounds, seed=seed)
    corrected = indexes.table["index.corrected"]
    return Section(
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
