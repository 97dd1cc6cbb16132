"""One spelling for labels that R, patsy, formulaic and pandas each write in their own way."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

INTERCEPT = "(Intercept)"
LISTED = 5

_INTERCEPTS = {INTERCEPT, "Intercept", "intercept", "const", "(intercept)"}
# The headings of statsmodels' tables, as R words them.
_HEADINGS = {
    "Coef.": "Estimate",
    "Std.Err.": "Std. Error",
    "t": "t value",
    "z": "z value",
    "P>|t|": "Pr(>|t|)",
    "P>|z|": "Pr(>|z|)",
    "[0.025": "2.5 %",
    "0.975]": "97.5 %",
    "df": "Df",
    "sum_sq": "Sum Sq",
    "mean_sq": "Mean Sq",
    "F": "F value",
    "PR(>F)": "Pr(>F)",
    "Residual": "Residuals",
    "log(scale)": "Log(scale)",
    "log_scale": "Log(scale)",
    "mean": "fit",
    "mean_ci_lower": "lwr",
    "mean_ci_upper": "upr",
    "obs_ci_lower": "lwr",
    "obs_ci_upper": "upr",
}
_STANDARDISED = re.compile(r"(?:standardize|scale)\(([\w.]+)(?:,ddof=1)?\)")
_AS_FACTOR = re.compile(r"(?:C|factor|as\.factor|ordered|as\.ordered|relevel)\(")
_QUOTED_NAME = re.compile(r"""Q\((["'])(.*?)\1\)|`(.*?)`""")
# Python's modules, and the steps of a scikit-learn ColumnTransformer.
_MODULE = re.compile(r"\b(?:np|numpy|math)\.|^[a-z]+__(?=[A-Za-z])")
_POWER = re.compile(r"(?:power|pow)\(([\w.]+),(\d+)\)")
_BRACKETED_LEVEL = re.compile(r"(.+?)\[(?:T\.)?(.*)\]", re.DOTALL)
_POLYNOMIAL_CONTRAST = re.compile(r"\.(Linear|Quadratic|Cubic)$")
_LEVEL = re.compile(r"([a-z][a-z\d_.]*)([A-Z]\w*)")
_AGAINST = re.compile(r" (?:vs\.?|versus|minus) ")
_PERCENTAGE = re.compile(r"(\d+(?:\.\d+)?)%")
_WHOLE_NUMBER = re.compile(r"(?<=\d)\.0(?![\d.])")
_SEPARATOR = re.compile(r"(?<!\d)[._]|[._](?!\d)")
_TAIL = re.compile(r"(?:^|[^a-z])(?:p|pr|prob|[pq][-_. ]?val(?:ue)?s?|padj|fdr)(?:$|[^a-z])", re.IGNORECASE)


def names_a_tail(label: object) -> bool:
    """Whether a label says that its value is a p-value, in which every digit counts however small it is."""
    return isinstance(label, str) and _TAIL.search(label) is not None


def as_label(value: object) -> str:
    """A value as R writes it in a name or a factor's level."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def quoted(label: Any) -> str:
    return json.dumps(label, ensure_ascii=False) if isinstance(label, str) else str(label)


def pair_labels(ours: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """The position of the port's label for each position of R's: the same text, or else the same meaning.

    Repeated labels pair in order. Different spellings pair only where that is unambiguous.
    """
    waiting: dict[str, list[int]] = {}
    for position in reversed(range(len(ours))):
        waiting.setdefault(ours[position], []).append(position)
    partners = {i: waiting[label].pop() for i, label in enumerate(theirs) if waiting.get(label)}
    our_rest = {i: canonical(ours[i]) for positions in waiting.values() for i in positions}
    their_rest = {i: canonical(label) for i, label in enumerate(theirs) if i not in partners}
    our_counts, their_counts = Counter(our_rest.values()), Counter(their_rest.values())
    positions = {meaning: i for i, meaning in our_rest.items()}
    for i, meaning in their_rest.items():
        if our_counts[meaning] == their_counts[meaning] == 1:
            partners[i] = positions[meaning]
    if INTERCEPT in theirs and len(partners) < min(len(ours), len(theirs)):
        left = {j: ours[j] for j in unused(our_rest, partners.values())}
        partners |= _pair_dummies(left, {i: theirs[i] for i in their_rest if i not in partners})
    return partners


def _pair_dummies(ours: dict[int, str], theirs: dict[int, str]) -> dict[int, int]:
    """A model's terms for levels, against columns made by hand: ``female`` for ``sexF``."""
    found = {i: [j for j, column in ours.items() if _stands_for(column, term)] for i, term in theirs.items()}
    counts = Counter(j for columns in found.values() for j in columns)
    return {i: columns[0] for i, columns in found.items() if len(columns) == 1 == counts[columns[0]]}


def _stands_for(column: str, term: str) -> bool:
    columns, terms = _split(column, ":"), _split(term, ":")
    if len(columns) != 1 or len(terms) != 1:
        same = (any(canonical(c) == canonical(t) or _stands_for(c, t) for c in columns) for t in terms)
        return len(columns) == len(terms) and all(same)
    if not (coded := _LEVEL.fullmatch(term)):
        return False
    name, level = re.sub(r"^(?:is|has)_", "", column.lower()), coded[2].lower()
    if level in ("yes", "y", "true"):
        return name == coded[1].lower()
    return name == level or (level, name) in (("f", "female"), ("m", "male"))


def unused(positions: Iterable[int], taken: Iterable[int]) -> list[int]:
    gone = set(taken)
    return [position for position in positions if position not in gone]


def unpaired(ours: Sequence[str], theirs: Sequence[str], partners: Mapping[int, int]) -> str:
    """A sentence on the labels that only one side has."""
    taken = set(partners.values())
    only_r = [quoted(label) for i, label in enumerate(theirs) if i not in partners]
    only_port = [quoted(label) for i, label in enumerate(ours) if i not in taken]
    return one_sided(only_r, len(only_r), only_port, len(only_port))


def one_sided(only_r: Sequence[str], in_r: int, only_port: Sequence[str], in_port: int) -> str:
    """The first few of the things that only one side has, given with their counts."""
    return "; ".join(
        f"only {side} has {', '.join(first[:LISTED])}" + f" and {count - LISTED} more" * (count > LISTED)
        for side, first, count in (("R", only_r, in_r), ("the port", only_port, in_port))
        if count
    )


@lru_cache(maxsize=4096)
def canonical(label: str) -> str:
    """The spelling under which two conventions' names for one thing are equal.

    Distinct labels can share it (``a:b`` and ``b:a``), so pair exact matches first.

    >>> canonical("C(g)[T.b]:x1") == canonical("x1:gb")
    True
    """
    return ":".join(sorted(_factor(part) for part in _split(label, ":")))


def _top_level(text: str) -> Iterator[tuple[int, str]]:
    """The position of each character outside brackets, counting an outermost closing bracket."""
    depth = 0
    for position, character in enumerate(text):
        if character in "([":
            depth += 1
        elif character in ")]":
            depth = max(depth - 1, 0)
        if depth == 0:
            yield position, character


def _split(text: str, separator: str) -> list[str]:
    cuts = [-1, *(position for position, character in _top_level(text) if character == separator)]
    return [text[start + 1 : end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def _without_factor_call(text: str) -> str:
    """``factor(g, levels)b`` as ``gb``, and ``C(g, Treatment("a"))[T.b]`` as ``g[T.b]``."""
    while call := _AS_FACTOR.match(text):
        close = next((position for position, character in _top_level(text) if character == ")"), None)
        if close is None:
            break
        text = _split(text[call.end() : close], ",")[0] + text[close + 1 :]
    return text


def _factor(text: str) -> str:
    """One factor of an interaction."""
    if text.strip() in _INTERCEPTS:
        return INTERCEPT
    text = _QUOTED_NAME.sub(lambda name: name[2] or name[3] or "", text)
    text = _AGAINST.sub("-", text)
    text = _MODULE.sub("", "".join(_HEADINGS.get(text, text).split())).replace("**", "^")
    text = _POWER.sub(r"I(\1^\2)", _without_factor_call(text))
    text = _STANDARDISED.sub(r"scale(\1)", text)
    # patsy numbers a spline's columns from 0, so they must not pair with R's of the same number.
    if (coded := _BRACKETED_LEVEL.fullmatch(text)) and not text.startswith("bs("):
        text = coded[1] + coded[2]
    if percentage := _PERCENTAGE.fullmatch(text):
        text = f"{float(percentage[1]) / 100:.15g}"
    text = _POLYNOMIAL_CONTRAST.sub(lambda degree: degree[0][:2], text)
    text = re.sub(r"(True|False)$", lambda word: word[0].upper(), text)
    # rms writes g=b, and statsmodels writes the cut point 1|2 as 1/2.
    text = "|".join(_split(re.sub(r"^([\w.]+)=", r"\1", text), "/"))
    # Separators go, so that get_dummies' g_b is gb; between digits they stay, so that 1.5 is not 15.
    return _SEPARATOR.sub("", _WHOLE_NUMBER.sub("", text)).replace("_", ".")
