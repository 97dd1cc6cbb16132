"""The parent's end of the channel to one R worker."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import weakref
from pathlib import Path
from typing import IO, cast

from rparity.errors import RExited, RInterrupted, RTimeout, RUnavailable
from rparity.runtime.location import Installation

_START_SECONDS = 120.0
_OUTPUT_BYTES = 1 << 20


class Worker:
    """A running R. After any exception from ``exchange`` it is stopped, and a new one is needed."""

    def __init__(self, installation: Installation) -> None:
        # R's temporary files live here, so they go even when R is killed.
        scratch = Path(tempfile.mkdtemp(prefix="rparity-"))
        self._log = (scratch / "output").open("a+b", buffering=0)
        try:
            self._child = subprocess.Popen(
                [installation.python, "-I", Path(__file__).with_name("worker.py")],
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
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(self._child)

        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), expire)
        timer.daemon = True
        timer.start()
        try:
            if (reply := self._send(request)) is not None:
                return reply, self._output()
            status = self._child.wait()
            if expired.is_set():
                raise RTimeout(f"R gave no answer within {timeout:g} s and was stopped.", self._output())
            ending = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"quit with status {status}"
            raise RExited(f"R {ending} before it answered.", self._output())
        except BaseException:
            self.stop()
            raise
        finally:
            timer.cancel()

    def _send(self, request: bytes | None) -> bytes | None:
        requests, replies = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        if request is not None:
            try:
                requests.write(len(request).to_bytes(8, "little"))
                requests.write(request)
                requests.flush()
            except BrokenPipeError:
                return None
        header = replies.read(8)
        size = int.from_bytes(header, "little")
        reply = replies.read(size)
        return reply if len(header) == 8 and len(reply) == size else None

    def _output(self) -> str:
        if not (size := self._log.seek(0, os.SEEK_END)):
            return ""
        self._log.seek(max(0, size - _OUTPUT_BYTES))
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
