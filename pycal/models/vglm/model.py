"""Multinomial and ordinal regression, as ``VGAM::vglm`` with its categorical families."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pycal.checks import choice, flag, number, public, warn, whole_number
from pycal.errors import DataError
from pycal.formula.design import Design, Response
from pycal.formula.values import require_order
from pycal.formula.vectors import as_numbers
from pycal.models.vglm.constraints import Constraints, intercept_only, read_constraints
from pycal.models.vglm.fisher_scoring import Control, RankError
from pycal.models.vglm.fit import VglmFit
from pycal.models.vglm.links import VGAM_LINKS
from pycal.models.vglm.problem import VglmProblem
from pycal.models.vglm.setup import (
    Counts,
    Layout,
    Parallel,
    default_link,
    parallel_columns,
    read_family,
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
    zero: Any = None,
    whitespace: bool | None = None,
    constraints: Mapping[str, Any] | None = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    offset: Any = None,
    contrasts: Any = None,
    etastart: Any = None,
    mustart: Any = None,
    coefstart: Any = None,
    criterion: str | None = None,
    crit: str | None = None,
    epsilon: float = 1e-7,
    maxit: int | None = None,
) -> VglmFit:
    """R's ``VGAM::vglm``, for a response that is a factor or ``cbind`` of counts.

    ``family`` is "multinomial", "acat", "cumulative", "cratio", "sratio" or "propodds", or R's call of one,
    such as ``"cumulative(parallel = TRUE)"``. Its arguments may also be given beside it, from ``link`` to
    ``whitespace``. ``parallel`` is True, False, a list of the terms that share one coefficient, or one of R's
    formulas such as ``"FALSE ~ x"``. ``ref_level`` is a level's name, or its number from 1. ``constraints``
    maps each term to its matrix. An offset may have a column for each linear predictor.

    >>> import pycal
    >>> foods = "cbind(Bird, Invertebrate, Reptile, Other, Fish) ~ Lake + Size + Gender"
    >>> fit = pycal.vglm(foods, pycal.datasets.load("alligator"), family="multinomial")
    >>> round(fit.deviance, 4), round(float(fit.coefficients["Lakegeorge:2"]), 4)
    (50.2637, 1.7805)
    """
    call = Call.of(vglm, locals())
    family, options = read_family(
        family,
        link=link,
        parallel=parallel,
        reverse=reverse,
        ref_level=ref_level,
        zero=zero,
        whitespace=whitespace,
    )
    reverse = flag(options.get("reverse", family == "propodds"), "reverse")
    if family == "propodds":
        family, options["parallel"] = "cumulative", True
    if crit is not None and criterion is not None:
        raise DataError("crit is short for criterion. Give one of them.")
    control = _control(family, epsilon, maxit, crit or criterion or "deviance")
    design = call.design(formula, data, wide=True, extras={"etastart": etastart, "mustart": mustart})
    if not design.has_intercept and (family != "multinomial" or not design.column_names):
        raise DataError(f"This {family} model needs an intercept. Remove the 0 or -1 from the formula.")
    assert design.response is not None
    counts = Counts.of(design.response, design)
    if family != "multinomial":
        require_order(design.response.name, counts.levels, design.response.text)
    layout = Layout(
        family,
        _link_name(family, options.get("link")),
        reverse,
        reference_position(options.get("ref_level"), counts.levels),
        len(counts.levels) - 1,
        flag(options.get("whitespace", False), "whitespace"),
    )
    shared = parallel_columns(options.get("parallel", False), design, family)
    _check_size(design, layout)
    rules = _constraints(constraints, options.get("zero"), shared, design, layout.size)
    arrays: dict[str, Any] = {"matrix": design.matrix, "y": counts.values, "weights": design.weights}
    arrays |= _starts_and_offset(design, layout, coefstart, sum(rules.widths))
    try:
        solution = VglmProblem(**arrays, layout=layout, constraints=rules, control=control).solve()
    except RankError:
        _refuse_aliased_columns(design)
        raise
    for message in (*_response_warnings(design.response, counts, family), *solution.warnings):
        warn(message)
    names = rules.names(design)
    return VglmFit(design=design, solution=solution, call=call, parameter_names=names, levels=counts.levels)


def _check_size(design: Design, layout: Layout) -> None:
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


def _constraints(given: Any, zero: Any, shared: np.ndarray, design: Design, size: int) -> Constraints:
    if given is not None and shared.any():
        raise DataError(
            "Give parallel or constraints, not both. A parallel term's matrix is a column of ones."
        )
    rules = Constraints.of(shared, size) if given is None else read_constraints(given, design, size)
    rules = rules if zero is None else intercept_only(rules, zero, design, size)
    if design.nobs * size < (parameters := sum(rules.widths)):
        raise DataError(f"There are {parameters} parameters but only {design.nobs * size} observations.")
    return rules


def _starts_and_offset(design: Design, layout: Layout, coefstart: Any, parameters: int) -> dict[str, Any]:
    arrays = {"offset": design.offset, **design.extras}
    for name, values in arrays.items():
        width, each = (layout.size + 1, "level") if name == "mustart" else (layout.size, "linear predictor")
        if (
            values is not None
            and (values.ndim > 1 or name != "offset")
            and values.size != width * design.nobs
        ):
            raise DataError(
                f"{name} needs {width} columns, one for each {each}; found {values.size // design.nobs}."
            )
    if coefstart is not None:
        arrays["coefstart"] = start = as_numbers(coefstart, "coefstart").copy()
        if len(start) != parameters:
            raise DataError(
                f"coefstart has {len(start)} values, but the model has {parameters} coefficients."
            )
    return arrays


def _control(family: str, epsilon: float, maxit: int | None, criterion: str) -> Control:
    # These families have a deviance, which VGAM then takes in place of the log-likelihood.
    by_coefficients = (
        choice(criterion, "criterion", ("deviance", "loglikelihood", "coefficients")) == "coefficients"
    )
    if maxit is None:
        maxit = 30 if family != "multinomial" else 21 if by_coefficients else 31
    return Control(
        number(epsilon, "epsilon", above=0), whole_number(maxit, "maxit", least=1), by_coefficients
    )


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
