"""Simulated data sets that can be gone through any number of times, a block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pycal.models.linear.laws import Law
from pycal.parallel.chunks import block_sizes, progress
from pycal.parallel.memory import require_memory, reuse_freed_memory
from pycal.random.rng import Rng
from pycal.residuals.kernels import Block, Floats

_BLOCK_VALUES = 2**21
# Each block repeats some work on every row, such as tabling its distribution. So that the time stays in
# proportion to the rows, a block has this many data sets while they take no more than the largest block.
_USUAL_IN_BLOCK, _LARGEST_BLOCK_VALUES = 20, 20 * 2**20
_FEWEST_IN_BLOCK = 4


@dataclass(frozen=True, eq=False)
class Simulations(ABC):
    """``count`` data sets of ``nobs`` values each."""

    count: int
    nobs: int

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The data sets in order, as the rows of arrays that must not be changed."""

    def sizes(self) -> list[int]:
        """A split of the data sets into blocks of modest size."""
        usual = min(_USUAL_IN_BLOCK, _LARGEST_BLOCK_VALUES // self.nobs)
        return block_sizes(self.count, max(_BLOCK_VALUES // self.nobs, usual, _FEWEST_IN_BLOCK))

    def matrix(self) -> Floats:
        """Every data set at once, one per row."""
        require_memory(8 * self.count * self.nobs, f"Keeping {self.count} simulations of {self.nobs} rows")
        return next(self.batches(self.count))

    def batches(self, size: int) -> Iterator[Floats]:
        """The data sets copied into arrays of ``size`` rows. Each overwrites the one before."""
        buffer, filled = np.empty((min(size, self.count), self.nobs)), 0
        for block in self.blocks():
            while len(block):
                part, block = block[: len(buffer) - filled], block[len(buffer) - filled :]
                buffer[filled : filled + len(part)] = part
                filled = (filled + len(part)) % len(buffer)
                if not filled:
                    yield buffer
        if filled:
            yield buffer[:filled]


@dataclass(frozen=True, eq=False)
class Stored(Simulations):
    """Data sets held in memory."""

    values: Floats

    @classmethod
    def of(cls, values: Floats) -> "Stored":
        """From an array with a row per data set."""
        return cls(len(values), values.shape[1], values)

    def blocks(self) -> Iterator[Block]:
        yield self.values


@dataclass(frozen=True, eq=False)
class Drawn(Simulations):
    """Data sets that are drawn again, from the generator's state at ``start``, whenever they are needed."""

    law: Law
    start: Rng

    def draw(self, rng: Rng) -> Iterator[Block]:
        """The blocks that ``rng`` gives, which advances."""
        reuse_freed_memory()
        sizes = self.sizes()
        return progress(self.law(rng, sizes), total=len(sizes), label="Simulating")

    def blocks(self) -> Iterator[Block]:
        return self.draw(self.start.copy())
