"""R's ``update``: the same call with another formula, other data or other options."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from pycal.errors import DataError, FormulaError
from pycal.formula.data import Table
from pycal.formula.parser import parse_formula
from pycal.formula.syntax import Chain, Node, Unary
from pycal.formula.terms import Terms, formula_terms
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.kind import Call

SomeFit = TypeVar("SomeFit", bound=Fit)

# A dot on its own. Quoted text and names are matched too, so that their dots are passed over.
_DOT = re.compile(r"""`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.])\.(?![\w.])""")


def update(fit: SomeFit, formula: str | None = None, data: Any = None, **options: Any) -> SomeFit:
    """R's ``update``: fit again, with changes. An option that is set to None goes back to its default.

    A dot in ``formula`` stands for that side of the fit's own. Without ``data``, the data is what the fit was
    given, as it was then.

    >>> import pycal
    >>> fit = pycal.lm("mpg ~ wt * hp", pycal.datasets.load("mtcars"))
    >>> pycal.update(fit, "log(.) ~ . - wt:hp + qsec").formula
    'log(mpg) ~ wt + hp + qsec'
    """
    call = call_of(fit, "update")
    formula = fit.formula if formula is None else updated(fit.formula, formula).formula
    given = {**call_for(call, formula).options, **options}
    kept = {name: value for name, value in given.items() if value is not None or name not in call.options}
    return call.function(formula, fit.design.data if data is None else data, **kept)


def call_of(fit: Fit, caller: str) -> Call:
    """The call that made a fit."""
    require_fit(fit, caller)
    if fit.call is None:
        raise DataError(
            f"{caller} needs the fit's data, which does not hold the response that was given to refit. "
            "Put that response in the data, and fit it by its name."
        )
    return fit.call


def call_for(call: Call, formula: str) -> Call:
    """Without the contrasts of factors that a formula does not have."""
    if not (contrasts := call.options.get("contrasts")):
        return call
    terms = formula_terms(formula)
    known = {terms.variables[position].text.strip("`") for position in terms.used}
    kept = {name: value for name, value in contrasts.items() if name in known}
    return call._replace(options={**call.options, "contrasts": kept})


def updated(old: str, new: str | Fit) -> Terms:
    """R's ``update.formula``: the dots are filled in, and the terms are written out in order."""
    new = new.formula if isinstance(new, Fit) else new
    if not isinstance(new, str) or "~" not in new:
        found = repr(new) if isinstance(new, str) else f"a {type(new).__name__}"
        raise FormulaError(f"Expected a formula as text, such as '. ~ . + x'; found {found}.")
    (old_left, old_right), (left, right) = parse_formula(old), parse_formula(new)
    assert old_left is not None
    response = old_left.text if left is None or left.text == "." else _filled(left, _operand(old_left))
    terms = formula_terms(f"{response} ~ {_filled(right, f'({old_right.text})')}")
    pieces = [written(terms, term.positions) for term in terms.terms]
    pieces += [terms.variables[position].text for position in terms.offsets]
    return formula_terms(f"{response} ~ {' + '.join(pieces) or '1'}{'' if terms.has_intercept else ' - 1'}")


def written(terms: Terms, positions: Iterable[int]) -> str:
    """The term of these variables, as it may stand in a formula."""
    return ":".join(_operand(terms.variables[position]) for position in positions)


def _operand(node: Node) -> str:
    return f"({node.text})" if isinstance(node, Chain | Unary) else node.text


def _filled(side: Node, dot: str) -> str:
    return _DOT.sub(lambda found: dot if found[0] == "." else found[0], side.text)


def on_rows_of(fit: SomeFit, rows: np.ndarray | None, formula: str | None = None) -> SomeFit:
    """An update that keeps to these positions in the data, or to all for None."""
    if rows is None:
        return update(fit, formula)
    chosen = np.zeros(len(Table(fit.design.data).whole_index()), dtype=bool)
    chosen[rows] = True
    return update(fit, formula, subset=chosen)
