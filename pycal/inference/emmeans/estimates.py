"""A set of linear functions of a fit: marginal means, or contrasts among them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice, flag, hint, warn
from pycal.errors import DataError
from pycal.formula.polynomials import orthonormal_polynomials
from pycal.formula.vectors import as_numbers
from pycal.inference.delta import variances
from pycal.inference.emmeans.adjustments import METHODS, STEPWISE, adjusted_p, adjusted_reach, means_among
from pycal.inference.emmeans.printout import MeansTable, level_label
from pycal.inference.emmeans.scales import Scale
from pycal.parallel.memory import require_memory
from pycal.protocol.problem import Solution
from pycal.protocol.results import check_level
from pycal.text import Printable

_DEFAULT_ADJUSTMENTS = {
    "pairwise": "tukey",
    "revpairwise": "tukey",
    "trt.vs.ctrl": "dunnettx",
    "trt.vs.ctrl1": "dunnettx",
    "trt.vs.ctrlk": "dunnettx",
    "dunnett": "dunnettx",
    "eff": "fdr",
    "poly": "none",
}
_DEGREES = ("linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6")
_ESTIMABLE_TOLERANCE = 1e-4


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MarginalMeans(Printable):
    """The result of ``emmeans``, or contrasts of one. ``table`` is R's ``summary`` of it."""

    _solution: Solution
    _grid: pd.DataFrame  # what each row is; the columns of ``_by`` come last, and change slowest
    _by: tuple[str, ...]
    _values: np.ndarray
    _gradients: np.ndarray  # (rows, parameters)
    _outside: np.ndarray  # each row along the directions that the data cannot tell apart
    _df: float
    _scale: Scale | None
    _column: str
    _averaged: tuple[str, ...]
    _type: str
    _level: float
    _adjust: str = "none"
    _method: str = ""  # of the contrasts

    @property
    def table(self) -> pd.DataFrame:
        """Means with their intervals, or contrasts with their tests, under R's column labels."""
        return self.summary()

    def confint(self, level: float | None = None, *, adjust: str | None = None) -> pd.DataFrame:
        """R's ``confint``."""
        return self.summary(infer=(True, False), level=level, adjust=adjust)

    def test(self, *, adjust: str | None = None) -> pd.DataFrame:
        """R's ``test``: whether each estimate is zero on the scale of the link."""
        return self.summary(infer=(False, True), adjust=adjust)

    def pairs(self, *, reverse: bool = False, adjust: str | None = None) -> "MarginalMeans":
        """R's ``pairs``: each mean less each later one, within the groups of ``by``."""
        return self.contrast("revpairwise" if flag(reverse, "reverse") else "pairwise", adjust=adjust)

    def regrid(self) -> "MarginalMeans":
        """R's ``regrid``: the means on the response's scale, where contrasts are then differences."""
        if not (scale := self._scale):
            return self
        if not (link := scale.link):
            raise DataError(f"pycal knows no way back from {scale.name} to the response.")
        slopes = link.density(self._values)[:, None]
        return replace(
            self,
            _values=link.inverse(self._values),
            _gradients=slopes * self._gradients,
            _outside=slopes * self._outside,
            _scale=None,
            _column=scale.column,
        )

    def contrast(
        self,
        method: str | Mapping[str, Any] = "eff",
        *,
        ref: int | str | None = None,
        adjust: str | None = None,
    ) -> "MarginalMeans":
        """R's ``contrast``, within the groups of ``by``.

        ``method`` is "pairwise", "revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "eff", "poly", or a dict of
        named coefficients. ``ref`` is the control: a level's label, or its number from 1.
        """
        own = [name for name in self._grid if name not in self._by]
        groups = len(self._grid[list(self._by)].drop_duplicates()) if self._by else 1
        size = len(self._grid) // groups
        levels = self._labels(own, size)
        name = "own" if isinstance(method, Mapping) else choice(method, "method", _DEFAULT_ADJUSTMENTS)
        if ref is not None and _DEFAULT_ADJUSTMENTS.get(name) != "dunnettx":
            raise DataError("ref applies to method='trt.vs.ctrl'.")
        if size < 2:
            raise DataError(
                "Contrasts need two or more means in each group. For a number, give values in at."
            )
        if "pairwise" in name:
            require_memory(
                4 * size**2 * (size + groups * self._gradients.shape[1]), f"All pairs of {size:,} means"
            )
        named = list(_own(method, size) if isinstance(method, Mapping) else _standard(name, levels, ref))
        weights = np.array([row for _, row in named])
        grid = self._grid[list(self._by)].iloc[np.repeat(np.arange(groups) * size, len(named))]
        grid.insert(0, "contrast", [label for label, _ in named] * groups, allow_duplicates=True)
        balanced = np.allclose(weights.sum(axis=1), 0) and not self._method
        scale = self._scale and ((balanced and self._scale.ratio) or Scale(self._scale.name, None))

        def combined(values: np.ndarray) -> np.ndarray:
            return (weights @ values.reshape(groups, size, values[0].size)).reshape(
                len(grid), *values.shape[1:]
            )

        return replace(
            self,
            _grid=grid.reset_index(drop=True),
            _values=combined(self._values),
            _gradients=combined(self._gradients),
            _outside=combined(self._outside),
            _scale=scale or None,
            _column="estimate",
            _adjust=choice(adjust or _DEFAULT_ADJUSTMENTS.get(name, "none"), "adjust", METHODS),
            _method=name,
        )

    def summary(
        self,
        *,
        infer: bool | tuple[bool, bool] | None = None,
        level: float | None = None,
        adjust: str | None = None,
        type: str | None = None,
    ) -> pd.DataFrame:
        """R's ``summary``. ``infer`` asks for intervals and for tests."""
        if infer is None:
            infer = (not self._method, bool(self._method))
        intervals, tests = (flag(each, "infer") for each in np.broadcast_to(infer, 2))
        check_level(level := self._level if level is None else level)
        adjust, scale = choice(adjust or self._adjust, "adjust", METHODS), self._scale
        if adjust == "tukey" and "pairwise" not in self._method:
            warn("adjust='tukey' suits only all pairs of means, so 'sidak' is used, as in R.")
            adjust = "sidak"
        wanted = choice(type or self._type, "type", ("link", "lp", "response")) == "response"
        link = scale.link if scale and wanted else None
        if scale and wanted and not link and not self._method:
            raise DataError(f"pycal knows no way back from {scale.name} to the response. Use type='link'.")
        values, errors = self._estimates()
        families = np.split(values, len(self._grid[list(self._by)].drop_duplicates()) if self._by else 1)
        counts = [int(np.count_nonzero(~np.isnan(family))) for family in families]
        columns: dict[str, Any] = {
            scale.column if scale and link else self._column: link.inverse(values) if link else values
        }
        columns |= {"SE": errors * (np.abs(link.density(values)) if link else 1), "df": values * 0 + self._df}
        if intervals:
            reaches = [adjusted_reach(level, count, self._df, adjust) for count in counts]
            reach = np.repeat(reaches, len(families[0])) * errors
            names = ("asymp.LCL", "asymp.UCL") if self._df == math.inf else ("lower.CL", "upper.CL")
            ends = link.image(values - reach, values + reach) if link else (values - reach, values + reach)
            columns |= dict(zip(names, ends, strict=True))
        if tests:
            with np.errstate(all="ignore"):
                statistics = values / errors
            columns |= {"null": np.full(len(values), link.inverse(0.0))} if link else {}
            columns["z.ratio" if self._df == math.inf else "t.ratio"] = statistics
            parts = np.split(statistics, len(families))
            columns["p.value"] = np.concatenate([adjusted_p(part, self._df, adjust) for part in parts])
        grid = self._grid
        if link and self._method and self._method != "own":
            grid = grid.assign(contrast=grid["contrast"].str.replace(_OUTER_MINUS, " / ", regex=True))
        table = MeansTable(pd.concat([grid, pd.DataFrame(columns)], axis=1))
        table.by, table.keys_count = self._by, grid.shape[1]
        table.notes = list(self._notes(level if intervals else None, tests, adjust, counts, wanted))
        return table

    def _estimates(self) -> tuple[np.ndarray, np.ndarray]:
        kept = np.flatnonzero(np.isfinite(self._solution.estimates))
        errors = np.sqrt(variances(self._solution, (kept, self._gradients.T[kept])))
        doubtful = np.linalg.norm(self._outside, axis=1) > _ESTIMABLE_TOLERANCE * np.linalg.norm(
            self._gradients, axis=1
        )
        return np.where(doubtful, np.nan, self._values), np.where(doubtful, np.nan, errors)

    def _labels(self, names: Sequence[str], size: int) -> list[str]:
        """Of the means in a group. A level that is a number follows its variable's name."""
        parts = []
        for name in names:
            texts = [level_label(value) for value in self._grid[name].iloc[:size]]
            numeric = pd.to_numeric(pd.Series(texts), errors="coerce").notna().all()
            parts.append([name * bool(numeric) + text for text in texts])
        return [" ".join(each) for each in zip(*parts, strict=True)]

    def _notes(
        self, level: float | None, tests: bool, adjust: str, counts: list[int], wanted: bool
    ) -> Iterator[str]:
        count, scale, back = max(counts), self._scale, self._scale and self._scale.link and wanted

        def family(what: str) -> str:
            if min(counts) < count:
                return "for varying family sizes" if adjust == "tukey" else f"for varying numbers of {what}"
            return (
                f"for comparing a family of {means_among(count):.3g} estimates"
                if adjust == "tukey"
                else f"for {count} {what}"
            )

        if self._averaged:
            yield f"Results are averaged over the levels of: {', '.join(self._averaged)}"
        if scale and not back:
            still = f"Note: contrasts are still on the {scale.name} scale."
            yield (
                still
                if self._method and not scale.link
                else f"Results are given on the {scale.name} (not the response) scale."
            )
        if level is not None:
            yield f"Confidence level used: {level:g}"
            if adjust != "none" and count > 1:
                method = "bonferroni" if adjust in STEPWISE else adjust
                yield f"Conf-level adjustment: {method} method {family('estimates')}"
            if scale and back:
                yield f"Intervals are back-transformed from the {scale.name} scale"
        if tests and adjust != "none" and count > 1:
            yield f"P value adjustment: {adjust} method {family('tests')}"
        if tests and scale and back:
            yield f"Tests are performed on the {scale.name} scale"

    def __str__(self) -> str:
        return repr(self.table)


@dataclass(frozen=True, repr=False, eq=False)
class MeansWithContrasts(Printable):
    """What ``emmeans`` gives for a formula with a left side."""

    emmeans: MarginalMeans
    contrasts: MarginalMeans

    @property
    def emtrends(self) -> MarginalMeans:
        """R's name for the first part, where it holds slopes."""
        return self.emmeans

    def __str__(self) -> str:
        name = "emtrends" if self.emmeans._column.endswith(".trend") else "emmeans"
        return f"${name}\n{self.emmeans}\n\n$contrasts\n{self.contrasts}\n"


# A level with a sign in it stands in parentheses.
_OUTER_MINUS = r" - (?![^(]*\))"


def _standard(method: str, levels: Sequence[str], ref: int | str | None) -> Iterator[tuple[str, np.ndarray]]:
    size = len(levels)
    unit, shown = np.eye(size), [f"({level})" if re.search(r"[-+*/]", level) else level for level in levels]
    if method == "eff":
        return ((f"{shown[i]} effect", unit[i] - 1 / size) for i in range(size))
    if method == "poly":
        return _polynomials(size)
    if method == "pairwise":
        pairs = list(combinations(range(size), 2))
    elif method == "revpairwise":
        pairs = [(i, j) for i in range(size) for j in range(i)]
    else:
        control = _control(
            size if ref is None and method.endswith("k") else 1 if ref is None else ref, levels
        )
        pairs = [(i, control) for i in range(size) if i != control]
    return ((f"{shown[i]} - {shown[j]}", unit[i] - unit[j]) for i, j in pairs)


def _polynomials(size: int) -> Iterator[tuple[str, np.ndarray]]:
    """Orthogonal polynomials, each stretched until its values are within 0.05 of whole numbers, as in R."""
    columns = orthonormal_polynomials(np.arange(1.0, size + 1), min(size - 1, len(_DEGREES)))[0]
    for name, column in zip(_DEGREES, columns.T, strict=False):
        stretched = column / column[column > 0.01].min()
        while (gap := np.abs(stretched - stretched.round()).max()) > 0.05:
            stretched /= gap
        yield name, stretched.round()


def _control(ref: int | str, levels: Sequence[str]) -> int:
    if isinstance(ref, int | np.integer) and 1 <= ref <= len(levels):
        return int(ref) - 1
    if ref not in levels:
        raise DataError(f"ref must be a level, or its number from 1; found {ref!r}. {hint(ref, levels)}")
    return levels.index(ref)


def _own(method: Mapping[str, Any], size: int) -> Iterator[tuple[str, np.ndarray]]:
    if not method:
        raise DataError("method must name at least one contrast, as in {'b - a': [-1, 1]}.")
    for label, given in method.items():
        if len(row := as_numbers(given, str(label))) != size:
            raise DataError(f"The contrast {label!r} has {len(row)} coefficients for {size} means.")
        yield str(label), row
