import io
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pycal.errors import DataError
from pycal.parallel import chunks
from pycal.parallel.chunks import map_chunks


class Terminal(io.StringIO):
    def isatty(self):
        return True


def early_chunks_finish_last(chunk):
    time.sleep(0.01 * (chunk < 2))
    return chunk * chunk


@pytest.mark.parametrize("threads", ["1", "3"])
def test_results_come_in_order(monkeypatch, threads):
    monkeypatch.setenv("PYCAL_THREADS", threads)
    results = map_chunks(early_chunks_finish_last, range(20), total=20, label="squares")
    assert list(results) == [chunk * chunk for chunk in range(20)]


def test_chunks_are_taken_only_a_few_ahead(monkeypatch):
    monkeypatch.setenv("PYCAL_THREADS", "2")
    remaining = iter(range(1000))
    next(map_chunks(early_chunks_finish_last, remaining, total=1000, label="squares"))
    assert next(remaining) <= 4


def test_ctrl_c_cancels_the_waiting_chunks_and_leaves_the_executor_usable():
    started = []

    def work(chunk):
        started.append(chunk)
        time.sleep(0.05)

    def interrupted():
        yield from range(100)
        raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as executor:
        with pytest.raises(KeyboardInterrupt):
            list(map_chunks(work, interrupted(), total=101, label="waits", executor=executor))
        assert executor.submit(abs, -1).result() == 1
    assert len(started) < 100


@pytest.mark.parametrize(("stream", "shown"), [(Terminal, True), (io.StringIO, False)])
def test_progress_shows_on_a_terminal_only(monkeypatch, stream, shown):
    monkeypatch.setattr(chunks, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream())
    assert list(map_chunks(abs, range(5), total=5, label="resampling")) == list(range(5))
    assert ("resampling" in sys.stderr.getvalue()) == shown


def test_a_client_in_place_of_an_executor_is_explained():
    with pytest.raises(DataError, match=r"pass client.get_executor\(\)"):
        list(map_chunks(abs, [1], total=1, label="one", executor=object()))
