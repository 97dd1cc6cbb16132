"""rms's ``fastbw``: backward selection of whole terms, without a refit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import public
from pycal.inference.hypotheses import require_full_rank
from pycal.models.rms.present.model import RmsModel
from pycal.models.rms.stepdown import Stepdown, conditioned
from pycal.numerics.tails import chi_squared_p, two_sided_p
from pycal.protocol.fit import Fit
from pycal.protocol.results import labels, table
from pycal.text import Printable, format_matrix, format_numbers, layout_matrix, round_to
from pycal.text.layout import CONSOLE_WIDTH

_COLUMNS = ("Chi-Sq", "d.f.", "P", "Residual", "d.f.", "P", "AIC", "R2")
_DECIMALS = (2, 0, 4, 2, 0, 4, 2, 3)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BackwardSelection(Printable):
    """``table`` has a row for each deleted term: its own test, then that of all the terms deleted so far.

    ``coefficients`` and ``vcov`` approximate those of the model with the terms ``names_kept``.
    """

    table: pd.DataFrame
    names_kept: tuple[str, ...]
    coefficients: pd.Series
    vcov: pd.DataFrame
    force: tuple[str, ...]  # the labels of the slopes that could not go

    @property
    def names_deleted(self) -> tuple[str, ...]:
        """In the order in which they went."""
        return tuple(self.table.index)

    def __str__(self) -> str:
        parts = ["No Factors Deleted"]
        if len(self.table):
            cells = [
                format_numbers([round_to(value, decimals) for value in column])
                for column, decimals in zip(self.table.to_numpy().T, _DECIMALS, strict=False)
            ]
            names, errors = list(self.table.index), np.sqrt(np.diagonal(self.vcov))
            z = self.coefficients.to_numpy() / errors
            estimates = {"Coef": self.coefficients, "S.E.": errors, "Wald Z": z, "P": two_sided_p(z)}
            parts = [f"Parameters forced into all models:\n {', '.join(self.force)} "] if self.force else []
            parts += [
                layout_matrix([""] * len(names), ["Deleted", *self.table], [names, *cells], right=False),
                "Approximate Estimates after Deleting Factors",
                format_matrix(pd.DataFrame(estimates), 4),
            ]
        return "\n\n".join([*parts, "Factors in Final Model", _listed(self.names_kept) or "None"])


def _listed(names: Sequence[str]) -> str:
    """R's ``print`` of text without quotation marks."""
    width, margin = max(map(len, names), default=0), len(str(len(names))) + 2
    per_line = max(1, (CONSOLE_WIDTH - margin) // (width + 1))
    return "\n".join(
        " ".join(
            [f"[{start + 1}]".rjust(margin), *(name.ljust(width) for name in names[start : start + per_line])]
        )
        for start in range(0, len(names), per_line)
    )


@public
def fastbw(
    fit: Fit,
    rule: str = "aic",
    type: str = "residual",
    sls: float = 0.05,
    aics: float = 0,
    *,
    k_aic: float = 2,
    force: str | Sequence[str] | None = None,
) -> BackwardSelection:
    """rms's ``fastbw``: delete the least useful term while the ``rule`` allows.

    By ``rule="aic"`` a term goes while its chi-square less ``k_aic`` times its degrees of freedom is at most
    ``aics``, and by "p" while its p-value exceeds ``sls``. ``type="residual"`` judges all the deleted terms
    together, and "individual" each alone. ``force`` names terms that must stay, where rms numbers columns.

    >>> import pycal
    >>> pycal.fastbw(pycal.lrm("type ~ glu + bp + bmi", pycal.datasets.load("pima_tr2"))).names_kept
    ('glu', 'bmi')
    """
    model = RmsModel.of(fit, "fastbw")
    stepdown = Stepdown.of(model.terms, rule, type, sls, aics, force, k_aic)
    estimates, covariance = fit.estimates, fit.solution.covariance
    require_full_rank(fit.solution, fit.solution.covariance_of(model.slopes))
    gone = stepdown.deletions(estimates[model.slopes], fit.solution.covariance_of(model.slopes))
    is_linear, stays = fit.kind.name in ("ols", "lm"), np.ones(len(estimates), dtype=bool)
    rows = np.empty((len(gone), 7 + is_linear))
    for row, (term, chisq, df, residual, residual_df) in zip(rows, gone, strict=True):
        positions = model.slopes[model.terms[term].slopes]
        estimates, covariance = conditioned(estimates, covariance, positions)
        stays[positions] = False
        row[:3], row[6] = (chisq, df, chi_squared_p(chisq, df)), residual - stepdown.k * residual_df
        row[3:6] = residual, residual_df, chi_squared_p(residual, residual_df)
        row[7:] = _r_squared(fit, estimates * stays) if is_linear else 0
    names, deleted = np.array(fit.parameter_names, dtype=object), [each.term for each in gone]
    forced = [at for term in sorted(stepdown.forced) for at in model.slopes[model.terms[term].slopes]]
    return BackwardSelection(
        table=table(rows, [stepdown.names[term] for term in deleted], _COLUMNS[: rows.shape[1]]),
        names_kept=tuple(name for term, name in enumerate(stepdown.names) if term not in deleted),
        coefficients=pd.Series(estimates[stays], index=labels(names[stays])),
        vcov=table(covariance[np.ix_(stays, stays)], names[stays], names[stays]),
        force=tuple(names[forced]),
    )


def _r_squared(fit: Any, estimates: np.ndarray) -> float:
    """With any penalty among what is left unexplained, as in rms."""
    problem, penalty = fit.solution.problem, getattr(fit, "penalty_matrix", None)
    weights, residuals = problem.prior_weights, problem.y - fit.solution.link(problem, estimates)
    left = weights @ residuals**2 + (0 if penalty is None else estimates[1:] @ penalty @ estimates[1:])
    return 1 - left / (weights @ (problem.y - np.average(problem.y, weights=weights)) ** 2)
