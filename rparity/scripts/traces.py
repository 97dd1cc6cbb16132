"""The part of an outcome that both languages share: files read and written, and effects beyond the copy."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from rparity.sandbox.mirror import is_environment
from rparity.sandbox.run import Remains
from rparity.scripts.flow import Flow
from rparity.scripts.outcome import FIGURES, Outcome, Written
from rparity.scripts.project import Setup

_SYSTEM = ("/dev/", "/proc/", "/sys/", "/etc/", "/usr/", "/var/", "/run/", "/System/", "/Library/")
_HISTORY = (".RData", ".Rhistory")


def _written_since(paths: Iterable[Path], start: float) -> list[Path]:
    """The files among ``paths``, and directly in its folders, that have been written."""
    paths = [path for path in paths if not f"{path}/".startswith(_SYSTEM)]
    found = (file for path in paths for file in (path.iterdir() if path.is_dir() else [path]))
    return [file for file in found if file.is_file() and start <= file.stat().st_mtime <= time.time()]


class Traces:
    """It is given a script's ``remains`` when that has ended."""

    def __init__(self, setup: Setup, sources: Mapping[Path, str]) -> None:
        """``sources`` are the files whose text is not the user's own, such as a notebook's cells."""
        self._setup, self._sources = setup, sources
        self.remains: Remains

    def name_of(self, path: str | Path) -> str:
        return self._setup.name_of(self.remains.as_users(str(path)))

    def _own(self, paths: Iterable[str | Path]) -> list[Path]:
        """The user's paths among those that a script opened: none of a library, the system or a cache."""
        scratch, libraries = self.remains.scratch, dict[Path, bool]()
        found = dict.fromkeys(Path(self.remains.as_users(str(path))) for path in paths)

        def is_library(folder: Path) -> bool:
            if folder not in libraries:
                is_r = (folder / "Meta" / "package.rds").exists() or (folder / "library" / "base").is_dir()
                hidden = folder.parent == Path.home() and folder.name.startswith((".", "Library"))
                libraries[folder] = is_r or hidden or is_environment(folder)
            return libraries[folder]

        return [
            path
            for path in found
            if not path.is_relative_to(scratch)
            and "__pycache__" not in path.parts
            and (path.is_relative_to(self._setup.root) or not str(path).startswith(_SYSTEM))
            and not any(map(is_library, set(path.parents) - set(self._setup.script.parents)))
        ]

    def outcome(
        self,
        flow: Flow,
        *,
        code: Sequence[str],
        read: Sequence[str],
        written: Sequence[str],
        listed: Sequence[str],
        effects: Sequence[str],
        units_at: Callable[[float], Iterable[tuple[str, str]]] = lambda moment: (),
    ) -> Outcome:
        """``written`` are the real paths that the script opened to write, wherever they are."""
        setup, remains = self._setup, self.remains
        escaped = self._own(path for path in written if not Path(path).is_relative_to(remains.scratch))
        escaped += _written_since(setup.outside, remains.started)
        files = {path: remains.inside(path) for path in remains.written if path.name not in _HISTORY}
        for number, path in enumerate(filter(Path.is_file, dict.fromkeys(escaped))):
            # The other side may write the same file next.
            (folder := remains.scratch / "escaped" / str(number)).mkdir(parents=True)
            files[path] = Path(shutil.copy2(path, folder))

        def described(path: Path, copy: Path) -> Written:
            writer = flow.writer_of_file(path.name, units_at(copy.stat().st_mtime))
            names = setup.name_of(path), os.path.relpath(path, setup.folder)
            return Written(*names, copy, writer.place if writer else None, sorted_by=flow.sorted_by(writer))

        ran = self._own(code)
        sources = {path: path.read_text("utf-8-sig", "replace") for path in ran if path.is_file()} | dict(
            self._sources
        )
        # Where the system tells us what was opened, it also knows whether that came before a rewrite.
        inputs = [
            *remains.opened,
            *(path for path in self._own(read) if path not in files or not remains.opened),
        ]
        reasons = [
            *effects,
            *(f"writes {path}" for path in escaped[:1]),
            *["deletes a file"] * bool(remains.deleted),
        ]
        return Outcome(
            {},
            written=tuple(
                described(*file) for file in files.items() if file[0].suffix.lower() not in FIGURES
            ),
            figures=tuple(setup.name_of(path) for path in files if path.suffix.lower() in FIGURES),
            statements=tuple(flow.statements),
            sources={setup.name_of(path): text for path, text in sources.items()},
            read=tuple(dict.fromkeys(setup.name_of(p) for p in inputs if p.is_file() and p not in ran)),
            listed=tuple(map(setup.name_of, self._own(listed))),
            effects=tuple(dict.fromkeys(reasons)),
            files={setup.name_of(path): copy for path, copy in files.items()},
            remains=remains,
        )
