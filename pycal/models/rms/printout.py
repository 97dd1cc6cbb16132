"""What rms prints for an ``lrm``, ``ols`` or ``orm`` fit."""

from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from pycal.formula.quantiles import quantile
from pycal.models.rms.statistics import ratio_p_value
from pycal.protocol.fit import wald_matrix
from pycal.protocol.results import Summary, table
from pycal.text import format_number, format_numbers, layout_matrix, layout_vector, round_to, signif

Cells = list[tuple[str, str]]

_LEVELS_BESIDE_THE_STATISTICS = 3
_MOST_LEVELS_LISTED = 20
_MOST_INTERCEPTS_LISTED = 9
_ORM_TITLES = {
    "logistic": "Logistic (Proportional Odds)",
    "probit": "Probit",
    "cauchit": "Cauchy",
    "loglog": "-log-log",
    "cloglog": "Complementary log-log",
}


def summarise_lrm(fit: Any) -> Summary:
    """The printout, with the ``coefficients`` table and the ``stats``."""
    stats, blocks = (
        fit.stats,
        [*_missing(fit), *_heading(fit, "Logistic Regression Model"), *_frequencies(fit)],
    )
    if fit.design.weights is not None:
        totals = dict(enumerate(fit.solution.problem.batch.totals[0]))
        blocks += ["Sum of Weights by Response Category", _vector(totals)]
    sizes = [("Obs", format_number(stats["Obs"])), *_few_levels(fit)]
    if "Sum of Weights" in stats:
        sizes.append(("Sum of weights", format_number(stats["Sum of Weights"])))
    indexes = [(name, value) for name, value in stats.items() if name in ("R2", "Brier") or "," in name]
    ranks = [("C", stats["C"]), ("Dxy", stats["Dxy"]), ("gamma", stats["Gamma"]), ("tau-a", stats["Tau-a"])]
    panels = _panels(
        [*sizes, *_clusters(fit), _largest_derivative(stats)],
        [*_ratio_test(stats), *_penalty(fit)],
        indexes,
        ranks,
    )
    return _with_coefficients(fit, [*blocks, *_penalty_factors(fit), panels])


def summarise_orm(fit: Any) -> Summary:
    """The same for ``orm``."""
    stats = fit.stats
    sizes = [
        ("Obs", format_number(stats["Obs"])),
        *_few_levels(fit),
        ("ESS", format_number(round_to(stats["ESS"], 1))),
        ("Distinct Y", format_number(stats["Distinct Y"])),
        *_clusters(fit),
        ("Median Y", format_number(stats["Median Y"])),
        _largest_derivative(stats),
    ]
    score = [
        ("Score chi2", _rounded([stats["Score"]], 2)[0]),
        ("Pr(> chi2)", _p_values([stats["Score P"]])[0]),
    ]
    indexes = [(name, value) for name, value in stats.items() if name == "R2" or "," in name]
    panels = _panels(
        sizes,
        [*_ratio_test(stats), *score, *_penalty(fit)],
        [*indexes, ("|Pr(Y>=median)-0.5|", stats["pdm"])],
        [("rho", stats["rho"]), ("Dxy", stats["Dxy"])],
    )
    heading = _heading(fit, f"{_ORM_TITLES[fit.family]} Ordinal Regression Model")
    return _with_coefficients(
        fit, [*_missing(fit), *heading, *_frequencies(fit), *_penalty_factors(fit), panels]
    )


def summarise_ols(fit: Any) -> Summary:
    """The same for ``ols``. rms counts rows of weight zero among the degrees of freedom that it prints."""
    stats, residuals = fit.stats, fit.solution.residuals("response")
    n, ratio, df, r_squared = stats.iloc[:4]
    df_error = n - df - 1
    sizes = [("Obs", format_number(n)), ("sigma", _rounded([stats["Sigma"]], 4)[0])]
    test = [
        ("LR chi2", _rounded([ratio], 2)[0]),
        ("d.f.", format_number(df)),
        ("Pr(> chi2)", _rounded([ratio_p_value(ratio, df)], 4)[0]),
    ]
    adjusted = 1 - (1 - r_squared) * (n - 1) / df_error if df_error else np.nan
    blocks = [*_missing(fit), *_heading(fit, "Linear Regression Model")]
    blocks.append(
        _panels(
            [*sizes, ("d.f.", format_number(df_error)), *_clusters(fit)],
            test,
            [("R2", r_squared), ("R2 adj", adjusted), ("g", stats["g"])],
        )
    )
    if df_error > 5:
        quartiles = format_numbers(quantile(residuals, np.arange(5) / 4), 4)
        blocks += ["Residuals", layout_vector(["Min", "1Q", "Median", "3Q", "Max"], quartiles)]
    elif df_error > 0:
        blocks += ["Residuals", layout_vector(fit.design.index, format_numbers(residuals, 4))]
    return _with_coefficients(fit, blocks, df_error)


def _missing(fit: Any) -> list[str]:
    counts = fit.design.missing
    title = "Frequencies of Missing Values Due to Each Variable"
    return [f"{title}\n{_vector(_by_short_name(fit, counts))}"] if counts else []


def _heading(fit: Any, title: str) -> list[str]:
    return [title, f"{fit.kind.name}(formula = {fit.formula})"]


def _frequencies(fit: Any) -> list[str]:
    if not _LEVELS_BESIDE_THE_STATISTICS < len(fit.levels) <= _MOST_LEVELS_LISTED:
        return []
    return ["Frequencies of Responses", _vector(fit.freq.to_dict())]


def _penalty_factors(fit: Any) -> list[str]:
    if fit.penalty is None:
        return []
    kinds = [kind.replace("_", ".") for kind in fit.penalty]
    factors = [[format_number(factor)] for factor in fit.penalty.values()]
    return ["Penalty factors", layout_matrix([""], kinds, factors)]


def _by_short_name(fit: Any, counts: Mapping[str, int]) -> dict[str, int]:
    terms = zip(fit.design.spec.terms, fit.terms, strict=True)
    names = {
        variable: name
        for term, effect in terms
        for variable, name in zip(term.variables, effect.variables, strict=False)
        if len(term.variables) == len(effect.variables)
    }
    return {names.get(variable, variable): count for variable, count in counts.items()}


def _vector(values: Mapping) -> str:
    return layout_vector(values, format_numbers(values.values()))


def _rounded(values: Iterable[float], decimals: int) -> list[str]:
    cells = ["" if np.isnan(value) else f"{round_to(value, decimals) + 0.0:.{decimals}f}" for value in values]
    return [cell.rjust(max(map(len, cells))) for cell in cells]


def _p_values(values: list[float]) -> list[str]:
    return [
        "<0.0001" if value < 1e-4 else text for value, text in zip(values, _rounded(values, 4), strict=True)
    ]


def _few_levels(fit: Any) -> Cells:
    few = len(fit.levels) <= _LEVELS_BESIDE_THE_STATISTICS
    return [(f" {level}", str(count)) for level, count in fit.freq.items()] if few else []


def _clusters(fit: Any) -> Cells:
    return [("Cluster on", fit.clusters.name), ("Clusters", str(fit.clusters.size))] if fit.clusters else []


def _largest_derivative(stats: Any) -> tuple[str, str]:
    return "max |deriv|", f"{signif(stats['Max Deriv'], 1):g}"


def _ratio_test(stats: Any) -> Cells:
    return [
        ("LR chi2", _rounded([stats["Model L.R."]], 2)[0]),
        ("d.f.", format_number(round_to(stats["d.f."], 3))),
        ("Pr(> chi2)", _p_values([stats["P"]])[0]),
    ]


def _penalty(fit: Any) -> Cells:
    slopes, matrix = fit.estimates[fit.non_slopes :], fit.penalty_matrix
    return [] if matrix is None else [("Penalty", _rounded([slopes @ matrix @ slopes], 2)[0])]


def _panels(sizes: Cells, test: Cells, *indexes: list[tuple[str, float]]) -> str:
    headings = [("", ""), ("Model Likelihood", "Ratio Test"), ("Discrimination", "Indexes")]
    contents = [sizes, test, *map(_three_decimals, indexes)]
    panels = [
        _panel(heading, cells or [("", "")])
        for heading, cells in zip([*headings, ("Rank Discrim.", "Indexes")], contents, strict=False)
    ]
    widths = [max(map(len, panel)) for panel in panels]
    return "\n".join(
        "".join(f"{cell:>{width}}    " for cell, width in zip(line, widths, strict=True))
        for line in zip_longest(*panels, fillvalue="")
    )


def _three_decimals(values: list[tuple[str, float]]) -> list[tuple[str, str]]:
    return [(name, _rounded([value], 3)[0]) for name, value in values if not np.isnan(value)]


def _panel(heading: tuple[str, str], cells: list[tuple[str, str]]) -> list[str]:
    """rms sizes a panel by its last name alone, so a longer one runs into its value."""
    width = max(*map(len, heading), len(cells[-1][0]) + 1 + max(len(value) for _, value in cells))
    centred = [" " * ((width - len(line)) // 2) + line for line in heading]
    return [*centred, *(name + value.rjust(width - len(name)) for name, value in cells)]


def _with_coefficients(fit: Any, blocks: list[str], df: float | None = None) -> Summary:
    wald = wald_matrix(fit.solution, df)
    names = ["Coef", "S.E.", *(("Wald Z", "Pr(>|Z|)") if df is None else ("t", "Pr(>|t|)"))]
    coefficients = table(wald, fit.parameter_names, names)
    shown = slice(fit.non_slopes if fit.non_slopes > _MOST_INTERCEPTS_LISTED else 0, None)
    estimates, errors, statistics, p_values = wald[shown].T.tolist()
    columns = [_rounded(estimates, 4), _rounded(errors, 4), _rounded(statistics, 2), _p_values(p_values)]
    if fit.penalty_matrix is not None and df is None:
        names.append("Penalty Scale")
        columns.append(
            _rounded(np.r_[np.zeros(fit.non_slopes), np.sqrt(fit.penalty_matrix.diagonal())][shown], 4)
        )
    body = layout_matrix(fit.parameter_names[shown], names, columns, right=False)
    return Summary("\n\n".join([*blocks, body]), coefficients=coefficients, stats=fit.stats)
