"""The fitted probabilities of polr and vglm, with confidence bands."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit, logit

from pycal.models.categorical import CategoricalFit
from pycal.numerics.tails import critical_value
from pycal.plots import style
from pycal.plots.sweep import Sweep
from pycal.protocol.fit import check_level


def plot_probabilities(
    fit: CategoricalFit, x: str | None, at: Mapping[str, Any], level: float, ax: Axes | None
) -> Axes:
    """Draw what ``CategoricalFit.plot`` describes."""
    check_level(level)
    sweep = Sweep.of(fit.design, x, at)
    grid = fit.design.spec.build(sweep.frame(), offset=sweep.offset)
    fitted = fit.probabilities(grid)
    with np.errstate(all="ignore"):
        # Limits are symmetric on the logit scale, which keeps them between 0 and 1.
        reach = critical_value(level) * fit.probability_errors(grid) / (fitted * (1 - fitted))
        bands = np.stack([fitted, expit(logit(fitted) - reach), expit(logit(fitted) + reach)], axis=1)
    title = f"Fitted probabilities with {100 * level:g}% confidence limits"
    ax = style.axes(ax, xlabel=sweep.x, ylabel="Probability", title=title)
    for position, (name, band) in enumerate(zip(fit.levels, bands, strict=True)):
        sweep.draw(ax, band, position, len(bands), name)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small", frameon=False)
    return ax
