"""rms's ``lrm``: from a formula and data to an :class:`LrmFit`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from pycal.checks import number, public, warn, whole_number
from pycal.errors import FitError
from pycal.models.rms.base import refuse_aliased_columns, require_kept
from pycal.models.rms.newton import Control
from pycal.models.rms.ordinal import OrdinalFit, intercept_names, read_outcomes
from pycal.models.rms.printout import summarise_lrm
from pycal.models.rms.problem import LrmProblem, LrmSolution
from pycal.models.rms.statistics import fit_statistics
from pycal.models.rms.terms import build_rms_design, read_penalty
from pycal.numerics.families import make_family
from pycal.parallel.memory import require_memory
from pycal.protocol.kind import Call, Kind
from pycal.protocol.results import Summary

_SQUARE_MATRICES_HELD = 8


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LrmFit(OrdinalFit):
    """A logistic or proportional odds model, whose intercepts are the log odds of Y >= each later level."""

    kind: ClassVar = Kind("lrm")

    solution: LrmSolution

    @property
    def scale_pred(self) -> tuple[str, ...]:
        return "log odds", "Odds Ratio"

    def summary(self) -> Summary:
        """What rms prints for the fit. rms's ``summary`` is :func:`pycal.effects`."""
        return summarise_lrm(self)

    def _statistics(self) -> pd.Series:
        return fit_statistics(self.solution)

    def _other_link(self) -> str:
        return ""


@public
def lrm(
    formula: str,
    data: Any,
    *,
    subset: Any = None,
    weights: Any = None,
    normwt: bool = False,
    offset: Any = None,
    penalty: float | Mapping[str, float] = 0,
    penalty_matrix: Any = None,
    na_action: str = "omit",
    maxit: int = 50,
    eps: float = 5e-4,
    reltol: float = 1e-10,
    x: bool = True,
    y: bool = True,
) -> LrmFit:
    """rms's ``lrm``: logistic regression, or proportional odds for a response with more than two values.

    ``penalty`` is a number, or one for each of ``simple``, ``nonlinear``, ``interaction`` and
    ``nonlinear_interaction``. The fit stops once the deviance falls by less than ``eps``. As in rms,
    ``reltol`` does not bear on Newton's method. A fit always keeps its data, as R's does with ``x`` and ``y``
    set. Where R returns a failed fit, this raises :class:`~pycal.errors.FitError`.

    >>> import pycal
    >>> round(float(pycal.lrm("y ~ x", pycal.datasets.load("challenger")).stats["Dxy"]), 4)
    0.5625
    """
    call = Call.of(lrm, locals())
    require_kept("lrm", x, y)
    number(reltol, "reltol", least=0)
    control = Control(whole_number(maxit, "maxit", least=2), number(eps, "eps", above=0))
    design, terms = build_rms_design(call, formula, data)
    codes, levels, row_weights = read_outcomes("lrm", design, normwt)
    names = (*intercept_names(levels), *(label for term in terms for label in term.labels))
    require_memory(
        8 * _SQUARE_MATRICES_HELD * len(names) ** 2,
        f"A model with {len(names):,} parameters",
        "For a response with many distinct values, use orm.",
    )
    factors, matrix = read_penalty(design, terms, penalty, penalty_matrix)
    problem = LrmProblem(
        matrix=design.matrix,
        y=codes,
        weights=row_weights,
        offset=design.offset,
        family=make_family("binomial") if len(levels) == 2 else None,
        from_factor=design.response is not None and design.response.kind == "factor",
        levels=len(levels),
        penalty=matrix,
        control=control,
    )
    try:
        solution = problem.solve()
    except FitError:
        refuse_aliased_columns("lrm", problem, names)
        raise
    for note in solution.warnings:
        warn(note)
    known: dict[str, Any] = {"design": design, "solution": solution, "call": call, "parameter_names": names}
    return LrmFit(**known, levels=levels, terms=terms, penalty=factors)
