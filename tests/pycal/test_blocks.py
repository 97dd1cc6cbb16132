import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from pycal.parallel.threads import map_blocks

ENDLESS = 10**15


@pytest.fixture(params=["1", "3"], autouse=True)
def threads(request, monkeypatch):
    monkeypatch.setenv("PYCAL_THREADS", request.param)


def test_results_come_in_order():
    def early_blocks_finish_last(start, stop):
        time.sleep(0.01 * (start < 8))
        return start, stop

    assert map_blocks(early_blocks_finish_last, 18, 4) == [(0, 4), (4, 8), (8, 12), (12, 16), (16, 18)]


def test_the_earliest_error_is_raised_and_ends_the_work():
    def work(start, stop):
        time.sleep(0.02 * (start == 5))
        if start >= 5:
            raise ValueError(f"block {start}")

    with pytest.raises(ValueError, match=r"^block 5$"):
        map_blocks(work, ENDLESS, 1)


def test_ctrl_c_leaves_no_thread_at_work():
    caller, workers = threading.current_thread(), set()

    def work(start, stop):
        time.sleep(0.001)
        if threading.current_thread() is not caller:
            workers.add(threading.current_thread())
        elif start > 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        map_blocks(work, ENDLESS, 1)
    assert not any(worker.is_alive() for worker in workers)


def test_every_block_has_the_callers_error_state():
    def work(start, stop):
        time.sleep(0.001)
        return np.geterr()["divide"]

    with np.errstate(divide="ignore"):
        assert map_blocks(work, 30, 1) == ["ignore"] * 30


INTERRUPTED = """
import itertools, signal
from pycal.parallel.chunks import map_behind, map_chunks
signal.signal(signal.SIGALRM, signal.default_int_handler)
def items(wait):
    signal.setitimer(signal.ITIMER_REAL, wait)
    yield from itertools.count()
for run in (map_behind, lambda work, chunks: list(map_chunks(work, chunks, total=10**9, label=""))):
    for i in range(300):
        try:
            run(lambda x: x, items(0.001 + i * 1e-6))
        except KeyboardInterrupt:
            print("stopped")
"""


def test_ctrl_c_at_any_moment_stops_a_run_of_chunks():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["stopped"] * 600, done.stderr
