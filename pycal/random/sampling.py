"""Positions drawn as by R's ``sample.int``, counted from zero."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pycal.parallel.jit import kernel
from pycal.random.stream import feed
from pycal.random.twister import Words, fill_uniforms

Floats = NDArray[np.float64]
Positions = NDArray[np.int64]

_LONGEST_TRY = 5
_LARGEST_POOL = 10**7
_ALIAS_METHOD_FROM = 201


def draw_evenly(state: Words, n: int, size: int, replace: bool) -> Positions:
    """``size`` equally likely positions below ``n``."""
    if replace or size < 2:
        return feed(state, _fill_with_replacement, np.empty(size, np.int64), n)
    if n <= _LARGEST_POOL or size > n / 2:
        return feed(state, _fill_from_pool, np.empty(size, np.int64), np.arange(n, dtype=np.int64))
    # R builds no pool this large: it draws again after each repeat.
    drawn = np.empty(0, np.int64)
    while len(drawn) < size:
        drawn = np.concatenate([drawn, draw_evenly(state, n, size - len(drawn), True)])
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
    return drawn


def draw_weighted(state: Words, weights: Floats, size: int, replace: bool) -> Positions:
    """``size`` positions, with chances in proportion to ``weights``."""
    # A running sum rounds as R's does; numpy's own sum works in pairs.
    prob = weights / np.cumsum(weights)[-1]
    if replace and np.count_nonzero(len(prob) * prob > 0.1) >= _ALIAS_METHOD_FROM:
        return feed(state, _fill_by_alias, np.empty(size, np.int64), *_alias_table(prob))
    order = _descending_order(prob)
    uniforms = np.empty(size)
    fill_uniforms(state, uniforms)
    if replace:
        return order[np.searchsorted(np.cumsum(prob[order])[:-1], uniforms)]
    return order[_take_in_turn(prob[order], uniforms)]


@kernel()
def times_drawn(draws: Positions, n: int) -> Floats:
    """How often each row of ``draws`` holds each position below ``n``."""
    counts = np.zeros((len(draws), n))
    for sample in range(len(draws)):
        for position in draws[sample]:
            counts[sample, position] += 1
    return counts


@kernel()
def _bits_for(n: int) -> int:
    return math.ceil(math.log2(n))


@njit(inline="always")
def _candidate(uniforms: Floats, spent: int, bits: int) -> tuple[int, int]:
    """A number of ``bits`` bits, joined from 16 bits of each uniform, and the new count spent."""
    value = 0
    for _ in range(bits // 16 + 1):
        value = (value << 16) | int(uniforms[spent] * 65536)
        spent += 1
    return value & ((1 << bits) - 1), spent


@kernel()
def _fill_with_replacement(uniforms: Floats, out: Positions, done: int, n: int) -> tuple[int, int]:
    spent, bits = 0, _bits_for(n)
    while done < len(out) and spent + _LONGEST_TRY <= len(uniforms):
        value, spent = _candidate(uniforms, spent, bits)
        out[done] = value
        done += value < n
    return done, spent


@kernel()
def _fill_from_pool(uniforms: Floats, out: Positions, done: int, pool: Positions) -> tuple[int, int]:
    spent, bits = 0, _bits_for(len(pool) - done)
    while done < len(out) and spent + _LONGEST_TRY <= len(uniforms):
        left = len(pool) - done
        if 2 * left <= 1 << bits:
            bits -= 1
        value, spent = _candidate(uniforms, spent, bits)
        if value < left:
            out[done], pool[value] = pool[value], pool[left - 1]
            done += 1
    return done, spent


@kernel()
def _alias_table(prob: Floats) -> tuple[Floats, Positions]:
    """Walker's table in Ripley's (1987) order: slot i keeps a draw of i + u that is under its limit."""
    n = len(prob)
    share = prob * n
    queue = np.concatenate((np.flatnonzero(share < 1), np.flatnonzero(share >= 1)[::-1]))
    donor_at = np.count_nonzero(share < 1)
    alias = np.arange(n)
    for slot in queue[: n - 1 if donor_at else 0]:
        if donor_at == n:
            break
        donor = queue[donor_at]
        alias[slot] = donor
        share[donor] += share[slot] - 1
        donor_at += share[donor] < 1
    return share + np.arange(n), alias


@kernel()
def _fill_by_alias(
    uniforms: Floats, out: Positions, done: int, limits: Floats, alias: Positions
) -> tuple[int, int]:
    spent, bits = 0, _bits_for(len(alias))
    while done < len(out) and spent + _LONGEST_TRY <= len(uniforms):
        slot, spent = _candidate(uniforms, spent, bits)
        if slot < len(alias):
            out[done] = slot if slot + uniforms[spent] < limits[slot] else alias[slot]
            spent += 1
            done += 1
    return done, spent


@kernel()
def _sink(heap: Positions, keys: Floats, at: int, end: int) -> None:
    while 2 * at + 1 < end:
        child = 2 * at + 1
        if child + 1 < end and keys[heap[child + 1]] < keys[heap[child]]:
            child += 1
        if keys[heap[at]] <= keys[heap[child]]:
            return
        heap[at], heap[child] = heap[child], heap[at]
        at = child


@kernel()
def _descending_order(keys: Floats) -> Positions:
    """By heapsort, because the order in which it leaves ties decides which of them R draws."""
    heap = np.arange(len(keys))
    for at in range(len(keys) // 2 - 1, -1, -1):
        _sink(heap, keys, at, len(keys))
    for end in range(len(keys) - 1, 0, -1):
        heap[0], heap[end] = heap[end], heap[0]
        _sink(heap, keys, 0, end)
    return heap


@kernel()
def _take_in_turn(prob: Floats, uniforms: Floats) -> Positions:
    """One position for each uniform. Those already taken keep their places, without weight."""
    out = np.empty(len(uniforms), np.int64)
    taken = np.zeros(len(prob), np.bool_)
    remaining, first, last = 1.0, 0, len(prob) - 1
    for turn, u in enumerate(uniforms):
        while taken[first]:
            first += 1
        while taken[last]:
            last -= 1
        at, mass = first, prob[first]
        while at < last and mass < remaining * u:
            at += 1
            mass += prob[at]
        out[turn], taken[at] = at, True
        remaining -= prob[at]
        prob[at] = 0.0
    return out
