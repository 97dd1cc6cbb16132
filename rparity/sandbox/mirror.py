"""A private copy of folders, under their own absolute paths inside a scratch folder.

On Linux a file starts as an empty stand-in of the right size, under a lease (see fcntl(2)). The kernel then
holds up whoever opens it, in any language or library, until it has been filled. So only the files that a
script opens are copied, and we learn which they are. Without leases, every file is copied at once.
"""

import contextlib
import fcntl
import os
import re
import resource
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

MOST_FILES = 200_000
# Installed libraries and version history are large, and are no part of an analysis. They are linked.
_LINKED = {".git", ".hg", ".svn", ".tox", ".pixi", "node_modules", "site-packages"}
_LINKED_BELOW = {("renv", "library"), ("packrat", "lib")}
_CACHES = {"__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".ipynb_checkpoints", ".Rproj.user"}
_CODE = {".r", ".rmd", ".qmd", ".py", ".ipynb", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".env"}
_START_UP = {".Rprofile", ".Renviron", ".env"}
_LARGEST_CODE = 1 << 24
_SPARE_DESCRIPTORS = 64
# Finding the lease that was broken takes a pass over all, so a script that reads a folder gets it whole.
_OPENINGS_BEFORE_ALL = 200


class MirrorError(Exception):
    """The project cannot be copied."""


def is_environment(folder: Path) -> bool:
    return (
        folder.name in _LINKED
        or folder.parts[-2:] in _LINKED_BELOW
        or any(os.path.lexists(folder / marker) for marker in ("pyvenv.cfg", "conda-meta"))
    )


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


class Mirror:
    """``copied`` are the files and folders to copy, less the files in ``hidden``.

    Whatever else lies in the folders ``beside`` is linked, so that a path with ``..`` still leads somewhere.
    """

    def __init__(self, top: Path, copied: list[Path], beside: list[Path], hidden: Iterable[Path]) -> None:
        self.top, self.opened = top, list[Path]()
        self._hidden = set(hidden)
        self._stamps: dict[Path, tuple[int, int, int]] = {}
        self._leases: dict[int, tuple[Path, os.stat_result]] = {}
        self._room = resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_DESCRIPTORS
        self._openings = 0
        self._spellings = spellings_of(copied)
        for path in copied:
            self.inside(path).parent.mkdir(parents=True, exist_ok=True)
            self._copy(path, ())
        for folder in beside:
            self.inside(folder).mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(PermissionError):
                for entry in set(folder.iterdir()) - self._hidden:
                    if not os.path.lexists(self.inside(entry)) and not top.is_relative_to(entry):
                        self.inside(entry).symlink_to(entry)

    def inside(self, path: Path) -> Path:
        return Path(f"{self.top}{path}")

    def outside(self, path: Path) -> Path:
        return Path("/", path.relative_to(self.top))

    def redirected(self, text: bytes) -> bytes:
        return redirected(text, self.top, self._spellings)

    def replace(self, path: Path, content: bytes) -> None:
        """Give a file other contents than the user's has."""
        copy = self.inside(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        copy.write_bytes(self.redirected(content))
        self._stamps[copy] = _stamp(copy.stat())

    def _copy(self, path: Path, above: tuple[Path, ...]) -> None:
        if path in self._hidden or path.name in _CACHES or os.path.lexists(copy := self.inside(path)):
            return
        try:
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                self._copy_file(path, copy, status)
            elif not stat.S_ISDIR(status.st_mode) or (above and is_environment(path)):
                copy.symlink_to(path)
            elif (real := path.resolve()) in above:
                copy.symlink_to(self.inside(real))
            elif real != self.top.parent:
                entries = list(path.iterdir())
                copy.mkdir()
                for entry in entries:
                    self._copy(entry, (*above, real))
        except (PermissionError, FileNotFoundError):
            # The script could not have read it either.
            return
        if len(self._stamps) > MOST_FILES:
            raise MirrorError(
                f"{above[0] if above else path} holds more than {MOST_FILES:,} files. "
                "Name a smaller project folder with --root."
            )

    def _copy_file(self, path: Path, copy: Path, status: os.stat_result) -> None:
        is_code = path.suffix.lower() in _CODE or path.name in _START_UP
        if is_code and status.st_size <= _LARGEST_CODE:
            copy.write_bytes(self.redirected(path.read_bytes()))
            shutil.copystat(path, copy)
        elif not self._lease(path, copy, status):
            shutil.copy2(path, copy)
        self._stamps[copy] = _stamp(copy.stat())

    def _lease(self, path: Path, copy: Path, status: os.stat_result) -> bool:
        # A program cannot be started while we hold it open for writing.
        is_program = status.st_mode & 0o111 and path.suffix in ("", ".sh", ".pl", ".bin", ".exe")
        if is_program or len(self._leases) >= self._room or not hasattr(fcntl, "F_SETLEASE"):
            return False
        if not os.access(path, os.R_OK):
            raise PermissionError(path)
        descriptor = os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, stat.S_IMODE(status.st_mode))
        try:
            os.ftruncate(descriptor, status.st_size)
            os.utime(descriptor, ns=(status.st_atime_ns, status.st_mtime_ns))
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        except OSError:
            os.close(descriptor)
            copy.unlink()
            self._room = 0
            return False
        self._leases[descriptor] = path, status
        return True

    def serve(self) -> None:
        """Fill each stand-in that somebody is waiting to open. The kernel says when, with SIGIO."""
        for descriptor, (path, _) in list(self._leases.items()):
            if descriptor in self._leases and _is_wanted(descriptor):
                self._openings += 1
                many = self._openings > _OPENINGS_BEFORE_ALL
                for other, (neighbour, _) in list(self._leases.items()) if many else ():
                    if neighbour.parent == path.parent and other != descriptor:
                        self._fill(other)
                self._fill(descriptor)

    def _fill(self, descriptor: int) -> None:
        path, status = self._leases.pop(descriptor)
        # The lease is being lowered to a read lease only if the waiting program opens the file to read.
        if fcntl.fcntl(descriptor, fcntl.F_GETLEASE) != fcntl.F_UNLCK:
            self.opened.append(path)
        with path.open("rb") as source, os.fdopen(descriptor, "wb") as target:
            shutil.copyfileobj(source, target, 1 << 22)
            target.flush()
            os.utime(descriptor, ns=(status.st_atime_ns, status.st_mtime_ns))
            try:
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            except BlockingIOError:
                raise MirrorError(
                    f"Copying {path} took longer than the system lets a program wait."
                ) from None

    def finish(self) -> tuple[list[Path], list[Path]]:
        """The files that were written and those that were deleted, by their paths outside the copy."""
        now = {path: _stamp(status) for path, status in self._files(self.top)}
        written = {path: stamp for path, stamp in now.items() if self._stamps.get(path) != stamp}
        moved = {inode for inode, _, _ in written.values()}
        for descriptor in list(self._leases):
            if os.fstat(descriptor).st_ino in moved:
                self._fill(descriptor)
            else:
                os.close(descriptor)
        self._leases.clear()
        in_order = sorted(written, key=lambda path: (written[path][2], path))
        return list(map(self.outside, in_order)), list(map(self.outside, self._stamps.keys() - now.keys()))

    def _files(self, folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
        for entry in os.scandir(folder):
            if entry.is_dir(follow_symlinks=False) and entry.name not in _CACHES:
                yield from self._files(Path(entry.path))
            elif entry.is_file(follow_symlinks=False):
                yield Path(entry.path), entry.stat()


def _is_wanted(descriptor: int) -> bool:
    return fcntl.fcntl(descriptor, fcntl.F_GETLEASE) != fcntl.F_WRLCK


def redirected(text: bytes, top: Path, spellings: re.Pattern[bytes]) -> bytes:
    """The text, with each absolute path of the project leading into the copy under ``top``."""
    return spellings.sub(lambda path: bytes(top) + bytes(Path(os.fsdecode(path[0])).expanduser()), text)


def spellings_of(paths: list[Path]) -> re.Pattern[bytes]:
    """Matches a path where it begins a quoted text or a setting's value, written in full or from ``~``."""
    home = Path.home()
    short = [
        Path("~", path.relative_to(home)) for path in paths if path.is_relative_to(home) and path != home
    ]
    choices = b"|".join(re.escape(bytes(path)) for path in (*paths, *short))
    return re.compile(rb"""(?<![^"'=\s])(?:%b)(?![^/"'\\\s])""" % (choices or b"(?!)"))
