"""A line of a printout, its numbers with their labels, and the verdict on one of them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

# How closely a word labels a number.
NEAR, ROW, FAR = 2.0, 1.0, 0.5
Status = Literal["agree", "differ", "coarse", "missing"]


@dataclass(eq=False)
class Line:
    """A line of text, or a row of a table. ``choices`` are its words that depend on the data.

    ``stars`` are its marks of significance, or None in a printout that has none anywhere. ``symbols`` are its
    arrows and ticks, or None unless both sides write with the same ones.
    """

    text: str
    owner: int
    words: frozenset[str] = frozenset()
    choices: tuple[str, ...] = ()
    chosen: tuple[str, ...] = ()  # those of its choices that the code picks from its own phrases
    from_data: tuple[str, ...] = ()  # and those that are no name which the script gives
    peers: tuple[str, ...] = ()  # two values of one column of the data, in the order in which it names them
    around: frozenset[str] = frozenset()
    numbers: list["Number"] = field(default_factory=list)
    statement: str = ""
    is_text: bool = False
    is_tabled: bool = False  # text with several numbers, each under a heading
    group: tuple[str, ...] = ()  # the words from the data in the heading under which it is indented
    stars: tuple[str, ...] | None = None
    symbols: frozenset[str] | None = None
    sort_keys: int = 0  # by how many keys R sorted the lines that it is one of
    is_data: bool = False  # a row of a table or vector, and not of a test or model
    heading: str = ""  # the last line above it that has no results
    row: tuple[str, ...] = ()  # the words of a table row's label
    confidence: frozenset[float] = frozenset()  # the levels of its intervals, as percentages

    @property
    def typed(self) -> frozenset[str]:
        """Its words that stand in the code."""
        chosen = {word for choice in self.choices for word in choice.split()}
        return frozenset(word for word in self.words - chosen if not word[0].isdecimal())


@dataclass(eq=False)
class Number:
    """``place`` is that of the last digit, or 0 for a value known exactly. ``labels`` weigh its words.

    A ``fixed`` number stands in the code, as the 95 of "95% CI" does, so it is no result. ``unit`` is the
    word after it. It is ``in_list`` if only a comma or spaces part it from another number. An
    ``optional`` one is compared only if the other side has a number under its label. ``keys`` are the labels
    of its row and its column, where those are numbers. ``name`` holds the words that it stands right after,
    as in "Welch t(12) = 2.1". A ``quoted`` one is an optional one whose label is too common to pair it by.
    """

    value: float
    text: str
    line: Line
    owner: int
    place: float = 0.0
    labels: dict[str, float] = field(default_factory=dict)
    bound: str = ""
    percent: bool = False
    fixed: bool = False
    unit: str = ""
    units: tuple[str, ...] = ()  # the words for its currency and its unit
    in_list: bool = False
    optional: bool = False
    quoted: bool = False
    name: tuple[str, ...] = ()
    level: tuple[str, ...] = ()  # the heading of its column, where that is a group of the data's
    keys: tuple[float | None, float | None] = (None, None)
    clock: tuple[float, float] | None = None  # a date's time of day and the last place of that, in seconds
    position: int | None = None  # in a vector without names
    shown_to: float = 0.0  # the last place in R's printout of an object that holds the value exactly
    slack: float = 0.0  # how far R's own stopping error may have moved it
    rounds_twice: bool = False  # R prints a coefficient table from values that it has rounded to more places

    @property
    def is_p(self) -> bool:
        return self.name[-1:] == ("p",)

    @property
    def significant(self) -> float:
        if not self.place or not math.isfinite(self.value):
            return math.inf
        return math.floor(math.log10(abs(self.value) / self.place) + 1e-9) + 1 if self.value else 0

    def label(self, words: Iterable[str], weight: float) -> None:
        for word in words:
            self.labels[word] = max(weight, self.labels.get(word, 0.0))


@dataclass(frozen=True)
class Match:
    """A number is "coarse" where the port shows too little to tell: too few digits, or as ``why`` says.

    It would be told if the user gave the port's words for R's ``label``.
    """

    r: Number
    status: Status
    port: Number | None = None
    why: str = ""
    label: str = ""
