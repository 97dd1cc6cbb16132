"""What the statements of either language show: which rows were sorted, and who wrote a file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from rparity.audit.findings import Place
from rparity.scripts.outcome import Statement

_SORTS = {"arrange", "order", "sort", "setorder", "setorderv", "slice_max", "slice_min", "sort_by"}
# After one of these, the order of the rows is the function's own affair again.
_REGROUPS = {
    *(
        "summarise",
        "summarize",
        "reframe",
        "count",
        "aggregate",
        "merge",
        "tapply",
        "table",
        "xtabs",
        "split",
    ),
    *("dcast", "melt", "reshape", "pivot_longer", "lm", "glm", "quantile", "unique", "factor", "sample"),
}
# Sorting rows prepares for these, which then keep the order without anyone having asked for it.
_RUNNING = {"lag", "lead", "shift", "cumsum", "cumprod", "cummax", "cummin", "fill", "diff"}
_WRITES = re.compile(r"^(f?write|save|export|sink$|dump|to_|sink_|open$|capture.output$|ExcelWriter$)")
_ROUNDED = re.compile(r"\b(?:round|signif)\((?:[\w.]+\$)?([\w.]+) *[,)]")
_MOST_STEPS_BACK = 20


class Flow:
    """The statements of one side, indexed."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self._order = {id(statement): number for number, statement in enumerate(statements)}
        self._writers: dict[str, list[Statement]] = defaultdict(list)
        self._bodies: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            self._bodies[statement.scope].append(statement)
            for target in statement.targets:
                self._writers[target].append(statement)

    def number(self, statement: Statement) -> int:
        return self._order[id(statement)]

    def writer(self, name: str, before: Statement) -> Statement | None:
        """The statement that last wrote a variable, as far as the text shows."""
        earlier = [s for s in self._writers.get(name, ()) if self.number(s) < self.number(before)]
        return next((s for s in reversed(earlier) if s.scope in (before.scope, "")), None)

    def sources(self, statement: Statement) -> frozenset[str]:
        """The variables that feed a statement, directly or through others."""
        found: set[str] = set()
        pending, seen = [statement], {id(statement)}
        for current in pending:
            for name in current.reads:
                if (writer := self.writer(name, current)) and id(writer) not in seen:
                    found.add(name)
                    seen.add(id(writer))
                    pending.append(writer)
        return frozenset(found)

    def sorted_by(self, statement: Statement | None) -> tuple[str, ...] | None:
        """The names in the sorting that gave a statement's rows their order, or None if none did."""
        is_looped, rounded = False, set[str]()
        for _ in range(_MOST_STEPS_BACK):
            if statement is None:
                break
            is_looped |= statement.kind == "for"
            # A loop over a column's sorted values lists the groups, and ranks nothing.
            if is_looped and statement.calls[-2:] == ("unique", "sort"):
                return None
            for call in reversed(statement.calls):
                rounded.update(_ROUNDED.findall(statement.text) if call in ("round", "signif") else ())
                if call in _SORTS:
                    keys = _sort_keys(statement.text, call)
                    # Rows that tie once their key is rounded did not tie in the sort.
                    return keys if rounded.isdisjoint(keys) else ()
                if call in _REGROUPS or call in _RUNNING:
                    return None
                if call and self._bodies.get(call) and call != statement.scope:
                    statement = self._bodies[call][-1]
                    break
            else:
                writers = (self.writer(name, statement) for name in statement.reads)
                statement = next(filter(None, writers), None)
        return None

    def writer_of_file(self, name: str, units: Iterable[tuple[str, str]] = ()) -> Statement | None:
        """The statement that names a file, or else the only likely one. ``units`` narrow the search."""
        writing = [s for s in self.statements if any(map(_WRITES.match, s.calls))]
        base = PurePath(name).name

        def names_it(statement: Statement) -> bool:
            writers = filter(None, (self.writer(read, statement) for read in statement.reads))
            own = (statement, *(writer for writer in writers if len(writer.calls) < 3))
            return any(PurePath(text).name == base for one in own for text in one.strings)

        units = set(units)
        timely = [s for s in writing if (s.place.file, s.unit) in units]
        for found in (list(filter(names_it, writing)), timely, writing * (len(writing) == 1)):
            if found:
                return found[-1]
        return None

    def at(self, place: Place) -> Statement | None:
        """The innermost statement on a line."""
        around = [
            s for s in self.statements if s.place.file == place.file and s.place.line <= place.line <= s.end
        ]
        return min(around, key=lambda s: (s.end - s.place.line, not s.text), default=None)


def _sort_keys(text: str, call: str) -> tuple[str, ...]:
    depth, inside = 1, text.rpartition(f"{call}(")[2]
    for position, character in enumerate(inside):
        depth += (character == "(") - (character == ")")
        if not depth:
            inside = inside[:position]
            break
    names = re.findall(r"(?<![\w.])[A-Za-z][\w.]*+(?!\s*[(=$])", inside)
    return tuple(name for name in names if name not in ("TRUE", "FALSE", "NA"))
