"""Writing files so that none is ever left half written."""

import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path


def write_all(contents: Mapping[Path, str]) -> None:
    """Write each text beside its file, and put them in place only once all are complete."""
    drafts: dict[Path, Path] = {}
    try:
        for path, text in contents.items():
            if path.exists() and not path.is_file():
                # A pipe or a device cannot be replaced by a file.
                path.write_text(text, encoding="utf-8")
                continue
            target = path.resolve()
            drafts[target] = draft = target.with_name(f".pycal-{secrets.token_hex(8)}.tmp")
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            draft.write_text(text, encoding="utf-8")
        for target, draft in drafts.items():
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()
