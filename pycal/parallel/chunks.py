"""Long runs as ordered chunks of work, on threads or on any executor, with progress on a terminal."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from typing import Any, TypeVar

from pycal.errors import DataError
from pycal.parallel.memory import reuse_freed_memory
from pycal.parallel.threads import serial_blas, thread_count
from pycal.parallel.workers import Task, workers

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
Submit = Callable[[Any, Any], Future[Any] | Task]

_QUIET_SECONDS = 1.0
# An executor does not tell how many workers it has, so it gets enough chunks to keep a cluster busy.
_CHUNKS_IN_AN_EXECUTOR = 128


def map_chunks(
    work: Callable[[Chunk], Result],
    chunks: Iterable[Chunk],
    *,
    total: int,
    label: str,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """``work(chunk)`` for each of the ``total`` chunks, in order.

    The chunks are taken one by one in the calling thread and only a few ahead of the results, so they may
    draw from a random stream and need not all fit in memory. An error or Ctrl-C cancels what has not started.
    """
    if executor is not None and not isinstance(executor, Executor):
        raise DataError(
            f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}. "
            "For a Dask cluster, pass client.get_executor()."
        )
    reuse_freed_memory()
    with ExitStack() as stack:
        if executor is not None:
            results = _in_order(work, chunks, executor.submit, _CHUNKS_IN_AN_EXECUTOR, stack)
        else:
            stack.enter_context(serial_blas())
            threads = min(thread_count(), total)
            if threads > 1:
                results = _in_order(work, chunks, stack.enter_context(workers(threads)), 2 * threads, stack)
            else:
                results = map(work, chunks)
        yield from progress(results, total=total, label=label)


def map_behind(work: Callable[[Chunk], Result], items: Iterable[Chunk]) -> list[Result]:
    """``work(item)`` for one item at a time, on a second thread while the caller makes the next."""
    if thread_count() == 1:
        return list(map(work, items))
    with ExitStack() as stack:
        return list(_in_order(work, items, stack.enter_context(workers(1)), 2, stack))


def _in_order(
    work: Callable[[Chunk], Result], chunks: Iterable[Chunk], submit: Submit, ahead: int, stack: ExitStack
) -> Iterator[Result]:
    pending: deque[Future[Result] | Task] = deque()
    stack.callback(lambda: [future.cancel() for future in pending])
    for chunk in chunks:
        pending.append(submit(work, chunk))
        while pending and (len(pending) >= ahead or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def progress(items: Iterable[Result], *, total: int, label: str) -> Iterator[Result]:
    """The items, with a bar on standard error if that is a terminal and they take over a second."""
    remaining = iter(items)
    if not (sys.stderr and sys.stderr.isatty()):
        yield from remaining
        return
    show_at = time.monotonic() + _QUIET_SECONDS
    for done, item in enumerate(remaining, 1):
        yield item
        if done < total and time.monotonic() >= show_at:
            yield from _with_bar(remaining, done, total, label)


def _with_bar(items: Iterator[Result], done: int, total: int, label: str) -> Iterator[Result]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)


def block_sizes(count: int, per_block: int) -> list[int]:
    """``count`` split into full blocks and a remainder."""
    return [min(per_block, count - start) for start in range(0, count, per_block)]
