"""The parent's end: a job for the warden, and what the program left behind."""

import contextlib
import json
import os
import subprocess
import sys
import uuid
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

from rparity.errors import RparityError

# In a job's command and environment, this stands for its scratch folder, which the warden makes.
SCRATCH = f"<scratch {uuid.uuid4().hex}>"
_LAST_BYTES = 1 << 13
_LAST_LINES = 20


def in_copy(path: Path) -> str:
    """The copy's counterpart of an absolute path, for a job's command or environment."""
    return f"{SCRATCH}/copy{path}"


@dataclass(frozen=True)
class Job:
    """A command, to be run in the copy of ``folder``. All paths are the user's own, and absolute.

    ``copied``, ``beside`` and ``hidden`` are as for ``Mirror``. In the copy, the files in ``replaced`` hold
    that text, and those in ``given`` are copies of other files. ``files`` are put in the scratch folder.
    """

    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    timeout: float
    copied: Sequence[Path]
    beside: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    replaced: Mapping[Path, str] = field(default_factory=dict)
    given: Mapping[Path, Path] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)


class Run:
    """A job that has been started. The program is stopped, and the copy deleted, when this object goes."""

    def __init__(self, job: Job) -> None:
        self._warden = subprocess.Popen(
            [sys.executable, "-P", "-m", "rparity.sandbox.warden"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _dismiss, self._warden, os.getpid())
        orders = vars(job) | {
            "scratch": SCRATCH,
            "environment": {**job.environment, "TMPDIR": f"{SCRATCH}/tmp", "PWD": in_copy(job.folder)},
            "replaced": {str(path): text for path, text in job.replaced.items()},
            "given": {str(path): source for path, source in job.given.items()},
        }
        pipe = cast(IO[bytes], self._warden.stdin)
        pipe.write(json.dumps(orders, default=str).encode() + b"\n")
        pipe.flush()

    def wait(self) -> "Remains":
        if not (line := cast(IO[bytes], self._warden.stdout).readline()):
            raise RparityError("The process that watches over the script was stopped.")
        answer = json.loads(line)
        opened, written, deleted = (
            tuple(map(Path, answer.get(name, ()))) for name in ("opened", "written", "deleted")
        )
        return Remains(
            self,
            Path(answer["scratch"]),
            answer["problem"],
            opened,
            written,
            deleted,
            answer.get("started", 0.0),
        )


@dataclass(frozen=True)
class Remains:
    """What a program left. ``problem`` completes a sentence on it, and is empty if it succeeded.

    ``opened`` are the data files that it read, where the system tells. ``written`` are in order of time.
    """

    run: Run
    scratch: Path
    problem: str
    opened: tuple[Path, ...] = ()
    written: tuple[Path, ...] = ()
    deleted: tuple[Path, ...] = ()
    started: float = 0.0

    def inside(self, path: Path) -> Path:
        return Path(f"{self.scratch}/copy{path}")

    def as_users(self, text: str) -> str:
        """The text, with the user's own paths for those of the copy."""
        return text.replace(f"{self.scratch}/copy", "")

    def last_output(self) -> str:
        lines = []
        for log in filter(Path.exists, (self.scratch / "output", self.scratch / "errors")):
            with log.open("rb") as stream:
                stream.seek(max(0, log.stat().st_size - _LAST_BYTES))
                lines += stream.read().decode(errors="replace").rstrip().splitlines()[-_LAST_LINES:]
        return self.as_users("\n".join(lines))


def _dismiss(warden: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        # The warden's input closes first: another thread may be waiting on its output, which would not close.
        # Leaving the block waits until it has cleared up.
        with contextlib.suppress(BrokenPipeError), warden:
            cast(IO[bytes], warden.stdin).close()
