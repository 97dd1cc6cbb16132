"""Code as text with its calls, in either language, and changes to it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path


@dataclass(frozen=True, eq=False)
class Source:
    """A file of code, or the ``cell`` at that position among a document's. ``name`` is as in a ``Place``."""

    name: str
    text: str = field(repr=False)
    path: Path
    cell: int | None = None

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def line_of(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def edited(self, edits: Iterable["Edit"], start: int = 0, end: int | None = None) -> str:
        """The text, or a span of it, after those of the edits that lie inside."""
        end = len(self.text) if end is None else end
        own = [edit for edit in edits if edit.source is self and start <= edit.start <= edit.end <= end]
        pieces = []
        for edit in sorted(own, key=lambda edit: (edit.start, edit.end)):
            pieces += [self.text[start : edit.start], edit.text]
            start = edit.end
        return "".join([*pieces, self.text[start:end]])


@dataclass(frozen=True)
class Edit:
    """Other text for a span of a source as its owner wrote it."""

    source: Source
    start: int
    end: int
    text: str

    def overlaps(self, other: "Edit") -> bool:
        return self.source is other.source and self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Change:
    """One thing to try. The lower its ``rank``, the likelier it is.

    ``span`` is the code to show, and ``note`` says what the code alone would not. A ``free`` change is one of
    so many, such as another number, that it could hit a round value by chance. Changes to one ``subject``
    exclude each other.
    """

    edits: tuple[Edit, ...]
    span: tuple[int, int]
    rank: float
    note: str = ""
    free: bool = False
    subject: tuple[int, str] | None = None

    @property
    def source(self) -> Source:
        return self.edits[0].source

    @property
    def line(self) -> int:
        first = self.edits[0]
        return self.source.line_of(
            first.end - 1 if first.start < first.end and not first.text else first.start
        )

    def clashes(self, other: "Change") -> bool:
        same = self.source is other.source and self.subject is not None and self.subject == other.subject
        return same or any(ours.overlaps(theirs) for ours in self.edits for theirs in other.edits)


@dataclass(frozen=True)
class Parameter:
    """``default`` and ``choices`` are code. The default is empty where it is no plain constant."""

    name: str
    default: str = ""
    choices: tuple[str, ...] = ()
    positional: bool = False
    required: bool = False


@dataclass(frozen=True)
class Argument:
    """It spans from ``start`` to ``end``, and its value begins at ``value``. ``name`` is its parameter's."""

    name: str
    start: int
    value: int
    end: int


@dataclass(frozen=True)
class Call:
    """It is shown from ``start``, the function's name. ``end`` is past its closing bracket."""

    source: Source
    function: str
    start: int
    end: int
    arguments: tuple[Argument, ...]
    parameters: tuple[Parameter, ...]
    package: str = ""

    def value_of(self, argument: Argument) -> str:
        return self.source.text[argument.value : argument.end]
