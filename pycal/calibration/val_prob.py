"""External validation of predicted probabilities, as ``val.prob`` in R's rms package."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source, is_model
from pycal.adapters.source import Source
from pycal.adapters.trials import binary_trials, row_weights
from pycal.calibration.val_prob_groups import by_group
from pycal.checks import flag, public, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.formula.cut2 import equal_groups
from pycal.formula.pairing import line_up
from pycal.formula.quantiles import quantile
from pycal.formula.vectors import as_numbers, as_vector
from pycal.models.rms.logistic import LogisticProblems, binary_deviance, expit, null_deviance
from pycal.models.rms.newton import Ending
from pycal.models.rms.statistics import nagelkerke, ratio_p_value
from pycal.numerics.ranks import count_pairs
from pycal.numerics.tails import two_sided_p
from pycal.protocol.results import labels
from pycal.smoothers.lowess_kernel import lowess_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ProbabilityValidation(pd.Series):
    """R's 18 statistics by name. ``curve`` has the rows by rising prediction, with the lowess curve."""

    _metadata = ["name", "curve"]  # noqa: RUF012

    @public
    def plot(
        self, ax: "Axes | None" = None, *, g: int | None = None, m: int | None = None, cuts: Any = None
    ) -> "Axes":
        """The logistic and lowess calibration curves, and perhaps the outcomes in groups.

        Those are ``g`` groups of equal size, groups of ``m`` rows or more, or the intervals between ``cuts``.
        """
        from pycal.plots.val_prob import plot_val_prob

        return plot_val_prob(
            ax, self, self.curve, _group_starts(self.curve["predicted"].to_numpy(), g, m, cuts)
        )


def _group_starts(rising: np.ndarray, g: int | None, m: int | None, cuts: Any) -> np.ndarray | None:
    """Equal predictions stay together, and a remainder of fewer than ``m`` joins the last group."""
    if sum(each is not None for each in (g, m, cuts)) > 1:
        raise DataError("Give only one of g, m and cuts.")
    if g is not None:
        codes = equal_groups(rising, rising, whole_number(g, "g", least=1), "p", digits=17).codes
        return np.unique(codes, return_index=True)[1]
    if cuts is not None:
        inner = (edges := as_numbers(cuts, "cuts"))[edges < rising[-1]]
        return np.unique(np.searchsorted(rising, np.append(inner, -np.inf)))
    if m is None:
        return None
    size, starts = whole_number(m, "m", least=1), [0]
    while starts[-1] + 2 * size <= len(rising):
        if (end := int(np.searchsorted(rising, rising[starts[-1] + size - 1], "right"))) + size > len(rising):
            break
        starts.append(end)
    return np.array(starts)


@public
def val_prob(
    p: Any = None,
    y: Any = None,
    *data: Any,
    logit: Any = None,
    group: Any = None,
    weights: Any = None,
    normwt: bool = False,
    g_group: int = 4,
    event: object = None,
) -> Any:
    """rms's ``val.prob`` of probabilities ``p``, or their ``logit``, against binary outcomes ``y``.

    A model may stand in for both: ``(fit)``, ``(fit, new_data)`` or ``(classifier, X, y)``. For constant
    predictions, where R's values slip against their names, each name has its own value.

    With a ``group``, or ``group=True`` for all rows as one, the result is R's table, a ``GroupValidation``.
    Numbers are cut into ``g_group`` groups, and ``normwt`` scales the ``weights`` to a mean of 1. Without a
    group it is a ``ProbabilityValidation``, and ``weights``, which R then ignores, count repeated rows.

    >>> import pycal
    >>> pycal.val_prob([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1])["C (ROC)"].item()
    0.75
    """
    source, given = _source(p, y, data, logit, event)
    if group is not None and group is not False:
        source.require_binary("val_prob", weighted=True)
        counts = row_weights(source, weights)
        counts = len(counts) * counts / counts.sum() if flag(normwt, "normwt") else counts
        return by_group(source, group, counts, whole_number(g_group, "g_group", least=1))
    if normwt:
        raise DataError("normwt goes with a group. Pass group=True for all rows as one.")
    observed, predicted, rows = binary_trials(source, "val_prob", weights)
    with np.errstate(divide="ignore"):
        log_odds = np.log(predicted / (1 - predicted)) if given is None else given[rows]
    order = np.argsort(predicted if given is None else log_odds)
    predicted, log_odds, observed = predicted[order], log_odds[order], observed[order]
    finite = np.isfinite(log_odds)
    if not finite.all():
        message = (
            f"{np.sum(~finite)} predictions of exactly 0 or 1 were left out of the logistic calibration."
        )
        warn(message)
    # As in R, an event that was given no chance makes the unreliability infinite.
    impossible = bool(observed[log_odds == -np.inf].any())
    smoothed = lowess_rows(predicted[None], observed[None])[0]
    errors, tilt = np.abs(predicted - smoothed), 1 - 2 * predicted
    with np.errstate(divide="ignore", invalid="ignore"):
        spiegelhalter = (observed - predicted) @ tilt / np.sqrt(tilt**2 @ (predicted * (1 - predicted)))
    indexes, intercept, slope = _logistic_indexes(
        log_odds[finite], observed[finite].astype(np.intp), impossible
    )
    statistics = indexes | {
        "Brier": np.mean((predicted - observed) ** 2),
        "Intercept": intercept,
        "Slope": slope,
        "Emax": errors.max(),
        "E90": quantile(errors, np.array([0.9]))[0],
        "Eavg": errors.mean(),
        "S:z": spiegelhalter,
        "S:p": two_sided_p(np.array([spiegelhalter]))[0],
    }
    result = ProbabilityValidation(np.array(list(statistics.values()), float), index=labels(statistics))
    result.curve = pd.DataFrame({"predicted": predicted, "observed": observed, "smoothed": smoothed})
    return result


def _source(p: Any, y: Any, data: tuple[Any, ...], logit: Any, event: object) -> tuple[Source, Any]:
    """The source, and the log odds of its rows if they were given."""
    if (p is None) == (logit is None) or not (is_model(p) or (y is not None and not data)):
        raise DataError("val_prob takes probabilities p or their logit, and the outcomes y; or else a model.")
    if logit is not None:
        y, logit = line_up(y=y, logit=logit)
        p = expit(given := as_numbers(logit, "logit", missing=True, infinite=True))
    if is_model(p):
        source = as_source(p, *(() if y is None else (y,)), *data, event=event)
    else:
        outcomes = as_vector(y, "y")
        if isinstance(outcomes, np.ndarray) and ((outcomes > 0) & (outcomes < 1)).any():
            raise DataError("y has values between 0 and 1. As in R, val_prob takes the predictions first.")
        source = as_source(y, p, event=event)
    if logit is None:
        return source, None
    return source, given if source.rows.positions is None else given[source.rows.positions]


def _logistic_indexes(
    log_odds: np.ndarray, codes: np.ndarray, impossible: bool
) -> tuple[dict[str, float], float, float]:
    """The indexes from Dxy to Q, and the intercept and slope of the logistic calibration."""
    n = len(codes)
    # Constant predictions can be recalibrated by an intercept alone, and discriminate nothing.
    varies = bool(n) and log_odds[0] != log_odds[-1]
    if n < 2 + varies or not np.ptp(codes):
        raise DataError(
            "val_prob needs 3 or more rows, with both outcomes, whose predictions are not 0 or 1."
        )
    problems = LogisticProblems(np.array([[np.ones(n), log_odds]]), codes[None], 2)
    null, as_given = null_deviance(problems.totals[0]), binary_deviance(log_odds, codes)
    line = (problems if varies else problems.without_slopes()).solve()
    if line.endings[0] != Ending.CONVERGED:
        raise FitError(
            "The logistic calibration did not converge: the predictions barely vary, or are extreme."
        )
    ratio, df = (null - as_given, 2) if varies else (0.0, 1)
    excess = np.inf if impossible else as_given - line.deviance[0]
    dxy = count_pairs(log_odds[None], codes[None], np.ones((1, n)), 2).somers_d[0]
    indexes = {
        "Dxy": dxy,
        "C (ROC)": (1 + dxy) / 2,
        "R2": float(nagelkerke(np.array(ratio), null, np.array(n))),
        "D": (ratio - 1) / n,
        "D:Chi-sq": ratio,
        "D:p": ratio_p_value(ratio, 1),
        "U": (excess - df) / n,
        "U:Chi-sq": excess,
        "U:p": ratio_p_value(excess, df),
        "Q": (ratio - 1 - excess + df) / n,
    }
    return indexes, line.estimates[0, 0], line.estimates[0, 1] if varies else 0.0
