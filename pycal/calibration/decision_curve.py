"""Decision curves (Vickers and Elkin, 2006)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.trials import binary_trials
from pycal.checks import number, public
from pycal.errors import DataError
from pycal.formula.vectors import as_numbers
from pycal.text import Printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecisionCurve(Printable):
    """``table`` has the ``net_benefit`` at each ``threshold``, beside ``treat_all`` and ``treat_none``.

    Its ``true_positives``, ``false_positives`` and ``interventions_avoided`` are shares of all rows.
    """

    table: pd.DataFrame
    prevalence: float

    def plot(self, ax: "Axes | None" = None, *, label: str = "Model") -> "Axes":
        """Net benefit against the threshold. Axes that hold a curve gain another."""
        from pycal.plots.performance import plot_decision_curve

        return plot_decision_curve(ax, self.table, label)

    def __str__(self) -> str:
        shown = self.table[["threshold", "net_benefit", "treat_all", "interventions_avoided"]].round(4)
        return f"Net benefit at a prevalence of {self.prevalence:.4g}\n\n" + shown.to_string(
            index=False, max_rows=20
        )


@public
def decision_curve(
    model: Any,
    *data: Any,
    thresholds: Any = None,
    harm: float = 0.0,
    weights: Any = None,
    event: object = None,
) -> DecisionCurve:
    """The net benefit of treating the rows whose predicted risk is at least each threshold.

    Takes what :func:`performance` takes. ``thresholds`` default to 0.01, 0.02, ..., 0.99. ``harm`` is the
    cost of using the model, in true positives per row.

    >>> import pycal
    >>> curve = pycal.decision_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], thresholds=[0.2])
    >>> curve.table["net_benefit"].item()
    0.4375
    """
    y, p, _ = binary_trials(as_source(model, *data, event=event), "decision_curve", weights)
    cuts = np.arange(1, 100) / 100 if thresholds is None else as_numbers(np.ravel(thresholds), "thresholds")
    if not cuts.size or cuts.min() < 0 or cuts.max() >= 1:
        raise DataError(f"thresholds must be probabilities from 0 to under 1; found {thresholds!r}.")
    false, true = (
        (side.size - np.searchsorted(np.sort(side), cuts)) / len(y) for side in (p[y == 0], p[y == 1])
    )
    odds, prevalence = cuts / (1 - cuts), float(y.mean())
    benefit = true - false * odds - number(harm, "harm", least=0)
    everyone = prevalence - (1 - prevalence) * odds
    columns = {
        "threshold": cuts,
        "net_benefit": benefit,
        "treat_all": everyone,
        "treat_none": 0.0,
        "true_positives": true,
        "false_positives": false,
        "interventions_avoided": (benefit - everyone) / np.where(odds > 0, odds, np.nan),
    }
    return DecisionCurve(table=pd.DataFrame(columns), prevalence=prevalence)
