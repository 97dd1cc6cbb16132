"""A folder of recordings: finding the one for a key, and writing it."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from rparity.compare.digits import digits_of_agreement
from rparity.compare.tolerance import Tolerance
from rparity.errors import RecordingError
from rparity.files import write_atomically
from rparity.recordings.key import Key
from rparity.recordings.sources import changes_on_disk, changes_to_packages, sources_of
from rparity.recordings.tree import from_json, layout, to_json
from rparity.values.node import Node, is_fractional, is_na
from rparity.values.reply import Reply

FORMAT = 1

# R's own last digits move between CPUs, which is no reason to rewrite a file.
_UNCHANGED = Tolerance(digits=12, floor=1e-2)
_SIGNED = ("checksum", "files", "warnings", "error", "value")


@dataclass(frozen=True)
class Stale:
    """A recording of this code and these inputs that no longer holds, and the change that ended it."""

    change: str


@dataclass
class Store:
    """Recordings are written to ``folder``, and read from it or from the ``shared`` folders.

    ``command`` is what a user runs to record. ``used`` and ``written`` collect the files touched.
    ``reference`` recordings stand for the versions of R and packages that they name, whatever is installed.
    """

    folder: Path
    command: str = "the same code with mode='record'"
    shared: tuple[Path, ...] = ()
    reference: bool = False
    used: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)

    def find(
        self,
        key: Key,
        folder: Path,
        libraries: Callable[[str], Sequence[Path]],
        *,
        last_resort: bool,
    ) -> Reply | Stale | None:
        """R's recorded answer for code that runs in ``folder``, or why it no longer holds.

        ``libraries`` gives the package libraries of a version of R. Where a recording is the ``last_resort``,
        it also answers for inputs that differ by rounding, and for another build of a package.
        """
        stale = None
        for path, document in self._matches(key, last_resort):
            changes = changes_on_disk(document, folder)
            if not self.reference:
                visible = libraries(document["environment"]["R"])
                changes = chain(changes, changes_to_packages(document, visible, builds=not last_resort))
            self.used.add(path)
            if (change := next(changes, None)) is None:
                return _reply(document)
            stale = stale or Stale(change)
        return stale

    def _matches(self, key: Key, allow_rounding: bool) -> Iterator[tuple[Path, dict[str, Any]]]:
        for asked in filter(None, (key, key.with_nan)):
            for path in self._candidates(asked, allow_rounding):
                document = _read(path)
                if (asked is key or "sources" not in document) and (
                    document["checksum"] == asked.checksum
                    or asked.is_rounding_of(document["checksum"], document["last_bytes"])
                ):
                    yield path, document

    def _candidates(self, key: Key, allow_rounding: bool) -> Iterator[Path]:
        folders = (self.folder, *self.shared)
        yield from (path for folder in folders if (path := folder / key.file_name).exists())
        if allow_rounding:
            for folder in folders:
                yield from sorted(folder.glob(f"{key.outline[:12]}-*.json"))

    def save(self, key: Key, reply: Reply, folder: Path) -> None:
        """Record an answer. A recording that still agrees with it is left as it is."""
        path = self.folder / key.file_name
        self.used.add(path)
        watched = {**reply.watched, "packages": {}} if self.reference else reply.watched
        files, sources = sources_of(watched, folder)
        document = {
            "format": FORMAT,
            "code": key.code,
            "inputs": {name: _describe(node) for name, node in key.inputs.entries().items()},
            "environment": dict(reply.environment),
            "drew_random": reply.drew_random,
            "warnings": list(reply.warnings),
            "error": reply.error,
            "value": to_json(reply.value),
            "files": files,
            "sources": sources,
            "checksum": key.checksum,
            "last_bytes": key.last_bytes,
        }
        document["signature"] = _signature(document)
        if not _still_agrees(path, document, reply.value):
            write_atomically(path, layout(document) + "\n")
            self.written.add(path)


def _signature(document: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps([document[name] for name in _SIGNED]).encode()).hexdigest()


def _read(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
        if document["format"] != FORMAT:
            raise _OtherFormat(
                f"{path} has format {document['format']}, and this rparity reads format {FORMAT}. Upgrade it."
            )
        if document["signature"] != _signature(document):
            raise ValueError("its answer was edited after R gave it")
    except (ValueError, KeyError, TypeError) as error:
        raise RecordingError(f"{path} is damaged ({error}). Restore it, or record it again.") from error
    return document


class _OtherFormat(RecordingError):
    """A recording from a later rparity, which must not be overwritten."""


def _reply(document: dict[str, Any]) -> Reply:
    return Reply(
        from_json(document["value"]),
        tuple(document["warnings"]),
        document["error"],
        document["environment"],
        document["drew_random"],
    )


def _still_agrees(path: Path, document: dict[str, Any], value: Node) -> bool:
    try:
        earlier = _read(path)
    except _OtherFormat:
        raise
    except (FileNotFoundError, RecordingError):
        return False
    earlier.setdefault("sources", {})
    same = all(
        earlier[name] == document[name] for name in ("environment", "files", "sources", "warnings", "error")
    )
    return same and _same_value(from_json(earlier["value"]), value)


def _same_value(old: Node, new: Node) -> bool:
    if old.type != new.type or len(old.values) != len(new.values):
        return False
    if old.attributes.keys() != new.attributes.keys():
        return False
    if not all(_same_value(attribute, new.attributes[name]) for name, attribute in old.attributes.items()):
        return False
    if old.type == "list":
        return all(map(_same_value, old.values, new.values))
    if old.type == "double" and not old.classes and is_fractional(new.values).any():
        within = digits_of_agreement(old.values, new.values, _UNCHANGED)[1]
        return bool(within.all()) and np.array_equal(is_na(old.values), is_na(new.values))
    return to_json(Node(old.type, old.values)) == to_json(Node(new.type, new.values))


def _describe(node: Node) -> Any:
    """A short input in full, and the size of a long one."""
    if "data.frame" in node.classes:
        rows = len(node.values[0].values) if node.values else 0
        return f"data frame, {rows} rows: {', '.join(map(str, node.attributes['names'].values))}"
    if len(node.values) > 10 or node.type == "list":
        return f"{node.type}, length {len(node.values)}"
    values = to_json(node)["values"]
    return values[0] if len(values) == 1 else values or None
