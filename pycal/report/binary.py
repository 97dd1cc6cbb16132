"""The sections for a binary outcome: each one's numbers and plots, and the R call that gives them."""

from functools import partial

import numpy as np

from pycal.adapters.source import Source
from pycal.calibration.belt.bands import calibration_belt
from pycal.calibration.calibrate import calibrate
from pycal.calibration.curves import CalibrationCurve, kernel_calibration, loess_calibration
from pycal.calibration.decision_curve import decision_curve
from pycal.calibration.goodness import hosmer_lemeshow
from pycal.calibration.roc import roc
from pycal.calibration.val_prob import val_prob
from pycal.calibration.validate import validate
from pycal.errors import DataError
from pycal.report import r_code
from pycal.report.r_literals import r_numbers, template
from pycal.report.r_measures import on_each
from pycal.report.request import Request
from pycal.report.section import Section, Value

_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5)


def roc_curve(request: Request) -> Section:
    curve = roc(request.source)
    area, best = curve.ci_auc(), curve.best_threshold().iloc[0]
    code = 'curve <- pROC::roc(y, p, direction = "<", quiet = TRUE)\nplot(curve)\n'
    return Section(
        r_call=on_each(
            request, code + 'c(pROC::ci.auc(curve)[c(2, 1, 3)], unlist(pROC::coords(curve, "best")[1, ]))'
        ),
        values=(
            Value("auc", "area", area.estimate),
            Value("lower", "lower limit", area.lower),
            Value("upper", "upper limit", area.upper),
            Value("threshold", "Youden's threshold", best["threshold"]),
            Value("specificity", "specificity", best["specificity"]),
            Value("sensitivity", "sensitivity", best["sensitivity"]),
        ),
        plots={"Sensitivity against 1 - specificity": curve.plot},
        result=curve,
    )


def net_benefit(request: Request) -> Section:
    # The thresholds stay among the risks that are predicted, however rare the outcome.
    top = float(np.clip(np.quantile(request.observed.p, 0.99), 1e-6, 0.99))
    thresholds = np.round(np.array(_THRESHOLDS) * 10 ** min(np.floor(np.log10(top / 0.2)), 0), 12)
    curve = decision_curve(request.source, thresholds=np.linspace(top / 100, top, 100))
    table = decision_curve(request.source, thresholds=thresholds).table[["net_benefit", "treat_all"]]
    return Section(
        r_call=on_each(
            request,
            "benefit <- function(treated, risk) mean(treated * (y - (1 - y) * risk / (1 - risk)))\n"
            f"thresholds <- {r_numbers(thresholds)}\n"
            "t(sapply(thresholds, function(risk) c(benefit(p >= risk, risk), benefit(TRUE, risk))))",
        ),
        table=table.set_axis([f"threshold {risk:g}" for risk in thresholds]),
        shown=table.set_axis([f"threshold {risk:g}" for risk in thresholds]).set_axis(
            ["Model", "Treat all"], axis=1
        ),
        plots={"Net benefit against the threshold for treating": curve.plot},
        result=curve,
    )


def grouped_test(request: Request) -> Section:
    test = hosmer_lemeshow(request.source, devel=request.devel)
    return Section(
        r_call=on_each(request, template("hosmer_lemeshow", LOST=2 * (request.devel == "internal"))),
        values=(
            Value("statistic", "chi-squared", test.statistic),
            Value("df", "df", test.df),
            Value("p_value", "p", test.p_value),
        ),
        table=test.table,
        result=test,
    )


def discrimination(request: Request) -> Section:
    # val.prob would leave out the predictions of exactly 0 or 1, which are a classifier's most telling.
    dxy = 2 * roc(request.source).auc - 1
    return Section(
        r_call=on_each(request, 'Hmisc::somers2(p, y)[c("C", "Dxy")]'),
        values=(Value("c", "C", (1 + dxy) / 2), Value("dxy", "Dxy", dxy)),
    )


def line(request: Request) -> Section:
    indexes = val_prob(request.source)
    return Section(
        r_call=on_each(request, 'rms::val.prob(p, y, pl = FALSE)[c("Intercept", "Slope")]'),
        values=(
            Value("intercept", "intercept", indexes["Intercept"], decimals=4),
            Value("slope", "slope", indexes["Slope"], decimals=4),
        ),
        result=indexes,
    )


def brier(request: Request) -> Section:
    y, p = request.observed[:2]
    rate = y.mean()
    return Section(
        r_call=on_each(request, "c(mean((p - y)^2), mean(y) * (1 - mean(y)))"),
        values=(
            Value("brier", "Brier", float(np.mean((p - y) ** 2))),
            Value("baseline", "baseline", rate * (1 - rate)),
        ),
    )


def _for_curves(request: Request) -> Source:
    """The smoothers take weights, but not proportions."""
    return request.each if (request.source.outcomes % 1).any() else request.source


def loess(request: Request) -> Section:
    curve = loess_calibration(source := _for_curves(request))
    smoother = f"loess(y ~ x, span = 0.75, degree = 1{r_code.curve_weights(source)})"
    return _curve(request, source, curve, Value("span", "span", curve.span), f"fitted({smoother})")


def kernel(request: Request) -> Section:
    curve = kernel_calibration(source := _for_curves(request))
    smoother = f'cdplot(x, factor(y), bw = "SJ", plot = FALSE{r_code.curve_weights(source)})'
    return _curve(request, source, curve, Value("bandwidth", "bandwidth", curve.bw), f'{smoother}[["1"]](x)')


def _curve(
    request: Request, source: Source, curve: CalibrationCurve, setting: Value, smoothed: str
) -> Section:
    link = r_code.linear_predictor(source) + "[rows]" * (source is not request.source)
    gaps = (curve.smoothed - curve.table["predicted"]).abs()
    code = (
        f"x <- {link if curve.scale == 'link' else 'p'}\nsmoothed <- {smoothed}\n"
        "gap <- abs(pmin(pmax(smoothed, 0), 1) - p)\nc(mean(gap), quantile(gap, 0.9))"
    )
    return Section(
        r_call=code if source is request.source else on_each(request, code),
        values=(
            Value("mean_gap", "mean gap", gaps.mean()),
            Value("gap_90", "gap that 90% of rows stay within", gaps.quantile(0.9)),
            setting,
            Value("largest_gap", "largest gap", gaps.max(), shown=False),
        ),
        plots={f"{curve.label} of the outcomes, beside the model's predictions": curve.plot},
        result=curve,
    )


def belt(request: Request) -> Section:
    belt = calibration_belt(request.each, devel=request.devel)  # type: ignore[arg-type]
    return Section(
        r_call=on_each(
            request,
            f'belt <- givitiR::givitiCalibrationBelt(y, p, devel = "{belt.devel}")\nplot(belt)\n'
            "c(belt$m, belt$statistic, belt$p.value)",
        ),
        values=(
            Value("m", "degree", belt.m),
            Value("statistic", "statistic", belt.statistic),
            Value("p_value", "p", belt.p_value),
        ),
        table=belt.ranges(),
        plots={"The 80% and 95% calibration belts around the diagonal": partial(belt.plot, table=False)},
        result=belt,
    )


def bootstrap(request: Request) -> Section:
    if request.uncorrected:
        raise DataError(request.uncorrected)
    source, rounds, seed = request.each, request.rounds, request.seed
    curve, indexes = calibrate(source, B=rounds, seed=seed), validate(source, B=rounds, seed=seed)
    corrected = indexes.table["index.corrected"]
    return Section(
        r_call=on_each(request, r_code.bootstrap_calls(request)),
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
