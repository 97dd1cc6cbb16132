"""The pieces of lme4's and glmmTMB's summaries."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pycal.text import format_numbers, round_to, zapsmall
from pycal.text.layout import CONSOLE_WIDTH, layout_matrix, layout_vector

_MOST_CORRELATED = 12


def wrapped(text: str) -> str:
    return "\n".join(textwrap.wrap(text, 71, subsequent_indent="  "))


def criteria(aic: float, bic: float, log_lik: float, df: float) -> str:
    """The line of information criteria."""
    cells = format_numbers([round_to(value, 1) for value in (aic, bic, log_lik, -2 * log_lik, df)])
    return layout_vector(["AIC", "BIC", "logLik", "-2*log(L)", "df.resid"], [*cells[:-1], f"{df:.0f}"])


def scaled_residuals(residuals: np.ndarray) -> str:
    quartiles = zapsmall(np.nanquantile(residuals, [0, 0.25, 0.5, 0.75, 1]), 5)
    return "Scaled residuals: \n" + layout_vector(
        ["Min", "1Q", "Median", "3Q", "Max"], format_numbers(quartiles, 4)
    )


def variances(var_corr: pd.DataFrame, rows: int, groups: Mapping[str, int]) -> str:
    """The table of random effects, and the numbers of rows and groups."""
    is_pair = var_corr["var2"].notna()
    own, pairs = var_corr[~is_pair], var_corr[is_pair]
    columns = [
        [
            "" if repeated else group
            for group, repeated in zip(own["grp"], own["grp"].duplicated(), strict=True)
        ],
        own["var1"].fillna("").tolist(),
        format_numbers(own["vcov"], 4),
        format_numbers(own["sdcor"], 4),
    ]
    correlations: list[list[str]] = [[] for _ in range(len(own))]
    places = {key: row for row, key in enumerate(zip(own["grp"], own["var1"], strict=True))}
    for group, block in pairs.groupby("grp", sort=False):
        cells = format_numbers([round_to(value, 2) for value in block["sdcor"]], nsmall=2, missing="NaN")
        for second, cell in zip(block["var2"], cells, strict=True):
            correlations[places[group, second]].append(f"{cell} ")
    width = max(map(len, correlations))
    columns += [[row[at] if at < len(row) else "" for row in correlations] for at in range(width)]
    names = ["Groups", "Name", "Variance", "Std.Dev.", "Corr", *[""] * width][: len(columns)]
    counts = "; ".join(f"{name}, {size}" for name, size in groups.items())
    lead = f"Number of obs: {rows}, groups:  "
    lead += "\n" * (len(lead + counts) > CONSOLE_WIDTH)
    return f"{layout_matrix([''] * len(own), names, columns, right=False)}\n{lead}{counts}"


def _shortened(name: str, length: int) -> str:
    """Drop from the end: small vowels, small letters, then anything. Words lose their last letter first."""
    letters, spaces = list(name.strip()), name.strip().count(" ")
    vowel, small = "aeiou".__contains__, str.islower
    for drops, last_only in (
        (vowel, True),
        (vowel, False),
        (small, True),
        (small, False),
        (" ".__ne__, False),
    ):
        for at in range(len(letters) - 1, 0, -1):
            is_last = letters[at + 1 : at + 2] in ([], [" "])
            if (
                len(letters) - spaces > length
                and drops(letters[at])
                and letters[at - 1] != " "
                and (is_last or not last_only)
            ):
                del letters[at]
    for at in range(len(letters) - 1, 0, -1):
        if len(letters) > length and letters[at] == " ":
            del letters[at]
    return "".join(letters)


def abbreviate(names: Sequence[str], length: int) -> list[str]:
    """R's ``abbreviate``: names that would be alike grow until they differ."""
    short = {name: _shortened(name, length) for name in names}
    for longer in range(length + 1, max(map(len, names)) + 1):
        counts = Counter(short.values())
        short |= {name: _shortened(name, longer) for name, own in short.items() if counts[own] > 1}
    return [short[name] for name in names]


def correlations(names: Sequence[str], covariance: np.ndarray) -> list[str]:
    """The section on the correlation of the fixed effects, if there are neither one nor very many."""
    count = len(names)
    if not 1 < count <= _MOST_CORRELATED:
        return []
    errors = np.sqrt(covariance.diagonal())
    cells = format_numbers(
        [round_to(value, 3) for value in (covariance / errors / errors[:, None]).flat], nsmall=3
    )
    columns = [
        [cells[row * count + at] if row > at else "" for row in range(1, count)] for at in range(count - 1)
    ]
    table = layout_matrix(abbreviate(names, 11)[1:], abbreviate(names, 6)[:-1], columns, right=False)
    return ["", "Correlation of Fixed Effects:", table]
