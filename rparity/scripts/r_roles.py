"""Telling results from context among an R script's variables and printouts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rparity.scripts.flow import Flow
from rparity.scripts.outcome import Role, Statement

_READER = re.compile(r"read(?:[._A-Z]\w*)+$|(?:fread|vroom|import|load|data|scan|fromJSON)$")
_PLUMBING = {
    *("c", "list", "(", "-", "+", "*", "/", "^", ":", "~", "paste", "paste0", "file.path", "here", "%>%"),
    *("as.data.frame", "as_tibble", "as.data.table", "setDT", "cols", "suppressMessages", "suppressWarnings"),
    *("col_character", "col_double", "col_integer", "col_date", "col_factor", "col_logical", "locale"),
}
# A value that is made of literals by these alone says nothing about the data.
_LITERAL = {
    *("c", "list", "-", ":", "~", "(", "file.path", "here", "as.Date", "as.formula", "numeric", "character"),
    *("data.frame", "tibble", "tribble", "matrix", "factor", "vector", "integer", "logical", "new.env"),
}
# These give facts of the machine or handles, not results.
_MACHINERY = {
    *("Sys.time", "Sys.Date", "proc.time", "system.time", "date", "Sys.getenv", "Sys.getpid", "Sys.info"),
    *("getwd", "setwd", "commandArgs", "tempfile", "tempdir", "sessionInfo", "packageVersion", "dev.off"),
    *("par", "options", "file", "gzfile", "textConnection", "dbConnect", "createWorkbook", "gc", "citation"),
    *("dir.create", "file.copy", "file.remove", "file.create", "file.rename", "unlink", "makeCluster"),
    *("library", "require", "requireNamespace", "suppressPackageStartupMessages", "txtProgressBar"),
    *("setTxtProgressBar", "theme_set", "createStyle", "dbDisconnect", "object.size", "datadist"),
}
_WRAPPERS = {"print", "invisible", "suppressMessages", "suppressWarnings", "%>%", "("}
_PATHS = {"sub", "gsub", "grep", "grepl", "normalizePath", "dirname", "basename", "[", "[["}
_LOOKS = {"head", "tail", "names", "colnames", "View"}
_CHECKS = {"stopifnot", "rm", "exists"}


@dataclass(frozen=True)
class Step:
    """A top-level statement that ran, with the global variables that it was seen to read and write."""

    file: str
    unit: str
    read: frozenset[str]
    written: frozenset[str]


class Roles:
    """The life of each variable, from what R saw between statements and what the text shows within one."""

    def __init__(self, flow: Flow, steps: Sequence[Step]) -> None:
        self.flow, self.steps = flow, steps
        self._units: dict[tuple[str, str], list[Statement]] = defaultdict(list)
        self._mentions: dict[str, list[Statement]] = defaultdict(list)
        for statement in flow.statements:
            self._units[statement.place.file, statement.unit].append(statement)
            quoted = (word for text in statement.strings for word in re.findall(r"[A-Za-z.][\w.]*", text))
            for name in {*statement.reads, *quoted}:
                self._mentions[name].append(statement)
        self._last_write: dict[str, int] = {}
        self._reads: dict[str, list[int]] = defaultdict(list)
        for number, step in enumerate(steps):
            # Assigning an equal value, or changing a data.table in place, shows only in the text.
            plain = self.statements_of(number)
            certain = plain[-1].targets if plain and not any(s.kind == "control" for s in plain) else ()
            self._last_write |= dict.fromkeys((*step.written, *certain), number)
            for name in step.read:
                self._reads[name].append(number)

    def statements_of(self, step: int) -> list[Statement]:
        if step >= len(self.steps):
            return []
        return self._units.get((self.steps[step].file, self.steps[step].unit), [])

    def writer(self, name: str) -> Statement | None:
        """The statement that last wrote a global variable."""
        if name not in self._last_write:
            return None
        within = self.statements_of(self._last_write[name])
        own = [s for s in within if name in s.targets and (not s.scope or s.kind == "global")]
        remote = [s for s in self.flow.statements if name in s.targets and s.kind == "global"]
        return next(reversed(own or remote or within), None)

    def role_of(self, name: str) -> Role:
        if (writer := self.writer(name)) is None:
            # Unless the project's start-up files made it, nothing shows that it is no result.
            return "result" if name in self._last_write else "context"
        step = self._last_write[name]
        later = any(self._uses(name, number) for number in self._reads[name] if number > step)
        own = self.statements_of(step)
        inside = not writer.scope and any(
            name in s.reads and not s.scope and self.flow.number(s) > self.flow.number(writer) for s in own
        )
        if writer.kind == "for" or (writer.loop and inside and not later and not self._grows(name, writer)):
            return "working"
        if later or inside or self.is_as_read(writer) or self.is_machinery(writer):
            return "context"
        return "constant" if self._is_literal(name, writer, own) else "result"

    def _grows(self, name: str, writer: Statement) -> bool:
        return writer.kind == "change" or name in writer.reads

    def _uses(self, name: str, step: int) -> bool:
        """Looking up a function of its name touches a variable too, and so do checks and save.image."""
        own = [
            s
            for s in self.statements_of(step)
            if not (s.kind == "call" and s.calls[-1:] and s.calls[-1] in _CHECKS)
        ]
        is_hidden = len(own) == 1 and own[0].calls == ("invisible",)
        units = {(s.place.file, s.unit) for s in own if not is_hidden}
        return any(s.scope or (s.place.file, s.unit) in units for s in self._mentions[name] if units)

    def _is_literal(self, name: str, writer: Statement, unit: Sequence[Statement]) -> bool:
        is_plain = len(unit) == 1 and writer.kind == "assign" and name in writer.targets
        return (
            is_plain
            and set(writer.calls) <= _LITERAL
            and not self.flow.sources(writer)
            and not (set(writer.reads) - {"T", "F", "pi"} and "~" not in writer.calls)
        )

    def is_as_read(self, statement: Statement) -> bool:
        others = set(statement.calls) - _PLUMBING
        is_alone = len(self._units[statement.place.file, statement.unit]) == 1
        return is_alone and statement.kind != "change" and bool(others) and all(map(_READER.match, others))

    def is_machinery(self, statement: Statement) -> bool:
        """Whether its value is the time, a path, a connection or the like."""
        calls = [call for call in statement.calls if call not in _WRAPPERS]
        if calls and calls[-1] in _MACHINERY:
            return True
        if "commandArgs" in calls and set(calls) <= {"commandArgs", *_PATHS}:
            return True
        clocks = {"Sys.time", "proc.time", "Sys.Date"}
        return not clocks.isdisjoint(calls) and set(calls) <= clocks | _PLUMBING | {
            "format",
            "round",
            "difftime",
            "[",
        }

    def is_aside(self, statement: Statement) -> bool:
        """Whether what it prints is a look at the data as read, or at the machine."""
        calls = set(statement.calls) - _WRAPPERS
        if self.is_machinery(statement) or not calls.isdisjoint({"str", "glimpse", "sessionInfo"}):
            return True
        writers = [self.flow.writer(name, statement) for name in statement.reads]
        return (
            calls <= _LOOKS and bool(writers) and all(w is not None and self.is_as_read(w) for w in writers)
        )

    def columns_as_read(self, steps: Iterable[tuple[str, int]]) -> frozenset[str]:
        return frozenset(name for name, step in steps if any(map(self.is_as_read, self.statements_of(step))))
