"""Hmisc's ``summaryM``: the usual first table of a study."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import flag, public, whole_number
from pycal.errors import DataError
from pycal.exploration.rank_correlation import squared_rho
from pycal.exploration.variables import Variable, sides_of
from pycal.formula.quantiles import quantile
from pycal.formula.values import Factor, cross_counts, is_missing, to_factor
from pycal.models.rms.lrm import lrm
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.results import table
from pycal.text import Printable, format_number, format_numbers, layout_matrix

_SHARES = (0.025, 0.05, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 0.95, 0.975)
_OF_NUMBERS = (*(f"{share:.3f}" for share in _SHARES), "Mean", "SD", "N")
_OF_TESTS = ("stat", "df1", "df2", "P")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GroupSummary(Printable):
    """``stats`` has, for each variable, its counts by level and group or else its quantiles in each group.

    ``tests`` has a row for each variable, with a ``df2`` where the statistic is an F.
    """

    stats: dict[str, pd.DataFrame]
    n: pd.Series
    group_freq: pd.Series
    tests: pd.DataFrame | None

    def __str__(self) -> str:
        rows = [["", "", *(f"(N={count})" for count in self.group_freq), ""]]
        for name, cells in self.stats.items():
            tested = "" if self.tests is None else _test_text(*self.tests.loc[name])
            if tuple(cells.columns) == _OF_NUMBERS:
                quartiles = cells[["0.250", "0.500", "0.750"]].reindex(self.group_freq.index).to_numpy()
                texts = ["/".join(map(str.strip, format_numbers(three, 4))) for three in quartiles]
                rows.append([name, str(self.n[name]), *texts, tested])
                continue
            counts = cells.reindex(columns=self.group_freq.index, fill_value=0)
            totals = counts.sum().clip(lower=1).to_numpy()
            for j, (level, row) in enumerate(zip(counts.index, counts.to_numpy(), strict=True)):
                texts = [f"{count / total:.2f} ({count})" for count, total in zip(row, totals, strict=True)]
                label = f"    {level}" if j else f"{name} : {level}"
                rows.append([label, str(self.n[name]) * (not j), *texts, tested * (not j)])
        names, *columns = zip(*rows, strict=True)
        headings = ["N", *self.group_freq.index, "Test Statistic" * (self.tests is not None)]
        return f"Descriptive Statistics\n\n{layout_matrix(names, headings, columns, gap=2)}"


def _test_text(statistic: float, df1: float, df2: float, p: float) -> str:
    if math.isnan(p):
        return ""
    name, df = ("Chi-square", f"{df1:.0f}") if math.isnan(df2) else ("F", f"{df1:.0f},{df2:.0f}")
    return f"{name}={format_number(round(statistic, 2))} d.f.={df} {'P<0.001' if p < 0.001 else f'P={p:.3f}'}"


@public
def summary_m(
    formula: str, data: Any, *, overall: bool = False, continuous: int = 10, test: bool = False
) -> GroupSummary:
    """Hmisc's ``summaryM`` of ``"a + b + c ~ group"``, or of ``"a + b + c ~ 1"``.

    Numbers with fewer than ``continuous`` values count as categories. ``overall`` adds the group "Combined".
    The tests are Pearson's for categories, the likelihood ratio of a proportional odds model for ordered
    ones, and the F form of Wilcoxon's or Kruskal and Wallis's for numbers. As in R, the last two test
    for a trend where the groups are numbers; write ``factor(group)`` to test for any difference.

    >>> import pycal
    >>> made = pycal.summary_m("mpg + cyl ~ am", pycal.datasets.load("mtcars"), test=True)
    >>> made.tests["P"].round(4).tolist()
    [0.0008, 0.0126]
    """
    variables, by = sides_of(formula, data, "summary_m")
    if not variables or len(by) > 1:
        raise DataError("summary_m needs variables and at most one group, as in 'age + sex ~ arm'.")
    if flag(test, "test") and not by:
        raise DataError("test=True needs a group after the ~.")
    fewest, size = whole_number(continuous, "continuous", least=0), len(next(iter(variables.values())))
    group = to_factor(*by.values()).drop_unused() if by else Factor(np.zeros(size, np.intp), ("",))
    combined = flag(overall, "overall")
    stats, counts, tests = {}, {}, []
    for name, column in variables.items():
        if not isinstance(column, Factor) and len(np.unique(column[~np.isnan(column)])) < fewest:
            column = to_factor(column)
        known = ~is_missing(column)
        counts[name] = int(known.sum())
        whole, known = column[known], known & (group.codes >= 0)
        if not known.any():
            raise DataError(f"{name} is missing in every row that has a group.")
        own, groups = column[known], group[known].drop_unused()
        if isinstance(own, Factor):
            own = own.drop_unused() if own.logical else own
            stats[name] = _counts(own, groups, combined)
        else:
            assert isinstance(whole, np.ndarray)
            parts = [own[groups.codes == j] for j in range(len(groups.levels))] + [whole] * combined
            names = groups.levels + ("Combined",) * combined
            stats[name] = table(np.array([_quantiles(part) for part in parts]), names, _OF_NUMBERS)
        tests += [_tested(own, groups, each[known]) for each in by.values() if test]
    sizes = np.bincount(group.codes + 1, minlength=len(group.levels) + 1)[1:].tolist()
    return GroupSummary(
        stats=stats,
        n=pd.Series(counts),
        group_freq=pd.Series(sizes + [sum(sizes)] * combined, group.levels + ("Combined",) * combined),
        tests=table(np.array(tests, dtype=float), variables, _OF_TESTS) if test else None,
    )


def _counts(column: Factor, groups: Factor, combined: bool) -> pd.DataFrame:
    cells = cross_counts(column, groups)
    cells = np.column_stack([cells, cells.sum(axis=1)]) if combined else cells
    return table(cells, column.levels, groups.levels + ("Combined",) * combined)


def _quantiles(values: np.ndarray) -> np.ndarray:
    spread = values.std(ddof=1) if len(values) > 1 else math.nan
    return np.append(quantile(values, _SHARES), [values.mean(), spread, len(values)])


def _tested(column: Variable, groups: Factor, as_given: Variable) -> list[float]:
    by = groups if isinstance(as_given, Factor) else as_given
    if not isinstance(column, Factor):
        return squared_rho(by, column, 1, "the group")[1:5]
    column = column.drop_unused()
    if not (df := (len(column.levels) - 1) * (len(groups.levels) - 1)):
        return [math.nan] * 4
    if column.ordered:
        fit = lrm("y ~ g", {"y": column.codes, "g": by if by is as_given else groups.codes.astype(str)})
        statistic, df = fit.deviances[0] - fit.deviance, fit.x.shape[1] - 1
    else:
        cells = cross_counts(column, groups)
        expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / len(column)
        statistic = (np.square(cells - expected) / expected).sum()
    return [statistic, df, math.nan, float(chi_squared_p(statistic, df))]
