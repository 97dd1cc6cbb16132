"""The child process: it passes requests to ``worker.R`` through rpy2.

It runs as a script under the R environment's own Python, so it imports nothing from rparity. Each message
is an 8-byte length and that many bytes; an empty one says that R is ready. Its arguments are the parent's
process ID and the most bytes that may wait in its output.
"""

import os
import shutil
import signal
import sys
import threading
import time
from pathlib import Path

_SOURCES = ("hooks.R", "state.R", "watch.R", "plain.R", "worker.R")
_SCRATCH = os.environ["TMPDIR"]


def _end() -> None:
    """End this process along with R's forked children and the programs that it started."""
    shutil.rmtree(_SCRATCH, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _keep_watch(parent: int, most_output: int) -> None:
    while os.getppid() == parent and os.fstat(2).st_size <= most_output:
        time.sleep(0.1)
    _end()


def main() -> None:
    # The channel moves to private descriptors, so that nothing R reads or prints can disturb it.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_keep_watch, args=tuple(map(int, sys.argv[1:])), daemon=True).start()

    try:
        from rpy2 import rinterface
    except ModuleNotFoundError:
        sys.exit(f"{sys.executable} has no rpy2. Install it there, or set RPARITY_R_PYTHON to one that has.")

    rinterface.embedded.set_initoptions(("rparity", "--quiet", "--no-save", "--no-restore", "--no-echo"))
    # R keeps its own console and its own stack check, so it prints and fails as under Rscript.
    # rpy2 has no other way to ask for either.
    rinterface.initr(interactive=False, _want_setcallbacks=False, _c_stack_limit=0)
    code = "\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _SOURCES)
    # The parent is the base environment, so nothing that a user defines can mask what this code calls.
    answer = rinterface.evalr(f"local(envir = new.env(parent = baseenv()), {{\n{code}\n}})")

    os.write(replies, bytes(8))
    channel = rinterface.StrSexpVector([f"/dev/fd/{replies}"])
    while header := requests.read(8):
        request = memoryview(requests.read(int.from_bytes(header, "little")))
        answer(rinterface.ByteSexpVector.from_memoryview(request), channel)
    _end()


if __name__ == "__main__":
    main()
