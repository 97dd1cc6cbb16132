"""Running a Python script in its own process and folder."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rparity.scripts.outcome import Outcome, ScriptError

_OUTPUT_BYTES = 1 << 14


@dataclass(frozen=True)
class PythonScript:
    """A script, and the seconds that it may take."""

    path: Path
    timeout: float

    def run(self) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="rparity-") as scratch:
            result, log = Path(scratch, "outcome"), Path(scratch, "output")
            problem = self._run_child(result, log)
            if problem is None and result.exists():
                return pickle.loads(result.read_bytes())
            with log.open("rb") as output:
                output.seek(max(0, log.stat().st_size - _OUTPUT_BYTES))
                last = output.read().decode(errors="replace")
        raise ScriptError(self.path, problem or "ended Python before its variables could be read.", last)

    def _run_child(self, result: Path, log: Path) -> str | None:
        """What went wrong, if anything."""
        script = self.path.absolute()
        with log.open("wb") as output:
            child = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "rparity.scripts.harvest", script, result],
                cwd=script.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                # A plot window would wait for someone to close it.
                env=os.environ | {"MPLBACKEND": "Agg"},
                start_new_session=True,
            )
        try:
            status = child.wait(self.timeout)
        except subprocess.TimeoutExpired:
            return f"did not finish within {self.timeout:g} s and was stopped."
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        if status < 0:
            return f"crashed ({signal.strsignal(-status)})."
        return f"failed with status {status}." if status else None
