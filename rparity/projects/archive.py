"""A script's outcome as JSON, with its values and files stored beside it under their checksums."""

import dataclasses
import gzip
import hashlib
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rparity.audit.findings import Place
from rparity.files import write_atomically
from rparity.scripts.outcome import Outcome, Packed, Shown, Statement, Variable, Written

# Nothing else can be built from a recording, and a value is only ever read as R's.
_CLASSES = {kind.__name__: kind for kind in (Outcome, Place, Shown, Statement, Variable, Written)}


class Archive:
    """Equal values are stored once, so pairs that read the same data share it. ``used`` names those met."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.used = folder, set[str]()
        self._unpacked: tempfile.TemporaryDirectory[str] | None = None

    def store(self, value: Any) -> Any:
        if isinstance(value, Packed):
            return {"value": self._put(value.data)}
        if isinstance(value, Path):
            return {"file": [value.name, self._put(value.read_bytes())]}
        if isinstance(value, Place):
            return {"Place": [value.file, value.line]}
        if dataclasses.is_dataclass(value):
            own = ((f, getattr(value, f.name)) for f in dataclasses.fields(value) if f.compare)
            return {type(value).__name__: {f.name: self.store(v) for f, v in own if v != f.default}}
        if isinstance(value, Mapping):
            return {"map": {name: self.store(part) for name, part in value.items()}}
        if isinstance(value, frozenset):
            return {"set": sorted(value)}
        return list(map(self.store, value)) if isinstance(value, list | tuple) else value

    def load(self, stored: Any) -> Any:
        """Files are unpacked into a folder that lasts as long as the archive."""
        if not isinstance(stored, dict):
            return tuple(map(self.load, stored)) if isinstance(stored, list) else stored
        ((kind, content),) = stored.items()
        if kind == "value":
            return Packed("R", self._get(content))
        if kind == "file":
            return self._unpack(*content)
        if kind == "set":
            return frozenset(content)
        if kind == "Place":
            return Place(*content)
        parts = {name: self.load(part) for name, part in content.items()}
        return parts if kind == "map" else _CLASSES[kind](**parts)

    def _put(self, data: bytes) -> str:
        self.used.add(checksum := _checksum(data))
        try:
            self._get(checksum)
        except ValueError:
            write_atomically(self.folder / f"{checksum}.gz", gzip.compress(data, 6, mtime=0))
        return checksum

    def _get(self, checksum: str) -> bytes:
        file = self.folder / f"{checksum}.gz"
        try:
            data = gzip.decompress(file.read_bytes())
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{self.folder.name}/{file.name} is missing or cannot be read") from error
        if _checksum(data) != checksum:
            raise ValueError(f"{self.folder.name}/{file.name} was edited after R gave it")
        return data

    def _unpack(self, name: str, checksum: str) -> Path:
        data = self._get(checksum)
        self._unpacked = self._unpacked or tempfile.TemporaryDirectory(prefix="rparity-")
        (folder := Path(self._unpacked.name, checksum)).mkdir(exist_ok=True)
        (file := folder / Path(name).name).write_bytes(data)
        return file


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
