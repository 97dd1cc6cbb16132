"""vglm's response, family and constraints, from its arguments and design."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pycal.checks import choice, warn
from pycal.errors import DataError
from pycal.formula.calls import read_call
from pycal.formula.design import Design, Response
from pycal.formula.parser import parse_formula
from pycal.formula.terms import formula_terms
from pycal.formula.vectors import as_factor
from pycal.models.vglm.families import (
    AdjacentCategories,
    Cumulative,
    Family,
    Multinomial,
    Sequential,
)

# What each ordinal family links, forward and reversed, where i and j are neighbouring levels.
_LINKED = {
    "acat": ("P[Y={j}]/P[Y={i}]", "P[Y={i}]/P[Y={j}]"),
    "cumulative": ("P[Y<={i}]", "P[Y>={j}]"),
    "cratio": ("P[Y>{i}|Y>={i}]", "P[Y<{j}|Y<={j}]"),
    "sratio": ("P[Y={i}|Y>={i}]", "P[Y={j}|Y<={j}]"),
}
# With whitespace = TRUE. VGAM spaces those of acat unevenly.
_SPACED = {
    "acat": ("P[Y= {j} ] / P[Y= {i} ]", "P[Y= {i} ] / P[Y = {j} ]"),
    "cumulative": ("P[Y <= {i}]", "P[Y >= {j}]"),
    "cratio": ("P[Y > {i}|Y >= {i}]", "P[Y < {j}|Y <= {j}]"),
    "sratio": ("P[Y = {i}|Y >= {i}]", "P[Y = {j}|Y <= {j}]"),
}
# The arguments of R's family functions in R's order, as far as pycal reads them, and then whitespace.
FAMILIES = {
    "multinomial": ("zero", "parallel", "nointercept", "refLevel", "whitespace"),
    **dict.fromkeys(("acat", "cratio", "sratio"), ("link", "parallel", "reverse", "zero", "whitespace")),
    "cumulative": ("link", "parallel", "reverse", "multiple.responses", "whitespace"),
    "propodds": ("reverse", "whitespace"),
}

Parallel = bool | str | Iterable[str]


@dataclass(frozen=True)
class Layout:
    """A family as the user chose it, and how its levels and linear predictors map to its own order."""

    name: str
    link: str
    reverse: bool
    reference: int  # multinomial's, counted from 0
    size: int  # the number of linear predictors
    whitespace: bool = False

    @property
    def family(self) -> Family:
        """The mathematics."""
        if self.name in ("cratio", "sratio"):
            return Sequential(self.size, self.link, stopping=self.name == "sratio")
        if self.name == "multinomial":
            return Multinomial(self.size, self.link, self.reference)
        return (AdjacentCategories if self.name == "acat" else Cumulative)(self.size, self.link)

    @property
    def level_order(self) -> np.ndarray:
        """The user's levels in the family's order."""
        levels = np.arange(self.size + 1)
        return np.append(np.delete(levels, self.reference), self.reference)[self.predictor_order]

    @property
    def predictor_order(self) -> slice:
        """Takes linear predictors from either order to the other."""
        return slice(None, None, -1 if self.reverse else 1)

    @property
    def predictor_names(self) -> list[str]:
        """VGAM's names for the linear predictors."""
        if self.name == "multinomial":
            over = " / " if self.whitespace else "/"
            return [
                f"log(mu[,{level + 1}]{over}mu[,{self.reference + 1}])" for level in self.level_order[:-1]
            ]
        linked = (_SPACED if self.whitespace else _LINKED)[self.name][self.reverse]
        return [f"{self.link}({linked.format(i=i, j=i + 1)})" for i in range(1, self.size + 1)]

    def by_level(self, values: np.ndarray) -> np.ndarray:
        """A copy of rows that are in the family's order of levels, in the user's."""
        return values[np.argsort(self.level_order)]


@dataclass(frozen=True)
class Counts:
    """A response as one level code per row, or as a table with a column for each level."""

    levels: tuple[str, ...]
    values: np.ndarray
    dropped: tuple[str, ...] = ()

    @classmethod
    def of(cls, response: Response, design: Design) -> "Counts":
        """Read a factor, any other vector as a factor, or a matrix of counts."""
        if response.kind == "matrix":
            counts = cls._of_matrix(response, design)
        elif response.kind == "factor":
            counts = cls(response.levels, response.values)
        else:
            factor = as_factor(
                response.values != 0 if response.kind == "logical" else response.values, response.name
            )
            counts = cls(factor.levels, factor.codes)
        if len(counts.levels) < 2:
            raise DataError(f"The response {response.name!r} must have two or more levels that occur.")
        return counts

    @classmethod
    def _of_matrix(cls, response: Response, design: Design) -> "Counts":
        table = response.values.T
        for bad, fault in (
            (
                ((table < 0) | (table != np.rint(table))).any(axis=0),
                "must hold counts, whole and not negative",
            ),
            (table.sum(axis=0) == 0, "must have a count above zero in every row"),
        ):
            if bad.any():
                row = bad.argmax()
                found = f"row {design.index[row]} has {table[:, row].tolist()}"
                raise DataError(f"The response {response.name!r} {fault}, but {found}.")
        names = np.array([name or str(place + 1) for place, name in enumerate(response.levels)])
        used = table.any(axis=1)
        return cls(tuple(names[used].tolist()), table[used].T, tuple(names[~used].tolist()))


def read_family(family: Any, **options: Any) -> tuple[str, dict[str, Any]]:
    """The family's name and the options that were given, whether in R's call of it or beside it."""
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(family, str) and not family.isalpha():
        family, own = read_call(family, FAMILIES, "family")
        for name, value in own.items():
            if (name := name.replace("refLevel", "ref_level")) in given:
                raise DataError(f"{name} is given twice: in family and as an argument.")
            given[name] = value
    family = choice(family, "family", FAMILIES)
    for name, value in given.items():
        if name in ("nointercept", "multiple.responses") and value:
            raise DataError(f"The option {name} of the {family} family is not offered.")
        if name.replace("ref_level", "refLevel") not in FAMILIES[family] and (name != "reverse" or value):
            raise DataError(f"The {family} family has no option {name}.")
    return family, given


def default_link(family: str) -> str:
    """VGAM's name for it."""
    return {"multinomial": "multilogitlink", "acat": "loglink"}.get(family, "logitlink")


def reference_position(ref_level: Any, levels: tuple[str, ...]) -> int:
    """The position of ``ref_level``: a level's name, or its number counted from 1 as in R."""
    if ref_level is None or ref_level == "(Last)":
        return len(levels) - 1
    if isinstance(ref_level, str) and ref_level in levels:
        return levels.index(ref_level)
    if isinstance(ref_level, int | float | np.number) and ref_level in range(1, len(levels) + 1):
        return int(ref_level) - 1
    raise DataError(
        f"ref_level must be a level of the response ({', '.join(map(repr, levels))}) "
        f"or a number from 1 to {len(levels)}, not {ref_level!r}."
    )


def parallel_columns(parallel: Parallel, design: Design, family: str) -> np.ndarray:
    """Whether each column has one coefficient for all the linear predictors."""
    assign = np.array(design.assign)
    if isinstance(parallel, bool | np.bool_):
        return parallel & ((assign > 0) | (family == "multinomial"))
    listed_are_parallel = True
    if isinstance(parallel, str) and "~" in parallel:
        left = parse_formula(parallel)[0]
        if left is not None and left.text not in ("TRUE", "FALSE", "T", "F"):
            raise DataError(f"The left side of parallel must be TRUE or FALSE, not {left.text!r}.")
        listed_are_parallel = left is None or left.text.startswith("T")
        terms = formula_terms(parallel[parallel.index("~") :])
        listed = [term.label for term in terms.terms] + ["(Intercept)"] * terms.has_intercept
    elif isinstance(parallel, Iterable):
        listed = [parallel] if isinstance(parallel, str) else list(parallel)
    else:
        raise DataError(f"parallel must be True, False, a list of terms or a formula, not {parallel!r}.")
    known = ["(Intercept)", *design.term_labels]
    for label in listed:
        if label not in known:
            # R lets nested models share one rule, so this is no error.
            warn(f"parallel names {label!r}, which is no term of the model ({', '.join(known)}).")
    return np.isin(known, listed)[assign] == listed_are_parallel
