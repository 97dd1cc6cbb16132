"""The process that makes the private copy, runs a program in it and clears up.

It reads its orders as a line of JSON, and answers with one. It is in a session of its own, and takes the end
of its input as the end of its parent, so it still stops the program and deletes the copy after a SIGKILL.
"""

import contextlib
import ctypes
import json
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from rparity.sandbox.mirror import Mirror, MirrorError

MOST_OUTPUT = 1 << 26
_POLL_SECONDS = 0.05
_PR_SET_CHILD_SUBREAPER = 36
_MOST_DESCRIPTORS = 1 << 18


def _end_descendants(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    # On Linux, those that left the process group become our children when their parents end.
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    while children.exists() and (left := list(map(int, children.read_text().split()))):
        for child in left:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _watch(child: subprocess.Popen[bytes], mirror: Mirror, logs: list[Path], timeout: float) -> str:
    """Wait for the program, and say what went wrong, if anything."""
    deadline = time.monotonic() + timeout
    signals, waking = os.pipe()
    os.set_blocking(waking, False)
    signal.set_wakeup_fd(waking, warn_on_full_buffer=False)
    events = select.poll()
    events.register(signals, select.POLLIN)
    events.register(sys.stdin, select.POLLIN)
    while True:
        mirror.serve()
        if sum(log.stat().st_size for log in logs) > MOST_OUTPUT:
            return f"printed more than {MOST_OUTPUT >> 20} MB and was stopped."
        if (status := child.poll()) is not None:
            if status < 0:
                return f"crashed ({signal.strsignal(-status)})."
            return f"failed with status {status}." if status else ""
        if time.monotonic() > deadline:
            return f"did not finish within {timeout:g} s and was stopped."
        for source, _ in events.poll(_POLL_SECONDS * 1000):
            if source != signals:
                raise SystemExit
            os.read(signals, 1 << 16)


def _run(orders: dict[str, Any], scratch: Path) -> dict[str, Any]:
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(usual[1], _MOST_DESCRIPTORS), usual[1]))
    paths = (list(map(Path, orders[name])) for name in ("copied", "beside", "hidden"))
    mirror = Mirror(scratch / "copy", *paths)
    for path, source in orders["replaced"].items():
        mirror.replace(Path(path), source.encode("utf-8", "surrogateescape"))
    for path, source in orders["given"].items():
        mirror.replace(Path(path), Path(source).read_bytes())
    for name, text in orders["files"].items():
        (scratch / name).write_bytes(mirror.redirected(text.encode("utf-8", "surrogateescape")))
    (scratch / "tmp").mkdir()

    def filled(text: str) -> str:
        return text.replace(orders["scratch"], str(scratch))

    logs = [scratch / "output", scratch / "errors"]
    started = time.time()
    with logs[0].open("ab") as output, logs[1].open("ab") as errors:
        child = subprocess.Popen(
            list(map(filled, orders["command"])),
            cwd=mirror.inside(Path(orders["folder"])),
            env={name: filled(value) for name, value in orders["environment"].items()},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, usual),
        )
    try:
        problem = _watch(child, mirror, logs, orders["timeout"])
    finally:
        _end_descendants(child.pid)
    written, deleted = mirror.finish()
    return {
        "problem": problem,
        "started": started,
        "opened": mirror.opened,
        "written": written,
        "deleted": deleted,
    }


def main() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for waking in (signal.SIGIO, signal.SIGCHLD):
        signal.signal(waking, lambda *_: None)
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(ending, lambda *_: sys.exit())
    if not (line := sys.stdin.readline()):
        return
    scratch = Path(tempfile.mkdtemp(prefix="rparity-")).resolve()
    try:
        try:
            answer = _run(json.loads(line), scratch)
        except (MirrorError, OSError) as error:
            answer = {"problem": f"could not be run: {error}"}
        print(json.dumps({"scratch": scratch, **answer}, default=str), flush=True)
        sys.stdin.read()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main()
