"""Work on fixed blocks of rows, spread over threads, with results that do not depend on their number."""

import contextvars
import itertools
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from pycal.errors import DataError
from pycal.parallel.memory import reuse_freed_memory
from pycal.parallel.workers import workers

T = TypeVar("T")

BLOCK_ROWS = 32_768


def thread_count() -> int:
    """The number of threads to use: ``PYCAL_THREADS`` if set, else every core that the process may use."""
    if setting := os.environ.get("PYCAL_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise DataError(f"PYCAL_THREADS must be a positive whole number, not {setting!r}.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_blocks(work: Callable[[int, int], T], size: int, block: int = BLOCK_ROWS) -> list[T]:
    """``work(start, stop)`` for each block of ``range(size)``, in order.

    The blocks depend on ``size`` and ``block`` alone, so adding the results in order gives the same bits on
    any number of threads. ``work`` gains only where it releases the GIL. The caller is one of the threads.
    An error or Ctrl-C leaves out the blocks that have not started, and the earliest block's error is raised.
    """
    if size <= block:
        return [work(0, size)]
    reuse_freed_memory()
    starts = itertools.count(0, block)
    results: dict[int, T] = {}
    errors: dict[int, Exception] = {}
    stopped = False

    def take_blocks() -> None:
        while not (stopped or errors) and (start := next(starts)) < size:
            try:
                results[start] = work(start, min(start + block, size))
            except Exception as error:
                errors[start] = error

    helpers = min(thread_count(), math.ceil(size / block)) - 1
    with serial_blas(), workers(helpers) as submit:
        try:
            for _ in range(helpers):
                # The caller's context carries numpy's error state.
                submit(contextvars.copy_context().run, take_blocks)
            take_blocks()
        finally:
            stopped = True
    if errors:
        raise errors[min(errors)]
    return [results[start] for start in range(0, size, block)]


@cache
def _thread_pools(with_scipy: bool) -> Any:
    """The loaded BLAS libraries. scipy brings a second one, so the search is repeated once it is in."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SerialBlas:
    """Keeps BLAS on one thread while any caller is spreading blocks over the cores itself."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                pools = _thread_pools("scipy.linalg" in sys.modules)
                self._limit.enter_context(pools.limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


serial_blas = _SerialBlas().held
