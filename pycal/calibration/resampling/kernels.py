"""Compiled passes over a batch of samples. Each array has a row per fit, and ``counts`` are whole numbers."""

import numpy as np

from pycal.parallel.jit import kernel

_USUAL_COPIES = 4


@kernel()
def in_order(values: np.ndarray, rows: np.ndarray, order: np.ndarray) -> np.ndarray:
    """``values[rows[fit], order[fit]]`` for each fit."""
    taken = np.empty(order.shape, values.dtype)
    for fit in range(len(order)):
        source, places, target = values[rows[fit]], order[fit], taken[fit]
        for i in range(len(places)):
            target[i] = source[np.uintp(places[i])]
    return taken


@kernel()
def repeated(x: np.ndarray, y: np.ndarray, counts: np.ndarray, fits: np.ndarray, size: int) -> np.ndarray:
    """The ``size`` points of each of these ``fits``, each ``counts`` times: (2, fits, size).

    The fits may share one row of ``x`` and ``y``.
    """
    plane = len(fits) * size
    points = np.empty(2 * plane)
    xs, ys = points[:plane], points[plane:]
    at = 0
    for fit in fits:
        own = fit % len(x)
        for i in range(x.shape[1]):
            count, across, up = int(counts[fit, i]), x[own, i], y[own, i]
            # A loop of one length is far quicker, and later points overwrite its spare copies.
            if count <= _USUAL_COPIES <= plane - at:
                for copy in range(_USUAL_COPIES):
                    xs[np.uintp(at + copy)], ys[np.uintp(at + copy)] = across, up
            else:
                xs[at : at + count], ys[at : at + count] = across, up
            at += count
    return points.reshape(2, len(fits), size)


@kernel(error_model="numpy")
def mean_differences(scores: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Gini's mean difference of sorted scores, in samples of these ``sizes``."""
    means = np.empty(len(scores))
    for fit, n in enumerate(sizes):
        row, held = scores[fit], counts[fit]
        lower = spanning = 0.0
        for i in range(len(row) - 1):
            lower += held[i]
            spanning += (row[i + 1] - row[i]) * (lower * (n - lower))
        means[fit] = 2 * abs(spanning) / (n * (n - 1))
    return means


@kernel(error_model="numpy")
def binary_somers_d(scores: np.ndarray, events: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Dxy of ascending scores, with outcomes of 0 and 1."""
    found = np.empty(len(scores))
    for fit in range(len(scores)):
        row, outcomes, held = scores[fit], events[fit], counts[fit]
        ones = zeros = lower_ones = lower_zeros = lead = 0.0
        for i in range(len(row)):
            if i and row[i] != row[i - 1]:
                lower_ones, lower_zeros = ones, zeros
            one = held[i] * outcomes[i]
            zero = held[i] - one
            lead += one * lower_zeros - zero * lower_ones
            ones, zeros = ones + one, zeros + zero
        found[fit] = lead / (ones * zeros)
    return found
