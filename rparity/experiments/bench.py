"""A script's process that has paid for its start-up once, and runs variations of the script in its copy.

The process forks for each run. A fork may also pause before a top-level statement and serve in its turn, so
that what comes before a change is run only once. The files that a run writes are put back before the next.
"""

import os
import select
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rparity.errors import RparityError
from rparity.sandbox.mirror import redirected, spellings_of
from rparity.sandbox.run import Job, Remains, Run

_LOGS = ("output", "errors")
_SPARE_SECONDS, _POLL_SECONDS = 1.0, 0.2
# The deadline is kept here, and closing the bench stops the process.
_NEVER = 1e9
Stamps = dict[Path, tuple[int, int]]


class BenchLost(RparityError):
    """The process has ended, or its time is up."""


@dataclass(frozen=True)
class _Pause:
    """A fork that waits before the statement at ``position``. ``key`` stands for the code that it ran."""

    position: int
    key: object
    logs: tuple[int, ...]
    stamps: Stamps
    saved: Mapping[Path, Path]


class Bench:
    """``outputs`` are the files that the script writes, and ``encode`` spells an order for its process."""

    def __init__(
        self, job: Job, outputs: Iterable[Path], encode: Callable[[dict[str, Any]], str], deadline: float
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="rparity-")
        pipes = Path(self._folder.name)
        for name in ("orders", "replies"):
            os.mkfifo(pipes / name)
        self._orders = os.open(pipes / "orders", os.O_RDWR)
        self._replies = os.open(pipes / "replies", os.O_RDONLY | os.O_NONBLOCK)
        # OpenMP's threads do not survive a fork.
        environment = {**job.environment, "RPARITY_PIPES": str(pipes), "OMP_NUM_THREADS": "1"}
        self._run = Run(replace(job, environment=environment, timeout=_NEVER))
        self._job, self._outputs, self._encode, self.deadline = job, list(outputs), encode, deadline
        self._spellings = spellings_of(list(job.copied))
        self._pauses: list[_Pause] = []
        self._placed: dict[Path, str] = {}
        self._heard = b""
        self.remains: Remains

    def close(self) -> None:
        self._run.close()
        os.close(self._orders)
        os.close(self._replies)
        self._folder.cleanup()

    def _listen(self) -> str:
        while b"\n" not in self._heard:
            # The deadline may be moved while we wait.
            is_ready = bool(select.select([self._replies], [], [], _POLL_SECONDS)[0])
            new = os.read(self._replies, 4096) if is_ready else b""
            if not new and (is_ready or time.monotonic() > self.deadline + _SPARE_SECONDS):
                raise BenchLost("The process that runs the experiments has ended or run out of time.")
            self._heard += new
        line, _, self._heard = self._heard.partition(b"\n")
        return os.fsdecode(line)

    def ready(self) -> Remains:
        """Wait until the process has started."""
        if not self._pauses:
            self.remains = Remains(self._run, Path(self._listen()), "")
            self._note_pause(0, None)
        return self.remains

    def _order(self, order: dict[str, Any]) -> str:
        seconds = min(order.get("seconds", float("inf")), self.deadline - time.monotonic())
        if seconds <= 0:
            raise BenchLost("The time for experiments is up.")
        usual = {"pause": 0, "traced": False, "skipped": [], "unchanged": []}
        (self.remains.scratch / "order").write_text(
            self._encode(usual | order | {"seconds": seconds}), "utf-8"
        )
        os.write(self._orders, b"run\n")
        return self._listen()

    def place(self, path: Path, text: str) -> None:
        """Give a file in the scratch folder or the copy this text, with its paths leading into the copy."""
        if self._placed.get(path) != text:
            self._placed[path] = text
            path.unlink(missing_ok=True)
            path.write_bytes(redirected(text.encode(), self.remains.scratch / "copy", self._spellings))

    def _stamps(self) -> Stamps:
        """All that is in the folders to which the script writes, and in those on the way there."""
        outputs = map(self.remains.inside, self._outputs)
        top = self.remains.scratch / "copy"
        folders = {folder for path in outputs for folder in path.parents if folder.is_relative_to(top)}
        entries = (entry for folder in folders if folder.is_dir() for entry in os.scandir(folder))
        return {
            Path(entry.path): (0, 0) if entry.is_dir() else (entry.stat().st_mtime_ns, entry.stat().st_size)
            for entry in entries
            if not entry.is_symlink() and Path(entry.path) not in self._placed
        }

    def _written(self, stamps: Stamps) -> list[Path]:
        first = self._pauses[0].stamps if self._pauses else stamps
        return sorted(
            (p for p, stamp in stamps.items() if stamp[0] and stamp != first.get(p)), key=stamps.__getitem__
        )

    def _note_pause(self, position: int, key: object) -> None:
        stamps, scratch = self._stamps(), self.remains.scratch
        folder = tempfile.mkdtemp(dir=scratch)
        saved = {
            path: Path(shutil.copy2(path, f"{folder}/{i}")) for i, path in enumerate(self._written(stamps))
        }
        logs = tuple((scratch / name).stat().st_size for name in _LOGS)
        self._pauses.append(_Pause(position, key, logs, stamps, saved))

    def _undo(self) -> None:
        pause, now = self._pauses[-1], self._stamps()
        for name, size in zip(_LOGS, pause.logs, strict=True):
            os.truncate(self.remains.scratch / name, size)
        for path in sorted(now, reverse=True):
            if path not in pause.stamps:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            elif now[path] != pause.stamps[path]:
                own = Path(self.remains.as_users(str(path)))
                shutil.copyfile(pause.saved.get(path) or self._job.given.get(own, own), path)
                os.utime(path, ns=(pause.stamps[path][0],) * 2)

    def rewind(self, position: int, key_at: Callable[[int], object]) -> None:
        """Pause before the statement at ``position``, having run the code as it is now placed."""
        self.ready()
        while (last := self._pauses[-1]).position > position or (
            last.position and last.key != key_at(last.position)
        ):
            os.write(self._orders, b"end\n")
            self._listen()
            self._pauses.pop()
        if last.position < position:
            self._undo()
            if self._order({"pause": position}) == "paused":
                self._note_pause(position, key_at(position))

    def run(self, **order: Any) -> Remains | None:
        """Run from the last pause to the end. What that leaves can be read until the next order."""
        self._undo()
        if self._order(order) != "done":
            return None
        written = (Path(self.remains.as_users(str(path))) for path in self._written(self._stamps()))
        return replace(self.remains, written=tuple(written))
