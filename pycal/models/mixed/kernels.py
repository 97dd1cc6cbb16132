"""Loops over the rows, cells and sparse columns of a ``Structure``.

A cell is a combination of levels that occurs. ``effects[cell]`` are the positions of its random effects, and
``slots[cell]`` the places of their pairs in the array that holds the factor: first its sparse columns, each
with its diagonal in front, and then a dense square.
"""

import math

import numpy as np

from pycal.parallel.jit import kernel

Array = np.ndarray
_FAST = {"contract", "reassoc"}


@kernel(fastmath=_FAST)
def cell_products(cells: Array, z: Array, weights: Array, count: int) -> Array:
    """Z'WZ within each cell."""
    width = z.shape[1]
    products = np.zeros((count, width, width))
    if width == 1:
        flat, column = products.reshape(-1), z.reshape(-1)
        for row in range(len(cells)):
            flat[cells[row]] += weights[row] * column[row] * column[row]
        return products
    for row in range(len(cells)):
        cell = cells[row]
        for a in range(width):
            weighted = weights[row] * z[row, a]
            for b in range(width):
                products[cell, a, b] += weighted * z[row, b]
    return products


@kernel(fastmath=_FAST)
def collect(cells: Array, effects: Array, z: Array, values: Array, size: int) -> Array:
    """Z' times a vector."""
    sums = np.zeros(size)
    for a in range(z.shape[1]):
        for row in range(len(cells)):
            sums[effects[cells[row], a]] += z[row, a] * values[row]
    return sums


@kernel(fastmath=_FAST)
def collect_columns(cells: Array, effects: Array, z: Array, weights: Array, x: Array, size: int) -> Array:
    """Z'WX."""
    sums = np.zeros((size, x.shape[1]))
    for row in range(len(cells)):
        for a in range(z.shape[1]):
            at, weighted = effects[cells[row], a], weights[row] * z[row, a]
            for column in range(x.shape[1]):
                sums[at, column] += weighted * x[row, column]
    return sums


@kernel(fastmath=_FAST)
def spread(cells: Array, effects: Array, z: Array, values: Array) -> Array:
    """Z times a vector."""
    rows = np.zeros(len(cells))
    for a in range(z.shape[1]):
        for row in range(len(cells)):
            rows[row] += z[row, a] * values[effects[cells[row], a]]
    return rows


@kernel(fastmath=_FAST)
def less_products(start: Array, effects: Array, products: Array, values: Array) -> Array:
    """``start`` less Z'WZ times a matrix."""
    left = start.copy()
    for cell in range(len(effects)):
        for a in range(effects.shape[1]):
            for b in range(effects.shape[1]):
                to, source, product = effects[cell, a], effects[cell, b], products[cell, a, b]
                for column in range(values.shape[1]):
                    left[to, column] -= product * values[source, column]
    return left


@kernel(fastmath=_FAST)
def mix(blocks: Array, root: Array, values: Array, transposed: bool) -> Array:
    """Each level's part of a matrix, times its factor's block of ``root``."""
    mixed = np.zeros_like(values)
    for block in range(len(blocks)):
        start, stop, first, width = blocks[block]
        for a in range(width):
            for b in range(width):
                weight = root[first + b, first + a] if transposed else root[first + a, first + b]
                if weight != 0:
                    for at in range(start, stop, width):
                        for column in range(values.shape[1]):
                            mixed[at + a, column] += weight * values[at + b, column]
    return mixed


@kernel(fastmath=_FAST)
def add_outer(total: Array, blocks: Array, left: Array, right: Array, scale: float) -> None:
    """Add to each factor's block the sum, over its levels, of ``left`` times the transpose of ``right``."""
    for block in range(len(blocks)):
        start, stop, first, width = blocks[block]
        for a in range(width):
            for b in range(width):
                product = 0.0
                for at in range(start, stop, width):
                    for column in range(left.shape[1]):
                        product += left[at + a, column] * right[at + b, column]
                total[first + a, first + b] += scale * product


@kernel(fastmath=_FAST)
def assemble(products: Array, root: Array, slots: Array, diagonal: Array, values: Array) -> None:
    """Fill ``values`` with the lower triangle of I + root' Z'WZ root."""
    width, pair = len(root), 0
    for at in diagonal:
        values[at] = 1.0
    for b in range(width):
        for a in range(b, width):
            for i in range(width):
                for j in range(width):
                    weight = root[i, a] * root[j, b]
                    if weight != 0:
                        for cell in range(len(products)):
                            values[slots[pair, cell]] += weight * products[cell, i, j]
            pair += 1


@kernel(fastmath={"contract"})
def eliminate(starts: Array, rows: Array, values: Array, tail: int) -> float:
    """LDL' of the sparse columns, which leaves its remainder in the square. Gives the log determinant."""
    sparse, logs, product = len(starts) - 1, 0.0, 1.0
    for column in range(sparse):
        first, stop = starts[column], starts[column + 1]
        pivot = values[first]
        if not 0 < pivot < 1e100:
            return math.nan
        product *= pivot
        if not 1e-100 < product < 1e100:
            logs, product = logs + math.log(product), 1.0
        for a in range(first + 1, stop):
            row, ratio = rows[a], values[a] / pivot
            if row < sparse:
                at = starts[row]
                for b in range(a, stop):
                    while rows[at] != rows[b]:
                        at += 1
                    values[at] -= ratio * values[b]
            else:
                at = starts[sparse] + (row - sparse) * tail - sparse
                for b in range(a, stop):
                    values[at + rows[b]] -= ratio * values[b]
            values[a] = ratio
    return logs + math.log(product)


@kernel(fastmath=_FAST)
def forward(starts: Array, rows: Array, values: Array, right: Array) -> Array:
    """The first half of a solve, through the sparse columns."""
    solved = right.copy()
    for column in range(len(starts) - 1):
        for a in range(starts[column] + 1, starts[column + 1]):
            row, value = rows[a], values[a]
            for j in range(solved.shape[1]):
                solved[row, j] -= value * solved[column, j]
        for j in range(solved.shape[1]):
            solved[column, j] /= values[starts[column]]
    return solved


@kernel(fastmath=_FAST)
def backward(starts: Array, rows: Array, values: Array, solved: Array) -> None:
    """The second half, in place."""
    for column in range(len(starts) - 2, -1, -1):
        for a in range(starts[column] + 1, starts[column + 1]):
            row, value = rows[a], values[a]
            for j in range(solved.shape[1]):
                solved[column, j] -= value * solved[row, j]


@kernel(fastmath=_FAST)
def invert(starts: Array, rows: Array, values: Array, tail: int, inverse: Array) -> None:
    """Takahashi's recurrence: the inverse on the sparse columns' own pattern, given its dense square."""
    sparse = len(starts) - 1
    for column in range(sparse - 1, -1, -1):
        first, stop = starts[column], starts[column + 1]
        for a in range(first, stop):
            inverse[a] = 0.0
        for a in range(first + 1, stop):
            row, value = rows[a], values[a]
            if row < sparse:
                at = starts[row]
                total = inverse[at] * value
                for b in range(a + 1, stop):
                    while rows[at] != rows[b]:
                        at += 1
                    total += inverse[at] * values[b]
                    inverse[b] -= inverse[at] * value
            else:
                at = starts[sparse] + (row - sparse) * tail - sparse
                total = inverse[at + row] * value
                for b in range(a + 1, stop):
                    entry = inverse[at + rows[b]]
                    total += entry * values[b]
                    inverse[b] -= entry * value
            inverse[a] -= total
        total = 1 / values[first]
        for a in range(first + 1, stop):
            total -= inverse[a] * values[a]
        inverse[first] = total


@kernel(fastmath=_FAST)
def determinant_slope(products: Array, root: Array, slots: Array, inverse: Array, free: Array) -> Array:
    """The gradient of the log determinant in the ``free`` entries of ``root``."""
    width, pair = len(root), 0
    slope = np.zeros((width, width))
    for b in range(width):
        for a in range(b, width):
            for i in range(width):
                for j in range(width):
                    if free[i, a] and free[j, b]:
                        total = 0.0
                        for cell in range(len(products)):
                            total += inverse[slots[pair, cell]] * products[cell, i, j]
                        total *= 1 if a == b else 2
                        slope[i, a] += total * root[j, b]
                        slope[j, b] += total * root[i, a]
            pair += 1
    return slope


@kernel(fastmath=_FAST)
def cell_covariances(root: Array, slots: Array, inverse: Array) -> Array:
    """For each cell, root times its block of the inverse times root'."""
    width, pair = len(root), 0
    covariances = np.zeros((slots.shape[1], width, width))
    for b in range(width):
        for a in range(b, width):
            for i in range(width):
                for j in range(width):
                    weight = root[i, a] * root[j, b] + (0.0 if a == b else root[i, b] * root[j, a])
                    if weight != 0:
                        for cell in range(slots.shape[1]):
                            covariances[cell, i, j] += weight * inverse[slots[pair, cell]]
            pair += 1
    return covariances


@kernel(fastmath=_FAST)
def row_variances(cells: Array, z: Array, covariances: Array) -> Array:
    """For each row, z' times its cell's covariance times z."""
    variances = np.zeros(len(cells))
    for a in range(z.shape[1]):
        for b in range(z.shape[1]):
            for row in range(len(cells)):
                variances[row] += z[row, a] * z[row, b] * covariances[cells[row], a, b]
    return variances
