"""R's side of a pair, stored with all that it came from, so that a change to any of it is noticed."""

import functools
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rparity.errors import RecordingError
from rparity.files import sha256_of, write_atomically
from rparity.projects.archive import Archive
from rparity.projects.pairs import Pair
from rparity.recordings.sources import changes_to_packages
from rparity.sandbox.mirror import is_environment
from rparity.scripts.outcome import Outcome
from rparity.scripts.project import Setup

FORMAT = 1
_VALUES = "values"
# R reads these before the script starts, so a new one matters as much as a changed one.
_START_UP = (".Rprofile", ".Renviron", "renv.lock")
_SEEKS = {"file.exists", "file_exists", "file_test", "is_file"}
# These list a folder in compiled code, where nobody sees which.
_LISTS_UNSEEN = {"dir_ls", "dir_map", "dir_info", "dir_walk", "open_dataset"}
_STORED_VALUE = re.compile(r"[0-9a-f]{32}\.gz")


class _LaterFormat(RecordingError):
    """A recording from a later rparity, which must not be overwritten."""


class Recording:
    def __init__(self, pair: Pair, setup: Setup) -> None:
        self._pair, self._setup = pair, setup
        self.file, self._archive = file_of(pair), Archive(pair.recordings / _VALUES)

    @functools.cached_property
    def _document(self) -> dict[str, Any]:
        return _read(self.file)

    def changes(self, libraries_of: Callable[[str, bool], Sequence[Path]]) -> list[str]:
        """Why R's answer could now be another.

        ``libraries_of`` takes the version of the R that was recorded, and whether it was the user's own.
        """
        document, root = self._document, self._pair.root
        changes = [
            f"the pair's {key} setting has changed"
            for key, value in self._request().items()
            if document["request"].get(key) != value
        ]
        for name, before in document["files"].items():
            if (now := _checksum_of(root / name)) != before:
                changes.append(
                    f"{name} {'is gone' if now is None else 'has changed' if before else 'is new'}"
                )
        for folder, before in document["folders"].items():
            names = self._listing(folder, document["written"])
            changes += [f"{folder} has gained {name}" for name in sorted({*names} - {*before})]
            changes += [f"{folder} has lost {name}" for name in sorted({*before} - {*names})]
        libraries = libraries_of(document["environment"]["R"], document["own_r"])
        return changes + list(changes_to_packages(document, libraries, builds=False))

    def load(self) -> dict[str, Outcome]:
        """Each run that was stored."""
        try:
            return {name: self._archive.load(run) for name, run in self._document["runs"].items()}
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(self.file, error) from error

    def save(self, runs: Mapping[str, Outcome]) -> None:
        """The first run is the script as written."""
        try:
            _read(self.file)
        except _LaterFormat:
            raise
        except (FileNotFoundError, RecordingError):
            pass
        outcome, setup = next(iter(runs.values())), self._setup
        archive, root = self._archive, self._pair.root
        start_up = (setup.name_of(folder / name) for folder in (root, setup.folder) for name in _START_UP)
        written = sorted({*(file.name for file in outcome.written), *outcome.figures})
        sought = {setup.name_of(setup.folder / name) for name in _files_sought(outcome)} - set(written)
        names = sorted({setup.name_of(setup.script), *outcome.sources, *outcome.read, *start_up, *sought})
        stored = {name: archive.store(run) for name, run in runs.items()}
        document = {
            "format": FORMAT,
            "request": self._request(),
            "own_r": bool(self._pair.rscript),
            "files": {name: _checksum_of(root / name) for name in names},
            "folders": {folder: self._listing(folder, written) for folder in _folders_listed(outcome)},
            "written": written,
            "environment": dict(outcome.environment),
            "runs": {
                name: run
                for i, (name, run) in enumerate(stored.items())
                if not i or run != stored[next(iter(runs))]
            },
            "values": sorted(archive.used),
        }
        document["signature"] = _signature(document)
        write_atomically(self.file, _laid_out(document) + "\n")

    def _request(self) -> dict[str, Any]:
        pair = self._pair
        folder = self._setup.name_of(self._setup.folder)
        return {"r": pair.r, "folder": folder, "arguments": list(pair.arguments), "profile": pair.profile}

    def _listing(self, folder: str, written: Iterable[str]) -> list[str]:
        """The files below a folder that the script listed, less its own output and what tools leave about."""
        top, root = self._pair.root / folder, self._pair.root
        found = []
        for parent, folders, files in os.walk(top):
            folders[:] = [name for name in folders if self._holds_data(Path(parent, name))]
            found += [Path(parent, name) for name in files if not name.startswith(".")]
        own = {os.path.normpath(root / name) for name in written}
        return sorted(path.relative_to(top).as_posix() for path in found if os.path.normpath(path) not in own)

    def _holds_data(self, folder: Path) -> bool:
        is_ours = folder.resolve() == self._pair.recordings.resolve()
        return not (folder.name.startswith((".", "__")) or is_ours or is_environment(folder))


def _files_sought(outcome: Outcome) -> set[str]:
    """The files that the script may have asked after. One that was absent matters once it is there."""
    asking = [statement for statement in outcome.statements if _SEEKS.intersection(statement.calls)]
    variables = {name for statement in asking for name in statement.reads}
    asking += [statement for statement in outcome.statements if variables.intersection(statement.targets)]
    texts = {text for s in asking for text in (*s.strings, "/".join(s.strings))}
    return {text for text in texts if re.fullmatch(r"[^\n]{1,200}\.\w+", text)}


def _folders_listed(outcome: Outcome) -> list[str]:
    unseen = any(_LISTS_UNSEEN.intersection(statement.calls) for statement in outcome.statements)
    return sorted({*outcome.listed, *(str(Path(name).parent) for name in outcome.read if unseen)})


def file_of(pair: Pair) -> Path:
    return pair.recordings / f"{quote(pair.name.replace('+', '%2B').replace('/', '+'), safe='+')}.json"


def prune(pairs: list[Pair]) -> list[Path]:
    """Delete the values that no recording uses. Returns the recordings that belong to none of the pairs."""
    folder = pairs[0].recordings
    try:
        documents = {file: _read(file) for file in folder.glob("*.json")}
    except RecordingError:
        # What an unreadable recording uses is unknown.
        return []
    used = {f"{checksum}.gz" for document in documents.values() for checksum in document["values"]}
    for file in folder.glob(f"{_VALUES}/*"):
        if _STORED_VALUE.fullmatch(file.name) and file.name not in used:
            file.unlink()
    return sorted(documents.keys() - set(map(file_of, pairs)))


def _read(file: Path) -> dict[str, Any]:
    try:
        document = json.loads(file.read_bytes())
        if document["format"] != FORMAT:
            problem = f"{file} has format {document['format']}, and this rparity reads format {FORMAT}."
            raise _LaterFormat(f"{problem} Upgrade it.")
        if document["signature"] != _signature(document):
            raise ValueError("it was edited after R gave it")
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(file, error) from error
    return document


def _damaged(file: Path, error: Exception) -> RecordingError:
    return RecordingError(f"{file.name} is damaged ({error}). Restore it, or run: rparity audit --record")


def _signature(document: Mapping[str, Any]) -> str:
    signed = {key: value for key, value in document.items() if key != "signature"}
    return hashlib.sha256(json.dumps(signed).encode()).hexdigest()


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON in which whatever is short stays on one line, so that a diff shows which statement changed."""
    if len(flat := json.dumps(value)) <= 400 or not isinstance(value, dict | list):
        return flat
    inner = indent + " "
    lines: Iterator[str] = (_laid_out(part, inner) for part in value)
    if isinstance(value, dict):
        lines = (f"{json.dumps(key)}: {_laid_out(part, inner)}" for key, part in value.items())
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{flat[-1]}"


def _checksum_of(file: Path) -> str | None:
    if not file.is_file():
        return None
    status = file.stat()
    return _remembered(file, status.st_ino, status.st_size, status.st_ctime_ns)


@functools.lru_cache(maxsize=4096)
def _remembered(file: Path, *identity: int) -> str:
    """Many pairs read the same large data."""
    return sha256_of(file)
