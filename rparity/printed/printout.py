"""The numbers that R prints for a test or model, most of which need no partner."""

import bisect
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from rparity.compare.tolerance import Tolerance
from rparity.printed.confidence import levels_in
from rparity.printed.lines import NEAR, ROW, Line, Number
from rparity.printed.numbers import LEAST_SIGNIFICANT, agreement, allow_stopping_error, is_telling
from rparity.printed.reading import Author, Piece, read_lines
from rparity.printed.words import words_of

RECOGNISED = Tolerance(4)
# Each solver has its own counts, and a fixed dispersion is not the one that people estimate.
_NO_RESULTS = re.compile(r"^(Call|data:|alternative)|~|iterations|tolerance|deriv|taken to be 1\)")
_IN_HEADINGS = re.compile(r"(?<=er )\.\d+|0\.\d+(?=[LU]CL)|\d+(?=% CI| percent)|(?<=\)\^)2")
_GROUP = re.compile(r"\bprop (\d)")
_SAMPLES = re.compile(r"^data: +(.+?) and (.+)", re.MULTILINE)
_PLAIN = re.compile(r"[<>]? *-?\d+(\.\d+)?(e[-+]\d{2,3})?")
# The share by which rounding may have moved a number of three digits or more, and a shorter one.
_ROUNDING, _SHORT_ROUNDING = 0.006, 0.5
_LARGEST_EXPONENT, _LEAST_ROUNDED = 10, 10
Slot = tuple[frozenset[str], int]


def are_equal(r: Number, port: Number) -> bool:
    return agreement(r, port, RECOGNISED) != "differ"


def is_whole(number: Number) -> bool:
    return number.value % 1 == 0 and "." not in number.text.removesuffix(".0")


def is_a_row(line: Line) -> bool:
    return len(line.numbers) > 2 and not re.search(r"[=:] *[-\d]", line.text)


def subject_of(line: Line) -> frozenset[str]:
    """The words of a line, with a row's headings."""
    words = line.words | line.around if is_a_row(line) else line.words
    return frozenset(filter(str.isalpha, words))


def slot_of(r: Number) -> Slot:
    """Where a number stands in R's printout, which is the same for another model of the kind."""
    return subject_of(r.line), r.line.numbers.index(r)


def _is_a_pair(line: Line) -> bool:
    """Two estimates, or the ends of an interval."""
    return len(line.numbers) == 2 and not any(map(str.isalpha, line.words))


def _counts_columns(line: Line) -> bool:
    steps = {after.value - before.value for before, after in pairwise(line.numbers)}
    return steps == {1} and len(line.numbers) == len(line.text.split())


def _stands_alone(number: Number) -> bool:
    """The 2 of ``I(x^2)`` and of ``poly(x, 2)`` is part of a label."""
    alone = rf"(?:^|[ =(]){re.escape(' '.join(number.text.split()))}(?:$|[ ,;]|(?<!, .)\))"
    is_blank = number.text == "NA" and is_a_row(number.line)
    return is_blank or bool(_PLAIN.fullmatch(number.text) and re.search(alone, number.line.text))


@dataclass(eq=False)
class Printout:
    """``converged`` is the text of a tightened rerun, if any. ``terms`` are the words of its rows.

    Python's libraries have other statistics for its ``rivals``.
    """

    text: str
    converged: str
    terms: Collection[str]
    rivals: Collection[float]

    @cached_property
    def numbers(self) -> list[Number]:
        found = self._read(self.text)
        allow_stopping_error(found, self._read(self.converged))
        return found

    def _read(self, text: str) -> list[Number]:
        library = Author("", ())
        text = _IN_HEADINGS.sub(lambda found: " " * len(found[0]), _GROUP.sub(r"prop_\1", text))
        lines = read_lines([Piece(text, "summary()", 0)], library, library)
        for line in lines:
            is_result = not (_NO_RESULTS.search(line.text) or _counts_columns(line))
            line.numbers = [number for number in line.numbers if is_result and _stands_alone(number)]
            for number in (number for number in line.numbers if math.isfinite(number.value)):
                number.place = float(f"1e{Decimal(number.text.lstrip('<> ')).as_tuple().exponent}")
                # A small whole number is a count, unless R calls it a statistic.
                is_count = (
                    number.place == 1 and abs(number.value) < _LEAST_ROUNDED and "chisq" not in number.name
                )
                number.place *= not is_count
            if _is_a_pair(line):
                self._label_pair(line)
        return [number for line in lines for number in line.numbers]

    def _label_pair(self, line: Line) -> None:
        """The ends of an interval have no headings, and a test's samples x and y are named with its data."""
        samples = _SAMPLES.search(self.text)
        if samples and line.numbers[1].name[-1:] == ("y",):
            for number, sample in zip(line.numbers, samples.groups(), strict=True):
                number.label(words_of(sample), NEAR)
        elif "ci" in line.around and "estimate" not in line.around:
            for number, end in zip(line.numbers, ("lower", "upper"), strict=True):
                number.name, number.labels = (end,), {end: NEAR, "ci": ROW}

    @cached_property
    def bounds(self) -> list[Number]:
        return [number for number in self.numbers if number.bound == "<"]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.text))

    @cached_property
    def slots(self) -> set[Slot]:
        return set(map(slot_of, self.numbers))

    def implies(self, port: Number, *, is_turned: bool) -> bool:
        """Whether people work the number out from these, as a difference, or a root under a name of its own.

        The port ``is_turned`` if it may have taken a contrast the other way round.
        """
        own = [number.value for number in self.numbers if is_telling(number)]
        found = [-x for x in own if is_turned]
        found += [100 * x for x in own if "%" in port.line.text.replace("% CI", "")]
        for a, b in (n.line.numbers for n in self.numbers if _is_a_pair(n.line)):
            found += [a.value - b.value, b.value - a.value, (a.value + b.value) / 2]
        if any(word.isalpha() and word not in self.words for word in port.name[-1:]):
            found += [math.copysign(size, port.value) for x in own for size in (abs(x) ** 0.5, x * x)]
            found += [math.exp(x) for x in own if abs(x) < _LARGEST_EXPONENT]
        reach = port.place / 2 + 10 ** (1 - RECOGNISED.digits) * abs(port.value)
        return is_telling(port) and any(abs(x - port.value) <= reach for x in found)

    @cached_property
    def confidence(self) -> frozenset[float]:
        return levels_in(self.text)


class Index:
    """The numbers of several printouts by their values, each with its ``source``."""

    def __init__(self, printouts: Iterable[Printout]) -> None:
        self.source = {number: printout for printout in printouts for number in printout.numbers}
        self._sorted: dict[float, list[Number]] = defaultdict(list)
        for number in sorted(
            (r for r in self.source if math.isfinite(r.value)), key=lambda number: number.value
        ):
            is_short = number.significant < LEAST_SIGNIFICANT
            self._sorted[_SHORT_ROUNDING if is_short else _ROUNDING].append(number)
        self._equal: dict[Number, list[Number]] = {}

    def equal_to(self, port: Number) -> list[Number]:
        if port not in self._equal:
            near: list[Number] = []
            for value in (port.value, port.value / 100)[: (1 + port.percent) * math.isfinite(port.value)]:
                for rounding, numbers in self._sorted.items():
                    reach = 0 if is_whole(port) else rounding * abs(value) + port.place / 2
                    start = bisect.bisect_left(numbers, value - reach, key=lambda number: number.value)
                    near += numbers[start : bisect.bisect(numbers, value + reach, key=lambda n: n.value)]
            self._equal[port] = [r for r in near if are_equal(r, port)]
        return self._equal[port]

    def surely_equal_to(self, port: Number) -> list[Number]:
        return list(filter(is_telling, self.equal_to(port))) if is_telling(port) else []

    def quoted_in(self, numbers: Iterable[Number], around: Collection[Printout]) -> set[Printout]:
        """``around`` are those that the line stands among. Another of their kind is quoted out of place."""
        found: set[Printout] = set()
        for equal in map(self.surely_equal_to, numbers):
            in_place = (r for r in equal if not any(slot_of(r) in each.slots for each in around))
            own = {self.source[r] for r in equal}.intersection(around)
            found |= own or {self.source[r] for r in in_place}
        return found
