"""Threads that take tasks in order, and that Ctrl-C cannot deadlock.

``ThreadPoolExecutor`` and its futures take locks in Python code. An interrupt at the wrong moment leaves one
held, and the pool then waits for its threads forever. ``SimpleQueue`` is safe against that.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any


class Task:
    """What the caller needs of a future. Its result is taken once."""

    def __init__(self, work: Callable[[Any], Any], item: Any) -> None:
        self._work, self._item, self._cancelled = work, item, False
        self._outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

    def run(self) -> None:
        try:
            self._outcome.put((None if self._cancelled else self._work(self._item), None))
        except BaseException as error:
            self._outcome.put((None, error))

    def cancel(self) -> None:
        self._cancelled = True

    def done(self) -> bool:
        return not self._outcome.empty()

    def result(self) -> Any:
        value, error = self._outcome.get()
        if error:
            raise error
        return value


@contextmanager
def workers(count: int) -> Iterator[Callable[[Callable[[Any], Any], Any], Task]]:
    """A function that submits a task to ``count`` threads, which have ended when the block is left."""
    tasks: SimpleQueue[Task | None] = SimpleQueue()

    def serve() -> None:
        for task in iter(tasks.get, None):
            task.run()

    def submit(work: Callable[[Any], Any], item: Any) -> Task:
        tasks.put(task := Task(work, item))
        return task

    started = []
    try:
        for _ in range(count):
            thread = threading.Thread(target=serve, daemon=True)
            thread.start()
            started.append(thread)
        yield submit
    finally:
        for _ in range(count):
            tasks.put(None)
        for thread in started:
            thread.join()
