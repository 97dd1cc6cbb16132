"""Kernel density estimates on a grid, by R's steps: bin linearly, convolve, interpolate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycal.checks import choice, number, whole_number
from pycal.errors import DataError
from pycal.parallel.memory import require_memory
from pycal.parallel.threads import BLOCK_ROWS

_FEWEST_BINS = 512
# Up to this many bins the convolution is summed directly, which keeps far tails free of rounding noise.
_DIRECT_BINS = 4096
_FFT_NOISE = 1e-14


class _Kernel(NamedTuple):
    """A density on (-reach, reach) in standard deviations, given as a shape on (-1, 1)."""

    reach: float
    shape: Callable[[np.ndarray], np.ndarray]


_BOUNDED = {
    "epanechnikov": _Kernel(math.sqrt(5), lambda u: 3 / 4 * (1 - u**2)),
    "rectangular": _Kernel(math.sqrt(3), lambda u: np.full(len(u), 0.5)),
    "triangular": _Kernel(math.sqrt(6), lambda u: 1 - u),
    "biweight": _Kernel(math.sqrt(7), lambda u: 15 / 16 * (1 - u**2) ** 2),
    "cosine": _Kernel(1 / math.sqrt(1 / 3 - 2 / math.pi**2), lambda u: (1 + np.cos(math.pi * u)) / 2),
    "optcosine": _Kernel(1 / math.sqrt(1 - 8 / math.pi**2), lambda u: math.pi / 4 * np.cos(math.pi * u / 2)),
}
KERNELS = ("gaussian", *_BOUNDED)
# Beyond this many standard deviations a Gaussian kernel nears the smallest doubles, which lose digits.
_GAUSSIAN_REACH = 35


@dataclass(frozen=True)
class Grid:
    """``size`` points from ``start`` to ``stop``, with bins that reach ``margin`` further on each side."""

    start: float
    stop: float
    size: int
    margin: float
    bw: float
    kernel: str

    @cached_property
    def points(self) -> np.ndarray:
        return np.linspace(self.start, self.stop, self.size)

    @cached_property
    def _bins(self) -> np.ndarray:
        count = max(_FEWEST_BINS, 1 << (self.size - 1).bit_length())
        return np.linspace(self.start - self.margin, self.stop + self.margin, count)

    @cached_property
    def _step(self) -> float:
        return (self._bins[-1] - self._bins[0]) / (len(self._bins) - 1)

    def densities(
        self,
        x: np.ndarray,
        weights: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        count: int = 1,
    ) -> np.ndarray:
        """The weighted sum of kernels at each point, in one row for each of ``count`` groups."""
        require_memory(
            64 * count * (2 * self.size + _FEWEST_BINS), f"{count:,} densities on {self.size:,} points"
        )
        if not self._step > 0:
            raise DataError(
                f"A bandwidth of {self.bw:g} is lost in rounding beside {self.start:g}. Centre x."
            )
        taps = self._taps()
        masses = self._binned(x, weights, groups, count)
        return np.array([np.interp(self.points, self._bins, _convolve(mass, taps)) for mass in masses])

    def _taps(self) -> np.ndarray:
        """The kernel at whole numbers of bins from its centre, as far as it reaches."""
        distances = np.arange(len(self._bins)) * self._step
        if self.kernel == "gaussian":
            near = distances[distances < _GAUSSIAN_REACH * self.bw]
            half = np.exp(-0.5 * (near / self.bw) ** 2) / (self.bw * math.sqrt(2 * math.pi))
        else:
            reach, shape = _BOUNDED[self.kernel]
            half = shape(distances[distances < reach * self.bw] / (reach * self.bw)) / (reach * self.bw)
        # A kernel wider than the bins is padded to cover them from any centre, which is quicker to sum.
        beyond = np.zeros(len(distances) - len(half) if 2 * len(half) > len(distances) else 0)
        return np.concatenate([beyond, half[:0:-1], half, beyond])

    def _binned(
        self, x: np.ndarray, weights: np.ndarray | None, groups: np.ndarray | None, count: int
    ) -> np.ndarray:
        """Each weight split between the two nearest bins. One spare bin on each side takes what is beyond."""
        width = len(self._bins) + 2
        whole, moved = np.zeros((2, count * width))
        block = max(BLOCK_ROWS, count * width)
        for start in range(0, len(x), block):
            rows = slice(start, start + block)
            position = ((x[rows] - self._bins[0]) / self._step).clip(-1, width - 2)
            below = np.floor(position)
            position -= below
            cells = below.astype(np.intp) + (1 if groups is None else groups[rows] * width + 1)
            part = None if weights is None else weights[rows]
            whole += np.bincount(cells, part, count * width)
            moved += np.bincount(cells, position if part is None else position * part, count * width)
        return (whole - moved).reshape(count, width)[:, 1:-1] + moved.reshape(count, width)[:, :-2]


def _convolve(mass: np.ndarray, taps: np.ndarray) -> np.ndarray:
    if len(mass) <= _DIRECT_BINS:
        return np.convolve(mass, taps, "valid" if len(taps) > len(mass) else "same")
    half, size = len(taps) // 2, 2 * len(mass)
    result = np.fft.irfft(np.fft.rfft(mass, size) * np.fft.rfft(taps, size))[half : half + len(mass)]
    return np.where(result > _FFT_NOISE * result.max(), result, 0.0)


def make_grid(
    x: np.ndarray,
    bw: float,
    kernel: str,
    n: int,
    from_: float | None,
    to: float | None,
    cut: float,
    ext: float = 4,
) -> Grid:
    """The grid that ``density``'s arguments describe."""
    reach = number(cut, "cut") * bw
    start = number(x.min() - reach if from_ is None else from_, "from_")
    stop = number(x.max() + reach if to is None else to, "to", least=start)
    margin = number(ext, "ext", least=0) * bw
    return Grid(start, stop, whole_number(n, "n", least=1), margin, bw, choice(kernel, "kernel", KERNELS))
