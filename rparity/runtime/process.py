"""The parent's end of the channel to one R worker."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
import weakref
from pathlib import Path
from typing import IO, cast

from rparity.errors import RExited, RInterrupted, RTimeout, RUnavailable
from rparity.runtime.location import Installation

_START_SECONDS = 120.0
_KEPT_OUTPUT = 1 << 20
_MOST_OUTPUT = 100 * 10**6


class Worker:
    """A running R. After any exception from ``exchange`` it is stopped, and a new one is needed."""

    def __init__(self, installation: Installation) -> None:
        # R's temporary files live here, so they go even when R is killed.
        scratch = Path(tempfile.mkdtemp(prefix="rparity-"))
        self._log = (scratch / "output").open("a+b", buffering=0)
        script = Path(__file__).with_name("worker.py")
        try:
            self._child = subprocess.Popen(
                [installation.python, "-I", script, str(os.getpid()), str(_MOST_OUTPUT)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=installation.environment() | {"TMPDIR": str(scratch)},
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            shutil.rmtree(scratch)
            raise RUnavailable(f"R did not start: {error}") from error
        self._owner = os.getpid()
        self.stop = weakref.finalize(self, _clean_up, self._child, self._log, scratch, self._owner)
        try:
            self.exchange(None, _START_SECONDS)
        except RInterrupted as error:
            raise RUnavailable(f"The R at {installation.r_home} did not start.\n{error.output}") from error

    @property
    def usable(self) -> bool:
        """False once R has ended, and in a forked process, which must not share the channel."""
        return self._owner == os.getpid() and self.stop.alive and self._child.poll() is None

    def exchange(self, request: bytes | None, timeout: float) -> tuple[bytes, str]:
        """Send a request, and return the reply with what R printed meanwhile."""
        try:
            if self._send(request) and (reply := self._receive(timeout)) is not None:
                return reply, self._output()
            status = self._child.wait()
            if self._log.seek(0, os.SEEK_END) > _MOST_OUTPUT:
                raise RExited(
                    f"R printed more than {_MOST_OUTPUT // 10**6} MB and was stopped.", self._output()
                )
            ending = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"quit with status {status}"
            raise RExited(f"R {ending} before it answered.", self._output())
        except BaseException:
            self.stop()
            raise

    def _send(self, request: bytes | None) -> bool:
        requests = cast(IO[bytes], self._child.stdin)
        if request is not None:
            try:
                requests.write(len(request).to_bytes(8, "little"))
                requests.write(request)
                requests.flush()
            except BrokenPipeError:
                return False
        return True

    def _receive(self, timeout: float) -> bytes | None:
        replies, deadline = cast(IO[bytes], self._child.stdout), time.monotonic() + timeout
        channel = select.poll()
        channel.register(replies, select.POLLIN)
        while not channel.poll(1000 * min(0.1, max(0, deadline - time.monotonic()))):
            # A forked child of R's keeps the channel open after R itself has ended.
            if self._child.poll() is not None:
                return None
            if time.monotonic() >= deadline:
                raise RTimeout(f"R gave no answer within {timeout:g} s and was stopped.", self._output())
        header = replies.read(8)
        size = int.from_bytes(header, "little")
        reply = replies.read(size)
        return reply if len(header) == 8 and len(reply) == size else None

    def _output(self) -> str:
        if not (size := self._log.seek(0, os.SEEK_END)):
            return ""
        self._log.seek(max(0, size - _KEPT_OUTPUT))
        text = self._log.read().decode("utf-8", "replace")
        self._log.truncate(0)
        return text


def _kill(child: subprocess.Popen[bytes]) -> None:
    """End R along with any program that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


def _clean_up(child: subprocess.Popen[bytes], log: IO[bytes], scratch: Path, owner: int) -> None:
    if os.getpid() != owner:
        return
    _kill(child)
    # Leaving the block closes the pipes and reaps the child.
    with contextlib.suppress(BrokenPipeError), log, child:
        pass
    shutil.rmtree(scratch, ignore_errors=True)
