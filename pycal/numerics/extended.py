"""Sums as R adds them on x86, in a register with a 64-bit significand.

The last bit of such a sum decides whether decimals tie and where a probability first rounds to 1.
"""

import numpy as np

HAS_REGISTER = np.finfo(np.longdouble).nmant == 63


def extended_sums(values: np.ndarray, starts: np.ndarray, *, mean: bool = False) -> np.ndarray:
    """The sum or mean of each run of the last axis. The runs begin at ``starts``, and none is empty."""
    sizes = np.diff(starts, append=values.shape[-1])
    if HAS_REGISTER:
        sums = np.add.reduceat(values, starts, axis=-1, dtype=np.longdouble)
        return (sums / sizes if mean else sums).astype(float)
    from pycal.numerics.extended_kernel import emulated_sums

    rows = np.ascontiguousarray(values, dtype=float).reshape(-1, values.shape[-1])
    return emulated_sums(rows, starts, sizes, mean).reshape(*values.shape[:-1], starts.size)


def extended_sum(values: np.ndarray, *, mean: bool = False) -> np.ndarray:
    """The sum or mean over the whole last axis."""
    if not values.shape[-1]:
        return np.full(values.shape[:-1], np.nan if mean else 0.0)
    if HAS_REGISTER:
        # Unlike a reduction, which adds in pairs, a running sum keeps R's order.
        sums = np.cumsum(values, axis=-1, dtype=np.longdouble)[..., -1]
        return (sums / values.shape[-1] if mean else sums).astype(float)
    return extended_sums(values, np.zeros(1, np.intp), mean=mean)[..., 0]
