"""The child process: it passes requests to ``worker.R`` through rpy2.

It runs as a script under the R environment's own Python, so it imports nothing from rparity. Each message
is an 8-byte length and that many bytes; an empty one says that R is ready.
"""

import os
import sys
import threading
import time
from pathlib import Path


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main() -> None:
    # The channel moves to private descriptors, so that nothing R reads or prints can disturb it.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()

    try:
        from rpy2 import rinterface
    except ModuleNotFoundError:
        sys.exit(f"{sys.executable} has no rpy2. Install it there, or set RPARITY_R_PYTHON to one that has.")

    rinterface.embedded.set_initoptions(("rparity", "--quiet", "--no-save", "--no-restore", "--no-echo"))
    # R keeps its own console and its own stack check, so it prints and fails as under Rscript.
    rinterface.initr(interactive=False, _want_setcallbacks=False, _c_stack_limit=0)
    answer = rinterface.evalr(Path(__file__).with_suffix(".R").read_text(encoding="utf-8"))

    reply = memoryview(b"")
    while True:
        replies.write(len(reply).to_bytes(8, "little"))
        replies.write(reply)
        replies.flush()
        if not (header := requests.read(8)):
            return
        request = memoryview(requests.read(int.from_bytes(header, "little")))
        result = answer(rinterface.ByteSexpVector.from_memoryview(request))
        # rpy2 offers memoryview() on numeric vectors only.
        reply = rinterface.openrlib.ffi.buffer(rinterface.openrlib.RAW(result.__sexp__._cdata), len(result))


if __name__ == "__main__":
    main()
