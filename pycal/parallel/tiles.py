"""Work that is many short numpy calls, on tiles of rows that stay in the processor's cache."""

from collections.abc import Callable
from typing import TypeVar

from pycal.parallel.memory import reuse_freed_memory
from pycal.parallel.threads import map_blocks, serial_blas

T = TypeVar("T")

# Short calls pass the GIL back and forth, so a second thread pays only on far more rows than one tile.
_ROWS_PER_THREAD = 131_072


def map_tiles(work: Callable[[int, int], T], size: int, tile: int) -> list[T]:
    """``work(start, stop)`` for each tile of ``range(size)``, in order."""
    if size <= tile:
        return [work(0, size)]

    def run(start: int, stop: int) -> list[T]:
        return [work(first, min(first + tile, stop)) for first in range(start, stop, tile)]

    reuse_freed_memory()
    with serial_blas():
        return [result for block in map_blocks(run, size, max(tile, _ROWS_PER_THREAD)) for result in block]
