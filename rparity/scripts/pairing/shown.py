"""One side's printouts, as objects and as lines of labelled numbers."""

import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.digits import LOST_TO_ONE
from rparity.objects import Fit, Opaque, main_parts, parts
from rparity.objects.calendars import by_years
from rparity.objects.layouts import p_values_of
from rparity.objects.quotes import quotes_of
from rparity.printed.confidence import levels_in
from rparity.printed.flatten import lines_of, size_of
from rparity.printed.lines import Line
from rparity.printed.order import count_keys
from rparity.printed.reading import Author
from rparity.printed.words import words_of
from rparity.scripts.outcome import Outcome, Shown
from rparity.scripts.pairing.items import PLAIN_PARTS, Item
from rparity.scripts.pairing.judge import Judge

_NAME_LENGTH, _LONGEST_HEADINGS = 40, 400
MOST_FLATTENED = 5_000
_REMARK = re.compile(r"\A\n*[^\d\n]+\n\n|.*\w=\d.*\n")
_NAME = re.compile(r"[\w.]+")
_PART = re.compile(r"\w+[.$]\w[\w.$]*")
_MEDIANS = re.compile(r" events .*median")
_MISSING = re.compile(r"\b(?:NA|NaN)\b")
_FRACTION = re.compile(r"(?<!\S)-?\d+\.\d{3,}(?:e[-+]\d+)?(?!\S)")
_P_VALUE = re.compile(r"\bp(?:-value)? ?([=<]) ?(\d+(?:\.\d+)?(?:e-\d+)?)")
_LAST_COLUMN = re.compile(r"( )(\d\.\d+(?:e-\d+)?) *$", re.MULTILINE)
_PRINTED = re.compile(r"(?:print|display)\((.*)\)", re.DOTALL)


def _is_object(shown: Shown) -> bool:
    return shown.packed is not None and not isinstance(shown.packed.value, Opaque | str | type(None))


def _prints_more(shown: Shown) -> bool:
    """Whether R prints numbers that the value lacks, as ``dose.p`` does with the errors in an attribute."""
    value: Any = shown.packed and shown.packed.value
    is_vector = isinstance(value, pd.Series | np.ndarray | float) and np.asarray(value).dtype.kind == "f"
    if not (is_vector and shown.packed and shown.packed.language == "R"):
        return False
    labels = " ".join(map(str, getattr(value, "index", ())))
    return np.size(value) <= MOST_FLATTENED and np.size(value) < sum(
        text not in labels for text in _FRACTION.findall(shown.text)
    )


def _is_whole(shown: Shown) -> bool:
    """A whole number is too common to pair by its value, so the words of ``fit$penalty`` are its title."""
    value = shown.packed and shown.packed.value
    return isinstance(value, Real) and value % 1 == 0


def _as_shown(value: Any, text: str) -> Any:
    """What R's printout of an object has to say, where that is not its main parts."""
    if isinstance(value, Mapping):
        return {name: _as_shown(part, text) for name, part in value.items()}
    if isinstance(value, Fit) and value.form == "survfit" and _MEDIANS.search(text):
        # A curve that never falls to a half has none.
        return {role: part for role, part in value.extras.items() if role == "median"}
    # lme4's table of components has each variance and its root, and prints the roots alone unless asked.
    if isinstance(value, pd.DataFrame) and {"var2", "vcov", "sdcor"} <= set(value) and "Std.Dev." in text:
        # A group's only term needs no name.
        labels = ["grp"] if value["grp"].is_unique else ["grp", "var1", "var2"]
        shown = value[[*labels, *["vcov"] * ("Variance" in text), "sdcor"]]
        return shown.rename(columns={"vcov": "variance", "sdcor": "sd"})
    return by_years(value)


def _shown_to(p: float, text: str) -> float:
    """The last place to which R's printout shows a p-value, or the limit that it shows in its place."""
    for sign, shown in _P_VALUE.findall(text) or _LAST_COLUMN.findall(text):
        place = float(shown) if sign == "<" else 10.0 ** int(Decimal(shown).as_tuple().exponent)
        if abs(p - float(shown)) <= place:
            return place
    return 0.0


def _as_r_prints(lines: Iterable[Line], whole: Any, text: str) -> None:
    """Mark what the lines of an object owe to R's way of computing and printing it."""
    p_values, has_missing = p_values_of(whole), bool(_MISSING.search(text))
    is_test = isinstance(whole, Fit) and whole.main in (("p_value",), ("p_values",))
    for line in lines:
        # R leaves the cells without a test empty.
        line.numbers = [number for number in line.numbers if has_missing or not math.isnan(number.value)]
        line.is_data = p_values is None and not isinstance(whole, Fit | Mapping)
        for number in line.numbers:
            number.shown_to = _shown_to(number.value, text) if is_test else 0.0
            number.rounds_twice = isinstance(whole, Fit) and "std_errors" in whole.main
            if p_values is not None and len(line.row) == 1 and line.row[0].isdecimal():
                # R only numbers the models that it compares.
                number.position = int(line.row[0])
                number.labels.pop(line.row[0], None)
            number.optional = p_values is not None and number.value not in p_values.to_numpy()
            # A tail that R has subtracted from 1 is a whole multiple of its rounding unit.
            if "p" in number.name and 0 < number.value < 1 and number.value * 2**53 % 1 == 0:
                number.slack = LOST_TO_ONE


def unfolded(value: Any, *, needed: bool) -> Any:
    if isinstance(value, Fit):
        value = main_parts(value) if needed else parts(value)
    if isinstance(value, Mapping):
        return {name: unfolded(part, needed=needed) for name, part in value.items()}
    return [unfolded(part, needed=needed) for part in value] if isinstance(value, list) else value


class Side:
    """One side's printouts, numbered. Each object is also an item, titled by the line above it."""

    def __init__(self, outcome: Outcome, author: Author, judge: Judge | None) -> None:
        self.shown = dict(enumerate(outcome.shown))
        self.items: dict[int, Item] = {}
        self._author, self.outcome = author, outcome
        title = ""
        for number, one in self.shown.items():
            if not _is_object(one) or _prints_more(one):
                title = next(
                    (line for line in reversed(one.text.splitlines()) if re.search(r"\w", line)), title
                )
                # A line with a test's result is no title of what follows it.
                title = "" if _P_VALUE.search(title) else title
                continue
            code = found[1] if (found := _PRINTED.fullmatch(one.code)) and not one.name else one.code
            name = (
                f"print({one.name})"
                if one.name
                else code
                if len(code) <= _NAME_LENGTH
                else f"{code[: _NAME_LENGTH - 3]}..."
            )
            if not one.aside:
                self.items[number] = Item(
                    judge.unique(name) if judge else name,
                    lambda packed=one.packed: packed.value,  # type: ignore[misc]
                    one.name,
                    title or one.name or (code if _PART.fullmatch(code) and _is_whole(one) else ""),
                    one.place,
                    sorted_by=one.sorted_by,
                    rounding=author.declared,
                )
            title = ""

    def code_of(self, number: int) -> str:
        """The statement that displays an object, and those that assign what it reads."""
        shown = self.shown[number]
        read = set(_NAME.findall(shown.code))
        return "\n".join(
            [shown.code, *(s.text for s in self.outcome.statements if read.intersection(s.targets))]
        )

    def besides(self, items: Container[Item]) -> list[int]:
        """The numbers of its other objects."""
        return [number for number, item in self.items.items() if item not in items]

    def texts(self) -> list[tuple[int, Shown]]:
        """The plain text. An object leaves an empty line, so that what follows it has no heading."""
        return [
            (number, replace(one, text="\n") if number in self.items else one)
            for number, one in self.shown.items()
            if not one.aside
        ]

    def remarks(self) -> list[tuple[int, Shown]]:
        """The titles, and lines such as ``n=860``, that its objects print but may not hold."""
        shown = {number: self.shown[number] for number in self.items}
        return [
            (number, replace(one, text="".join(_REMARK.findall(one.text)))) for number, one in shown.items()
        ]

    def flattened(self, numbers: Iterable[int], *, needed: bool) -> list[Line]:
        found: list[Line] = []
        for number in numbers:
            item = self.items[number]
            text = self.shown[number].text
            value = unfolded(_as_shown(item.value, text) if needed else item.value, needed=needed)
            if size_of(value) <= MOST_FLATTENED:
                title = frozenset(words_of(f"{item.title} {item.key}"))
                path = item.title if np.ndim(value) == 0 and not isinstance(value, Mapping) else ""
                lines = list(lines_of(value, number, title, self._author, path))
                levels = levels_in(text[:_LONGEST_HEADINGS]) or levels_in(item.title)
                for line in lines:
                    line.confidence = levels
                    line.sort_keys = 0 if isinstance(value, Mapping) else count_keys(item.sorted_by)
                if needed:
                    _as_r_prints(lines, item.value, text)
                found += lines
                if needed and isinstance(fit := item.value, Fit):
                    found += self.lesser_parts(number, [role for role in parts(fit) if role not in fit.main])
                    found += self._quotes(number, title)
            elif isinstance(item.value, Fit) and not needed:
                found += self.flattened([number], needed=True)
        return found

    def lesser_parts(self, number: int, roles: Iterable[str]) -> list[Line]:
        """Of a test or model. They count only where the other side prints a number under their label."""
        item = self.items[number]
        own, title = parts(item.value), frozenset(words_of(f"{item.title} {item.key}"))
        plain = {role: own[role] for role in roles if role in (*PLAIN_PARTS, "p_values", "importance")}
        lines = list(lines_of(plain, number, title, self._author))
        for each in (each for line in lines for each in line.numbers):
            each.optional = True
        return lines

    def _quotes(self, number: int, title: frozenset[str]) -> Iterator[Line]:
        """These explain the numbers of the port's that equal them. ``judge_quotes`` judges the others."""
        fit = self.items[number].value
        quotes = quotes_of(fit) if fit.main == ("p_value",) else []
        for quote in (quote for quote in quotes if quote.names and quote.beside is None):
            label = f"{quote.names[0]} {quote.group}"
            for line in lines_of({label: quote.value}, number, title, self._author):
                line.numbers[0].optional = line.numbers[0].quoted = True
                yield line
