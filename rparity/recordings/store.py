"""A folder of recordings: finding the one for a key, and writing it."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rparity.compare.digits import digits_of_agreement
from rparity.compare.tolerance import Tolerance
from rparity.errors import RecordingError
from rparity.files import sha256_of, write_atomically
from rparity.recordings.key import Key
from rparity.recordings.tree import from_json, layout, to_json
from rparity.values.node import Node, is_fractional, is_na
from rparity.values.reply import Reply

FORMAT = 1

# R's own last digits move between CPUs, which is no reason to rewrite a file.
_UNCHANGED = Tolerance(digits=12, floor=1e-2)
_SIGNED = ("checksum", "files", "warnings", "error", "value")
_QUOTED = re.compile(r"""["']([^"'\n]{1,1000})["']""")


@dataclass
class Store:
    """Recordings are written to ``folder``, and read from it or from the ``shared`` folders.

    ``command`` is what a user runs to record. ``used`` and ``written`` collect the files touched.
    """

    folder: Path
    command: str = "the same code with mode='record'"
    shared: tuple[Path, ...] = ()
    used: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)

    def find(self, key: Key, *, allow_rounding: bool) -> Reply | None:
        """R's recorded answer, unless the code, the inputs or a file that the code reads has changed."""
        for path in self._candidates(key, allow_rounding):
            document = _read(path)
            same = document["checksum"] == key.checksum
            if (same or key.is_rounding_of(document["checksum"], document["last_bytes"])) and all(
                Path(name).is_file() and sha256_of(Path(name)) == checksum
                for name, checksum in document["files"].items()
            ):
                self.used.add(path)
                return _reply(document)
        return None

    def _candidates(self, key: Key, allow_rounding: bool) -> Iterator[Path]:
        folders = (self.folder, *self.shared)
        yield from (path for folder in folders if (path := folder / key.file_name).exists())
        if allow_rounding:
            for folder in folders:
                yield from sorted(folder.glob(f"{key.outline[:12]}-*.json"))

    def save(self, key: Key, reply: Reply, started: float) -> None:
        """Record an answer. A recording that still agrees with it is left as it is."""
        path = self.folder / key.file_name
        self.used.add(path)
        document = {
            "format": FORMAT,
            "code": key.code,
            "inputs": {name: _describe(node) for name, node in key.inputs.entries().items()},
            "environment": dict(reply.environment),
            "drew_random": reply.drew_random,
            "warnings": list(reply.warnings),
            "error": reply.error,
            "value": to_json(reply.value),
            "files": _files_read(key, reply, started),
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
    same = all(earlier[name] == document[name] for name in ("files", "warnings", "error"))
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


def _files_read(key: Key, reply: Reply, started: float) -> dict[str, str]:
    """Checksums of the files that R opened or that the code names, except those that it wrote itself."""
    texts = [
        node.values[0] for node in key.inputs.values if node.type == "character" and len(node.values) == 1
    ]
    # Unlike Path.is_file, this answers False for text that is too long to be a name.
    names = filter(os.path.isfile, (*reply.files, *_QUOTED.findall(key.code), *filter(None, texts)))
    checksums = {}
    for path in {Path(name).resolve() for name in names}:
        if not started < path.stat().st_mtime <= time.time():
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            checksums[shown.as_posix()] = sha256_of(path)
    return dict(sorted(checksums.items()))


def _describe(node: Node) -> Any:
    """A short input in full, and the size of a long one."""
    if "data.frame" in node.classes:
        rows = len(node.values[0].values) if node.values else 0
        return f"data frame, {rows} rows: {', '.join(map(str, node.attributes['names'].values))}"
    if len(node.values) > 10 or node.type == "list":
        return f"{node.type}, length {len(node.values)}"
    values = to_json(node)["values"]
    return values[0] if len(values) == 1 else values or None
