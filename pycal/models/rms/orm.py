"""rms's ``orm``: cumulative probability models for a response with any number of distinct values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycal.checks import choice, number, public, warn, whole_number
from pycal.errors import FitError
from pycal.formula.design import Design
from pycal.models.rms.base import refuse_aliased_columns, require_kept
from pycal.models.rms.newton import Control
from pycal.models.rms.ordinal import OrdinalFit, intercept_names, read_outcomes
from pycal.models.rms.printout import summarise_orm
from pycal.models.rms.sparse import MIRRORS, OrmProblem, OrmSolution
from pycal.models.rms.statistics import orm_statistics
from pycal.models.rms.terms import build_rms_design, read_penalty
from pycal.numerics.latent import Distribution
from pycal.protocol.kind import Call, Kind
from pycal.protocol.results import Summary, table

_SCALES = {"logistic": ("log odds", "Odds Ratio"), "loglog": ("log hazard", "Hazard Ratio")}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class OrmFit(OrdinalFit):
    """The result of ``orm``. Its linear predictor has the intercept nearest to the median response."""

    kind: ClassVar = Kind("orm")

    solution: OrmSolution
    median: float

    @property
    def family(self) -> str:
        """The distribution whose function turns a linear predictor into P(Y >= level)."""
        return self.solution.problem.link

    @property
    def intercept_ref(self) -> int:
        return self.solution.reference + 1

    @property
    def scale_pred(self) -> tuple[str, ...]:
        return _SCALES.get(self.family, ("X * Beta",))

    @property
    def vcov(self) -> pd.DataFrame:
        """R's ``vcov``: of the middle intercept and the slopes. ``std_errors`` has every intercept's."""
        positions = np.r_[self.solution.reference, self.non_slopes : len(self.estimates)]
        names = [self.parameter_names[position] for position in positions]
        return table(self.solution.covariance_of(positions), names, names)

    def summary(self) -> Summary:
        """What rms prints for the fit. rms's ``summary`` is :func:`pycal.effects`."""
        return summarise_orm(self)

    @property
    def _distribution(self) -> Distribution:
        return self.solution.distribution

    def _statistics(self) -> pd.Series:
        return orm_statistics(self.solution, self.median)

    def _other_link(self) -> str:
        return "" if self.family == "logistic" else self.family


@public
def orm(
    formula: str,
    data: Any,
    *,
    family: str = "logistic",
    subset: Any = None,
    weights: Any = None,
    normwt: bool = False,
    offset: Any = None,
    penalty: float | Mapping[str, float] = 0,
    penalty_matrix: Any = None,
    na_action: str = "omit",
    maxit: int = 30,
    eps: float = 5e-4,
    x: bool = True,
    y: bool = True,
) -> OrmFit:
    """rms's ``orm``: P(Y >= y) = F(intercept[y] + x'slopes), with an intercept for each later value of Y.

    ``family`` is "logistic", "probit", "loglog", "cloglog" or "cauchit". The other arguments are those of
    :func:`pycal.lrm`. Time and memory are linear in the number of distinct responses.

    >>> import pycal
    >>> pycal.orm("Volume ~ Girth", pycal.datasets.load("trees")).non_slopes
    29
    """
    call = Call.of(orm, locals())
    require_kept("orm", x, y)
    link = choice(family, "family", MIRRORS)
    control = Control(whole_number(maxit, "maxit", least=2), number(eps, "eps", above=0))
    design, terms = build_rms_design(call, formula, data)
    codes, levels, row_weights = read_outcomes("orm", design, normwt)
    names = (*intercept_names(levels), *(label for term in terms for label in term.labels))
    factors, matrix = read_penalty(design, terms, penalty, penalty_matrix)
    median, reference = median_and_reference(response_values(design, codes), codes)
    problem = OrmProblem(
        matrix=design.matrix,
        y=codes,
        weights=row_weights,
        offset=design.offset,
        levels=len(levels),
        link=link,
        reference=reference,
        penalty=matrix,
        control=control,
    )
    try:
        solution = problem.solve()
    except FitError:
        refuse_aliased_columns("orm", problem, names)
        raise
    for note in solution.warnings:
        warn(note)
    known: dict[str, Any] = {"design": design, "solution": solution, "call": call, "parameter_names": names}
    return OrmFit(**known, levels=levels, terms=terms, penalty=factors, median=median)


def response_values(design: Design, codes: np.ndarray) -> np.ndarray:
    """The responses, with categories counted from 1."""
    assert design.response is not None
    return design.response.values if design.response.kind == "numeric" else codes + 1.0


def median_and_reference(values: np.ndarray, codes: np.ndarray) -> tuple[float, int]:
    """The median response, and the intercept of the level that is nearest to it."""
    median = float(np.median(values))
    # Halfway between two values, rounding to the response's last decimal decides.
    gaps = np.abs(np.rint(values * 1e7) - np.rint(median * 1e7))
    return median, max(int(codes[gaps == gaps.min()].min()) - 1, 0)
