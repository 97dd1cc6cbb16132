"""Writing and fingerprinting files."""

import hashlib
import uuid
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the whole new one, whatever happens meanwhile."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    if path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, is written to and never replaced.
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
