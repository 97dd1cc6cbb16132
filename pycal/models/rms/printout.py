"""What rms prints for an ``lrm`` fit."""

from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from pycal.protocol.fit import wald_matrix
from pycal.protocol.results import Summary, table
from pycal.text import format_number, format_numbers, layout_matrix, layout_vector, round_to, signif

_COEFFICIENT_COLUMNS = ["Coef", "S.E.", "Wald Z", "Pr(>|Z|)"]
_LEVELS_BESIDE_THE_STATISTICS = 3
_MOST_LEVELS_LISTED = 20
_MOST_INTERCEPTS_LISTED = 9


def summarise(fit: Any) -> Summary:
    """The printout, with the ``coefficients`` table and the ``stats``."""
    blocks = []
    if missing := fit.design.missing:
        blocks.append(
            f"Frequencies of Missing Values Due to Each Variable\n{_vector(_by_short_name(fit, missing))}"
        )
    blocks += ["Logistic Regression Model", f"lrm(formula = {fit.formula})"]
    if _LEVELS_BESIDE_THE_STATISTICS < len(fit.levels) <= _MOST_LEVELS_LISTED:
        blocks += ["Frequencies of Responses", _vector(fit.freq.to_dict())]
    if fit.design.weights is not None:
        totals = dict(enumerate(fit.solution.problem.batch.totals[0]))
        blocks += ["Sum of Weights by Response Category", _vector(totals)]
    if fit.penalty is not None:
        kinds = [kind.replace("_", ".") for kind in fit.penalty]
        factors = [[format_number(factor)] for factor in fit.penalty.values()]
        blocks += ["Penalty factors", layout_matrix([""], kinds, factors)]
    wald = wald_matrix(fit.solution)
    blocks += [_statistics(fit), _coefficients(fit, wald)]
    coefficients = table(wald, fit.parameter_names, _COEFFICIENT_COLUMNS)
    return Summary("\n\n".join(blocks), coefficients=coefficients, stats=fit.stats)


def _by_short_name(fit: Any, counts: Mapping[str, int]) -> dict[str, int]:
    terms = zip(fit.design.spec.terms, fit.terms, strict=True)
    names = {
        variable: name
        for term, effect in terms
        for variable, name in zip(term.variables, effect.variables, strict=True)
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


def _statistics(fit: Any) -> str:
    stats = fit.stats
    sizes = {"Obs": format_number(stats["Obs"])}
    if len(fit.levels) <= _LEVELS_BESIDE_THE_STATISTICS:
        sizes |= {f" {level}": str(count) for level, count in fit.freq.items()}
    if "Sum of Weights" in stats:
        sizes["Sum of weights"] = format_number(stats["Sum of Weights"])
    sizes["max |deriv|"] = f"{signif(stats['Max Deriv'], 1):g}"
    test = {
        "LR chi2": _rounded([stats["Model L.R."]], 2)[0],
        "d.f.": format_number(round_to(stats["d.f."], 3)),
        "Pr(> chi2)": _p_values([stats["P"]])[0],
    }
    if fit.penalty_matrix is not None:
        slopes = fit.estimates[fit.non_slopes :]
        test["Penalty"] = _rounded([slopes @ fit.penalty_matrix @ slopes], 2)[0]
    indexes = [(name, value) for name, value in stats.items() if name in ("R2", "Brier") or "," in name]
    ranks = [("C", stats["C"]), ("Dxy", stats["Dxy"]), ("gamma", stats["Gamma"]), ("tau-a", stats["Tau-a"])]
    panels = [
        _panel(("", ""), list(sizes.items())),
        _panel(("Model Likelihood", "Ratio Test"), list(test.items())),
        _panel(("Discrimination", "Indexes"), _three_decimals(indexes)),
        _panel(("Rank Discrim.", "Indexes"), _three_decimals(ranks)),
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


def _coefficients(fit: Any, wald: np.ndarray) -> str:
    shown = slice(fit.non_slopes if fit.non_slopes > _MOST_INTERCEPTS_LISTED else 0, None)
    estimates, errors, statistics, p_values = wald[shown].T.tolist()
    names = list(_COEFFICIENT_COLUMNS)
    columns = [_rounded(estimates, 4), _rounded(errors, 4), _rounded(statistics, 2), _p_values(p_values)]
    if fit.penalty_matrix is not None:
        names.append("Penalty Scale")
        columns.append(
            _rounded(np.r_[np.zeros(fit.non_slopes), np.sqrt(fit.penalty_matrix.diagonal())][shown], 4)
        )
    return layout_matrix(fit.parameter_names[shown], names, columns, right=False)
