"""The table that ``anova`` and ``drop1`` return, and the rules that they share across models."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pycal.errors import DataError
from pycal.formula.design import DesignSpec
from pycal.formula.terms import formula_terms
from pycal.protocol.fit import labels
from pycal.text import format_anova

_DOT = re.compile(r"(?<![\w.`])\.(?![\w.`])")


class AnovaTable(pd.DataFrame):
    """A data frame that prints as R's analysis tables do, under its ``heading``."""

    _metadata: ClassVar[list[str]] = ["heading"]
    heading: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return format_anova(self, self.heading)


def anova_table(columns: Mapping[str, ArrayLike], rows: Iterable[str], heading: Iterable[str]) -> AnovaTable:
    """A table of numeric columns."""
    values = np.array(list(columns.values()), dtype=float).T
    table = AnovaTable(values, index=labels(rows), columns=labels(columns), copy=False)
    table.heading = tuple(heading)
    return table


def falls(values: ArrayLike) -> np.ndarray:
    """How far each value lies below the one before it; NaN for the first."""
    values = np.asarray(values, dtype=float)
    return np.concatenate([[np.nan], values[:-1] - values[1:]])


def model_list(formulas: Sequence[str]) -> str:
    """The lines ``Model 1: y ~ x`` that head a comparison."""
    width = len(str(len(formulas)))
    return "\n".join(f"Model {number:>{width}}: {formula}" for number, formula in enumerate(formulas, 1))


def terms_to_drop(spec: DesignSpec, scope: str | Iterable[str] | None) -> list[int]:
    """The terms that ``drop1`` tries, numbered from 1: those of ``scope``, or all that no other contains.

    ``scope`` is a term label, several of them, or a formula such as ``"~ a + b"`` or ``"~ ."``.
    """
    if scope is None:
        return list(spec.droppable())
    known = list(spec.term_labels)
    wanted = [scope] if isinstance(scope, str) else list(scope)
    if isinstance(scope, str) and "~" in scope:
        model = f"({' + '.join(known) or '1'})"
        terms = formula_terms("~" + _DOT.sub(lambda _: model, scope.split("~", 1)[1])).terms
        spelling = {frozenset(term.variables): term.label for term in spec.terms}
        wanted = [spelling.get(frozenset(term.variables), term.label) for term in terms]
    for label in wanted:
        if label not in known:
            raise DataError(f"scope names {label!r}, which is no term of the model ({', '.join(known)}).")
    return [known.index(label) + 1 for label in wanted]
