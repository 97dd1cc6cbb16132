"""Which of two groups a test of R's takes from which, and whether the port's words turn that round."""

import re
from collections.abc import Iterable

import pandas as pd

from rparity.printed.words import words_of
from rparity.scripts.outcome import Outcome

_DATA = re.compile(r"^data: +(?:.+ by (?:\w+\$)?(?P<factor>[\w.]+)|(?P<x>.+) and (?P<y>.+))$", re.MULTILINE)
_DIRECTED = re.compile("difference|ratio of|location shift")
_OPERATOR = re.compile(r" minus | over | [-\u2212/] |(?<=[a-z])/(?=[a-z])", re.IGNORECASE)
_MOST_WORDS = 2
Sides = tuple[set[str], set[str]]


def _levels(r: Outcome, factor: str) -> list[str]:
    """In R's order, if the tables that have the column agree on that."""
    tables = (held.value for held in r.variables.values() if isinstance(held.value, pd.DataFrame))
    columns = (table[factor] for table in tables if factor in table and table.columns.is_unique)
    orders = {
        tuple(map(str, used))
        for column in columns
        if len(used := pd.Categorical(column).remove_unused_categories().categories) == 2
    }
    return list(orders.pop()) if len(orders) == 1 else []


def sides_of(r: Outcome, printed: str) -> Sides | None:
    """The words that tell the first group of a printed test from the second, and the second's."""
    if not (_DIRECTED.search(printed) and (data := _DATA.search(printed))):
        return None
    names = _levels(r, data["factor"]) if data["factor"] else [data["x"], data["y"]]
    words = [set(words_of(name)) for name in names]
    return (words[0] - words[1], words[1] - words[0]) if words else None


def turned_round(sides: Sides, texts: Iterable[str]) -> str:
    """A sentence, if one of the port's texts takes the first group from the second, or divides by it."""
    for text in texts:
        for found in _OPERATOR.finditer(text):
            left = set(words_of(text[: found.start()])[-_MOST_WORDS:])
            right = set(words_of(text[found.end() :])[:_MOST_WORDS])
            if left & sides[1] and right & sides[0] and not (left & sides[0] or right & sides[1]):
                first, second = min(right & sides[0]), min(left & sides[1])
                return f"R takes {first!r} against {second!r}, and the port's words do the reverse."
    return ""
