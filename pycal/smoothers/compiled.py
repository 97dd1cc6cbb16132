"""How the smoothers' kernels are compiled."""

import numba
import numpy as np

from pycal.parallel.jit import kernel

# Rounds each operation as written, and divides by zero as numpy does.
compiled = kernel(error_model="numpy")
# May reorder sums, which lets them use vector instructions.
vectorised = kernel(error_model="numpy", fastmath={"reassoc", "contract"})
inlined = numba.njit(inline="always")


def plain(values: np.ndarray) -> np.ndarray:
    """The values in the one layout that kernels are compiled for: writable doubles in C order."""
    result = np.ascontiguousarray(values, np.float64)
    return result if result.flags.writeable else result.copy()
