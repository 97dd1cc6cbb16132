"""Compiling loops with numba. Importing this module loads numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit`` without the interpreter's lock, and cached on disk if there is a place to write."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # A read-only install without a writable home: each process compiles anew.
            return njit(nogil=True, **options)(function)

    return decorate
