"""Multinomial and ordinal regression, as ``VGAM::vglm`` with its categorical families."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pycal.checks import choice, flag, number, public, warn, whole_number
from pycal.errors import DataError
from pycal.formula.design import Design, Response
from pycal.formula.values import require_order
from pycal.models.vglm.fisher_scoring import Control, RankError
from pycal.models.vglm.fit import VglmFit
from pycal.models.vglm.links import VGAM_LINKS
from pycal.models.vglm.problem import VglmProblem
from pycal.models.vglm.setup import (
    FAMILY_NAMES,
    Counts,
    Layout,
    Parallel,
    coefficient_names,
    default_link,
    parallel_columns,
    reference_position,
)
from pycal.numerics.least_squares import independent_columns
from pycal.numerics.links import Link
from pycal.parallel.memory import require_memory
from pycal.protocol.kind import Call


@public
def vglm(
    formula: str,
    data: Any,
    family: str,
    *,
    link: str | Link | None = None,
    parallel: Parallel | None = None,
    reverse: bool | None = None,
    ref_level: int | str | None = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    offset: Any = None,
    contrasts: Any = None,
    epsilon: float = 1e-7,
    maxit: int | None = None,
) -> VglmFit:
    """R's ``VGAM::vglm``, for a response that is a factor or ``cbind`` of counts.

    ``family`` is "multinomial", "acat", "cumulative", "cratio", "sratio" or "propodds". ``link``,
    ``parallel``, ``reverse`` and ``ref_level`` are the arguments of R's family functions, with their
    defaults. ``parallel`` is True, False, a list of the terms that share one coefficient, or one of R's
    formulas such as ``"FALSE ~ x"``. ``ref_level`` is a level's name, or its number from 1.

    >>> import pycal
    >>> foods = "cbind(Bird, Invertebrate, Reptile, Other, Fish) ~ Lake + Size + Gender"
    >>> fit = pycal.vglm(foods, pycal.datasets.load("alligator"), family="multinomial")
    >>> round(fit.deviance, 4), round(float(fit.coefficients["Lakegeorge:2"]), 4)
    (50.2637, 1.7805)
    """
    call = Call.of(vglm, locals())
    family = choice(family, "family", FAMILY_NAMES)
    reverse = family == "propodds" if reverse is None else flag(reverse, "reverse")
    _refuse_foreign_options(
        family, link=link, parallel=parallel, reverse=reverse or None, ref_level=ref_level
    )
    if family == "propodds":
        family, parallel = "cumulative", True
    control = _control(family, epsilon, maxit)
    design = call.design(formula, data)
    if not design.has_intercept and (family != "multinomial" or not design.column_names):
        raise DataError(f"This {family} model needs an intercept. Remove the 0 or -1 from the formula.")
    assert design.response is not None
    counts = Counts.of(design.response, design)
    if family != "multinomial":
        require_order(design.response.name, counts.levels, design.response.text)
    reference = reference_position(ref_level, counts.levels)
    layout = Layout(family, _link_name(family, link), reverse, reference, len(counts.levels) - 1)
    shared = parallel_columns(False if parallel is None else parallel, design, family)
    _check_size(design, layout, int(np.where(shared, 1, layout.size).sum()))
    arrays: dict[str, Any] = {"matrix": design.matrix, "y": counts.values, "weights": design.weights}
    try:
        solution = VglmProblem(
            **arrays, offset=design.offset, layout=layout, parallel=shared, control=control
        ).solve()
    except RankError:
        _refuse_aliased_columns(design)
        raise
    for message in (*_response_warnings(design.response, counts, family), *solution.warnings):
        warn(message)
    names = coefficient_names(design, shared, layout.size)
    return VglmFit(design=design, solution=solution, call=call, parameter_names=names, levels=counts.levels)


def _check_size(design: Design, layout: Layout, parameters: int) -> None:
    size, (rows, width), weights = layout.size, design.matrix.shape, design.weights
    require_memory(
        8 * (10 * rows * (size + 1) + 6 * (width * size) ** 2 + min(rows, 4096) * size * layout.family.bands),
        f"Fitting {size:,} linear predictors of {width:,} columns to {rows:,} rows",
        "Look for a response or a factor with very many levels.",
    )
    if weights is not None and not weights.all():
        raise DataError(
            f"weights must be above zero for vglm, but row {design.index[weights.argmin()]} has 0. "
            "Leave such rows out with subset."
        )
    if rows * size < parameters:
        raise DataError(f"There are {parameters} parameters but only {rows * size} observations.")


def _refuse_foreign_options(family: str, **options: Any) -> None:
    lacking = {"multinomial": ("link", "reverse"), "propodds": ("link", "parallel", "ref_level")}
    for name in lacking.get(family, ("ref_level",)):
        if options[name] is not None:
            raise DataError(f"The {family} family has no option {name}.")


def _control(family: str, epsilon: float, maxit: int | None) -> Control:
    if maxit is None:
        maxit = 31 if family == "multinomial" else 30
    return Control(number(epsilon, "epsilon", above=0), whole_number(maxit, "maxit", least=1))


def _link_name(family: str, link: str | Link | None) -> str:
    """VGAM's name for a link, which may also be given by glm's name."""
    if link is None:
        return default_link(family)
    name = link.name if isinstance(link, Link) else link
    return choice("loglink" if name == "log" else name, "link", VGAM_LINKS)


def _refuse_aliased_columns(design: Design) -> None:
    aliased = np.delete(np.array(design.column_names), independent_columns(design.matrix))
    if len(aliased):
        raise DataError(
            f"vglm only handles full-rank models, and these columns are aliased with earlier ones: "
            f"{', '.join(aliased)}. Remove them."
        ) from None


def _response_warnings(response: Response, counts: Counts, family: str) -> Iterator[str]:
    if counts.dropped:
        yield f"These columns of the response have no counts and are dropped: {', '.join(counts.dropped)}."
    if response.kind == "factor" and response.ordered and family == "multinomial":
        yield f"The response {response.name!r} is ordered, which the multinomial family does not use."
    if response.kind == "factor" and not response.ordered and family != "multinomial":
        yield (
            f"The response {response.name!r} is not ordered, so its levels are taken in this order: "
            f"{', '.join(counts.levels)}. Make it an ordered categorical to choose."
        )
