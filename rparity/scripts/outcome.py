"""What a script leaves behind: variables, printouts and files. It is plain data, with relative paths."""

import pickle
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from rparity.audit.findings import Place
from rparity.objects import from_r
from rparity.sandbox.run import Remains
from rparity.values import wire

# A "constant" is never read; one that is read is context. A "working" value belongs to one pass of a loop.
# "data" is context that a port has read and left as it was.
Role = Literal["result", "context", "data", "constant", "working"]
Kind = Literal["assign", "global", "change", "call", "for", "control", "function"]
_MOST_ROWS = 10_000
_TYPES_IN = ("data.frame", "tibble", "tribble")
FIGURES = frozenset({".png", ".pdf", ".svg", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".eps", ".ps", ".gif"})


@dataclass(frozen=True)
class Packed:
    """A value as its script's process saved it. It is read only if somebody looks."""

    language: Literal["R", "Python"]
    data: bytes = field(repr=False)

    @cached_property
    def value(self) -> Any:
        return from_r(wire.load(self.data)) if self.language == "R" else pickle.loads(self.data)


@dataclass(frozen=True)
class Statement:
    """One statement, without those nested in it. ``scope`` names the function that holds it, if any.

    ``unit`` identifies its top-level statement. ``calls`` are in the order in which they finish.
    """

    place: Place
    end: int
    unit: str
    kind: Kind
    targets: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    strings: tuple[str, ...] = ()
    text: str = ""
    scope: str = ""
    loop: bool = False


@dataclass(frozen=True)
class Variable:
    """A variable at the script's end, with the statement that last wrote it.

    ``as_read`` are a table's columns that are still as they were read from a file. ``sources`` are the
    variables that it was computed from, directly or not. ``sorted_by`` is None unless its rows were sorted.
    """

    packed: Packed
    role: Role
    place: Place | None = None
    as_read: frozenset[str] = frozenset()
    sources: frozenset[str] = frozenset()
    sorted_by: tuple[str, ...] | None = None

    @property
    def value(self) -> Any:
        return self.packed.value


@dataclass(frozen=True)
class Shown:
    """Something printed or displayed: an object with its printout, or plain text.

    ``code`` is the statement, and ``name`` the variable if the object is one. What is ``aside`` is no result,
    such as a look at the data as read.
    """

    text: str
    place: Place | None = None
    packed: Packed | None = None
    code: str = ""
    name: str = ""
    aside: bool = False
    sorted_by: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Written:
    """A file that the script wrote. It can be read at ``path`` for as long as its ``Outcome`` lives.

    ``local`` is its name from the script's working folder. R itself unpacks the files in its own formats.
    """

    name: str
    local: str
    path: Path
    place: Place | None = None
    packed: Packed | None = None
    sorted_by: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Outcome:
    """One run of a script.

    ``sources`` holds the text of each file of code that ran. ``read`` and ``listed`` are the project's files
    and folders that it looked at. ``effects`` say why it must not be run again. ``unnamed`` are the first few
    models that it fitted and kept in no variable. ``files`` locates all that it wrote, figures too, in
    the ``remains``.
    """

    variables: Mapping[str, Variable]
    shown: tuple[Shown, ...] = ()
    written: tuple[Written, ...] = ()
    figures: tuple[str, ...] = ()
    statements: tuple[Statement, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict)
    read: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    drew_random: bool = False
    moved: bool = False
    environment: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    unnamed: tuple[Packed, ...] = ()
    files: Mapping[str, Path] = field(default_factory=dict, repr=False, compare=False)
    remains: Remains | None = field(default=None, repr=False, compare=False)

    def save(self, folder: Path) -> None:
        """Copy what the script wrote and printed to a folder."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, path in self.files.items():
            target = folder.joinpath(*(part for part in Path(name).parts if part != ".."))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        (folder / "printed.log").write_text("".join(one.text for one in self.shown), "utf-8")

    @cached_property
    def columns(self) -> set[str]:
        """The headings of all its tables."""
        return {label for held in self.variables.values() for label in getattr(held.value, "columns", ())}

    @cached_property
    def levels(self) -> dict[str, object]:
        """The texts in the first rows of the tables that it read or typed, each with a column that has it."""
        loaded = {
            name
            for each in self.statements
            if any(call.startswith("read") or (call in _TYPES_IN and not each.reads) for call in each.calls)
            for name in each.targets
        }
        data = (held.value for name, held in self.variables.items() if held.as_read or name in loaded)
        read = (table for table in data if hasattr(table, "select_dtypes"))
        columns = (
            each for table in read for each in table.head(_MOST_ROWS).select_dtypes(exclude="number").items()
        )
        return {cell: label for label, cells in columns for cell in cells.to_numpy() if isinstance(cell, str)}

    def values(self) -> Iterator[Any]:
        """Every variable's value, with those inside lists and dictionaries."""
        pending = [held.value for held in self.variables.values()] + [fit.value for fit in self.unnamed]
        for value in pending:
            yield value
            if isinstance(value, dict | list):
                pending.extend(value.values() if isinstance(value, dict) else value)
