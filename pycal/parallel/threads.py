"""Work on fixed blocks of rows, spread over threads, with results that do not depend on their number."""

import contextvars
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from pycal.errors import DataError
from pycal.parallel.memory import reuse_freed_memory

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
    any number of threads. ``work`` gains only where it releases the GIL. A single block runs in the caller.
    """
    if size <= block:
        return [work(0, size)]
    from concurrent.futures import ThreadPoolExecutor

    reuse_freed_memory()
    # Each block runs in a copy of the caller's context, which carries numpy's error state.
    context = contextvars.copy_context()
    starts = range(0, size, block)
    with serial_blas(), ThreadPoolExecutor(thread_count()) as pool:
        try:
            return list(
                pool.map(lambda start: context.copy().run(work, start, min(start + block, size)), starts)
            )
        finally:
            # Ctrl-C may come while the blocks are still being queued.
            pool.shutdown(cancel_futures=True)


def map_behind(work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    """``work(item)`` for one item at a time, on a second thread while the caller makes the next."""
    if thread_count() == 1:
        return list(map(work, items))
    from concurrent.futures import Future, ThreadPoolExecutor

    results: list[Future[T]] = []
    with ThreadPoolExecutor(1) as pool:
        for item in items:
            if results:
                results[-1].result()
            results.append(pool.submit(work, item))
    return [each.result() for each in results]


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
