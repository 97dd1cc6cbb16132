"""Refusing work that cannot fit in memory, and reusing the memory of work that comes in blocks."""

import math
import os
from functools import cache
from pathlib import Path

import numpy as np

from pycal.errors import DataError

_ALWAYS_FITS = 2**26
_LARGEST_REUSED = 30 * 2**20
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def memory_limit() -> float:
    """The bytes of memory that this machine or container has."""
    if not hasattr(os, "sysconf"):
        return math.inf
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    allowed = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    return min(physical, int(allowed)) if allowed.isdecimal() else physical


@cache
def reuse_freed_memory() -> None:
    """Spare each block of work the page faults of fresh memory, which can take a third of its time.

    glibc hands freed arrays back to the system until it has seen a larger one freed (see mallopt(3)).
    """
    np.empty(_LARGEST_REUSED, np.uint8)


def require_memory(n_bytes: float, what: str, advice: str = "") -> None:
    """Raise ``DataError`` if ``what``, a capitalised noun phrase, needs more memory than there is."""
    if n_bytes > _ALWAYS_FITS and n_bytes > memory_limit():
        raise DataError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB of memory, "
            f"and this machine has {memory_limit() / 1e9:,.1f} GB. {advice}".rstrip()
        )
