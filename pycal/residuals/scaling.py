"""Where each observation falls among its simulations, on a scale from 0 to 1 (DHARMa's ``getQuantile``)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pycal.parallel.chunks import map_behind
from pycal.parallel.threads import BLOCK_ROWS
from pycal.random.rng import Rng
from pycal.random.twister import SMALLEST_UNIFORM, WORD_SCALE, Words
from pycal.residuals.kernels import Block, Counts, Floats, enclose, tally_block
from pycal.residuals.simulations import Simulations

METHODS = ("PIT", "traditional")
_JITTERED_VALUES = 2**24
_JITTER_DRAWS = 2**18


@dataclass(frozen=True)
class Tally:
    """What one pass over the simulations learns.

    ``below`` and ``equal`` count them by observation. ``zeros`` and ``spread``, the variance around the
    fitted values, describe each simulation.
    """

    below: Counts
    equal: Counts
    zeros: Floats
    spread: Floats


def tally(blocks: Iterable[Block], observed: Floats, fitted: Floats) -> Tally:
    """Go through the simulations once."""
    observed, nobs = np.array(observed), observed.size
    # A variance is the same around any centre, and around this one its sums do not cancel.
    fitted, shift = np.array(fitted), float(np.mean(observed - fitted))
    below, equal = np.zeros((2, nobs), np.int32)

    def add(block: Block) -> Floats:
        return tally_block(block, observed, fitted, shift, below, equal)

    zeros, sums, squares = np.hstack(map_behind(add, blocks) if nobs > BLOCK_ROWS else list(map(add, blocks)))
    return Tally(below, equal, zeros, (squares - sums**2 / nobs) / max(nobs - 1, 1))


def interpolated_ranks(simulations: Simulations, observed: Floats, rng: Rng | None) -> Floats:
    """The traditional method: the simulations' distribution function, joined by straight lines.

    With ``rng``, every value is first moved by up to a half, to break the ties of counts.
    """
    count, nobs = simulations.count, simulations.nobs
    state = np.repeat([[0], [-np.inf], [np.inf], [0]], nobs, axis=1)
    target, done, usable = np.array(observed), 0, 0
    for batch in simulations.batches(max(_JITTERED_VALUES // nobs, 1) if rng else simulations.sizes()[0]):
        if rng:
            target = observed + _jitter(batch, done, count, rng.copy())
        enclose(batch, target, state)
        done, usable = done + len(batch), usable + int(np.isfinite(batch[:, 0]).sum())
    if rng:
        rng.skip(nobs * (count + 1))
    reached, lower, upper, repeats = state
    with np.errstate(invalid="ignore"):
        between = np.where(target == lower, 0, (target - lower) / (upper - lower))
    ranks = (reached + repeats * between) / (usable + 1)
    ranks[reached == 0] = 0
    ranks[(reached == usable) & (target > lower)] = 1
    return ranks


def _jitter(batch: Floats, first: int, count: int, rng: Rng) -> Floats:
    """Add its jitter to a batch that starts at simulation ``first``, and return that of the observations.

    R draws it observation by observation, across the simulations, so each batch replays the whole run.
    """
    size, nobs = batch.shape
    own = np.empty(nobs)
    step = max(_JITTER_DRAWS // (count + 1), 1)
    for start in range(0, nobs, step):
        rows = min(step, nobs - start)
        words = rng.words(rows * (count + 1)).reshape(rows, count + 1)
        batch[:, start : start + rows] += _centred_uniforms(words[:, first : first + size]).T
        own[start : start + rows] = _centred_uniforms(words[:, count])
    return own


def _centred_uniforms(words: Words) -> Floats:
    return np.maximum(words * WORD_SCALE, SMALLEST_UNIFORM) - 0.5


def _ties_are_counts(simulations: Simulations) -> bool:
    """DHARMa takes a response for integer, whatever it was told, if whole numbers and no others repeat."""
    sample = next(simulations.blocks())
    whole = sample == np.floor(sample)
    return _repeats(sample[whole]) and not _repeats(sample[~whole])


def _repeats(values: Block) -> bool:
    return np.unique(values).size < values.size


def scale(
    simulations: Simulations,
    observed: Floats,
    method: str,
    integer: bool,
    rng: Rng,
    counted: Tally | None = None,
) -> Floats:
    """The scaled residuals by either method. An earlier tally spares the PIT method its pass."""
    if method == "traditional":
        return interpolated_ranks(
            simulations, observed, rng if integer or _ties_are_counts(simulations) else None
        )
    counted = counted or tally(simulations.blocks(), observed, observed)
    # The PIT method: a uniform draw between the shares of simulations below and at or below.
    count = simulations.count
    return rng.runif(observed.size, counted.below / count, (counted.below + counted.equal) / count)
