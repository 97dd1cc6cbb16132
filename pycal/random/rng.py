"""R's random stream as an object."""

import secrets
import sys
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pycal.checks import PublicMethods
from pycal.errors import DataError
from pycal.parallel.memory import require_memory
from pycal.random import binomial, poisson, sampling, twister, variates
from pycal.random.stream import Sampler, feed

Floats = NDArray[np.float64]
Counts = NDArray[Any]

_DEFAULT_KINDS = 10403
_LARGEST_POPULATION = 4_500_000_000_000_000

_RULES: dict[str, Callable[[Floats], NDArray[np.bool_]]] = {
    "a number": lambda x: ~np.isnan(x),
    "finite": np.isfinite,
    "zero or more": lambda x: x >= 0,
    "above zero": lambda x: x > 0,
    "finite and zero or more": lambda x: (x >= 0) & (x < np.inf),
    "a whole number, zero or more": lambda x: (x >= 0) & (x < np.inf) & (x == np.floor(x)),
    "between 0 and 1": lambda x: (x >= 0) & (x <= 1),
    "above 0 and at most 1": lambda x: (x > 0) & (x <= 1),
}


class Rng(PublicMethods):
    """The stream that R gives after ``set.seed(seed)``, with its default generator and samplers.

    Without a seed it starts from the system's entropy. Parameters are recycled to ``n`` draws, as in R.
    Where R would return NA for a parameter out of range, this raises :class:`~pycal.errors.DataError`.

    >>> Rng(1).sample(10, 3).tolist()
    [9, 4, 7]
    """

    def __init__(self, seed: int | None = None) -> None:
        limit = binomial.LARGEST_INTEGER
        seed = secrets.randbits(31) if seed is None else _whole("seed", seed, -limit, limit)
        self._state = twister.seeded_state(seed)

    @property
    def state(self) -> NDArray[np.int32]:
        """R's ``.Random.seed``. Assign one, from here or from R, to continue its stream."""
        return np.concatenate([[_DEFAULT_KINDS], self._state.view(np.int32)], dtype=np.int32)

    @state.setter
    def state(self, state: ArrayLike) -> None:
        words = np.asarray(state)
        if (
            words.shape != (twister.BLOCK + 2,)
            or words.dtype.kind not in "iu"
            or words[0] != _DEFAULT_KINDS
            or not 0 <= words[1] <= twister.BLOCK
            or not words[2:].any()
        ):
            raise DataError(
                f"A state is the {twister.BLOCK + 2} integers of R's .Random.seed under its default "
                f"generator, which start with {_DEFAULT_KINDS}."
            )
        self._state = words[1:].astype(np.uint32)

    def copy(self) -> "Rng":
        """An independent generator at the same point of the stream."""
        twin = object.__new__(Rng)
        twin._state = self._state.copy()
        return twin

    __copy__ = copy

    def skip(self, n: int) -> None:
        """Throw away ``n`` uniforms."""
        twister.skip(self._state, _whole("n", n))

    def words(self, n: int, out: twister.Words | None = None) -> twister.Words:
        """The next ``n`` uniforms as raw 32-bit words, each 2^32 times its uniform, written into ``out``."""
        words = np.empty(_length(n), np.uint32) if out is None else out[:n]
        twister.fill_words(self._state, words)
        return words

    def reaching(self, rounds: int, limits: ArrayLike, flips: ArrayLike) -> NDArray[np.bool_]:
        """``rounds`` rows of ``(words >= limits) != flips``, without storing the words."""
        bounds = np.ravel(np.asarray(limits, np.uint32))
        out = np.empty((rounds, len(bounds)), bool)
        twister.fill_comparisons(self._state, bounds, np.asarray(flips, bool).reshape(len(bounds)), out)
        return out

    def runif(self, n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> Floats:
        """R's ``runif``. Nothing is drawn where the limits are equal."""
        n = _length(n)
        low, high = _recycle(n, _parameter("min", min, "finite"), _parameter("max", max, "finite"))
        width = _parameter("max - min", high - low, "zero or more") if n else high
        if width.all():
            out = self._uniforms(n)
        else:
            out, drawn = np.zeros(n), np.broadcast_to(width > 0, n)
            out[drawn] = self._uniforms(int(drawn.sum()))
        out *= width
        out += low
        return out

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Floats:
        """R's ``rnorm``."""
        means, sds = _parameter("mean", mean, "a number"), _parameter("sd", sd, "finite and zero or more")
        return self._variates(n, variates.NORMAL, means, sds)

    def rexp(self, n: int, rate: ArrayLike = 1.0) -> Floats:
        """R's ``rexp``."""
        return self._variates(n, variates.EXPONENTIAL, np.ones(1), 1 / _parameter("rate", rate, "above zero"))

    def rgamma(
        self, n: int, shape: ArrayLike, rate: ArrayLike | None = None, *, scale: ArrayLike | None = None
    ) -> Floats:
        """R's ``rgamma``, with ``rate`` or ``scale`` (1 if neither is given)."""
        if rate is None:
            scales = _parameter("scale", 1.0 if scale is None else scale, "zero or more")
        elif scale is None:
            with np.errstate(divide="ignore"):
                scales = 1 / _parameter("rate", rate, "zero or more")
        else:
            raise DataError("Give rgamma either rate or scale, not both.")
        return self._variates(n, variates.GAMMA, _parameter("shape", shape, "zero or more"), scales)

    def rpois(self, n: int, lambda_: ArrayLike) -> Counts:
        """R's ``rpois``."""
        draws = self.compact_rpois(n, lambda_)
        return draws.astype(np.int64) if draws.dtype == np.uint32 else draws

    def compact_rpois(self, n: int, lambda_: ArrayLike) -> NDArray[Any]:
        """The draws of ``rpois``, as unsigned 32-bit integers where that is quicker."""
        means = _parameter("lambda_", lambda_, "finite and zero or more")
        # Few means are repeated to fill a tile of the table, and what is left over is drawn one by one.
        n, period = _length(n), np.tile(means, max(1, poisson.TILE // len(means)))
        tabled = poisson.draw_recycled(self._state, n - n % len(period), period)
        left = n if tabled is None else n - len(tabled)
        rest = _as_counts(self._variates(left, variates.POISSON, means, np.ones(1)))
        return rest if tabled is None else np.concatenate([tabled, rest]) if left else tabled

    def rbinom(self, n: int, size: ArrayLike, prob: ArrayLike) -> Counts:
        """R's ``rbinom``."""
        sizes = _parameter("size", size, "a whole number, zero or more")
        probs = _parameter("prob", prob, "between 0 and 1")
        out = self._fill(binomial.fill_binomial, n, sizes, probs)
        if sizes.max() >= binomial.LARGEST_INTEGER:
            from scipy.stats import binom

            left = np.flatnonzero(out < 0)
            out[left] = binom.isf(-out[left], sizes[left % len(sizes)], probs[left % len(probs)])
        return _as_counts(out)

    def rnbinom(
        self, n: int, size: ArrayLike, prob: ArrayLike | None = None, *, mu: ArrayLike | None = None
    ) -> Counts:
        """R's ``rnbinom``, with ``prob`` or the mean ``mu``."""
        n = _length(n)
        sizes = _parameter("size", size, "above zero")
        sizes[np.isinf(sizes)] = sys.float_info.max / 2
        if prob is not None and mu is None:
            probs = _parameter("prob", prob, "above 0 and at most 1")
            scales = (1 - probs) / probs
        elif mu is not None and prob is None:
            scales = np.divide(*_recycle(n, _parameter("mu", mu, "finite and zero or more"), sizes))
        else:
            raise DataError("Give rnbinom exactly one of prob and mu.")
        return _as_counts(self._variates(n, variates.GAMMA_POISSON, sizes, scales))

    def sample(
        self, x: ArrayLike, size: int | None = None, replace: bool = False, prob: ArrayLike | None = None
    ) -> NDArray[Any]:
        """R's ``sample``: from 1 to ``x`` if it is a number, else from its elements, however few."""
        if np.ndim(x) == 0:
            return self.indices(_whole("x", x), size, replace, prob) + 1
        population = np.asarray(x)
        return population[self.indices(len(population), size, replace, prob)]

    def indices(
        self, n: int, size: int | None = None, replace: bool = False, prob: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        """R's ``sample.int`` minus one: positions for indexing in Python."""
        n = _whole("n", n, 0, _LARGEST_POPULATION)
        size = _length(n if size is None else size, "size")
        weights = None if prob is None else _parameter("prob", prob, "finite and zero or more")
        if weights is not None and len(weights) != n:
            raise DataError(f"prob has {len(weights)} values, but the population has {n}.")
        available = n if weights is None else np.count_nonzero(weights)
        if not available and (size or weights is not None):
            raise DataError("There is nothing to sample: the population is empty or every prob is zero.")
        if size > available and not replace:
            raise DataError(f"Cannot draw {size} of {available} possible values unless replace=True.")
        if weights is None:
            return sampling.draw_evenly(self._state, n, size, replace)
        return sampling.draw_weighted(self._state, weights, size, replace)

    def _fill(self, sampler: Sampler, n: int, *parameters: Any) -> Floats:
        return feed(self._state, sampler, np.empty(_length(n)), *parameters)

    def _uniforms(self, n: int) -> Floats:
        out = np.empty(n)
        twister.fill_uniforms(self._state, out)
        return out

    def _variates(self, n: int, law: int, firsts: Floats, scales: Floats) -> Floats:
        return self._fill(variates.fill_variates, n, law, firsts, scales, np.zeros(1, np.int64))


def as_rng(seed: int | Rng | None) -> Rng:
    """The generator that a ``seed`` argument stands for. An ``Rng`` is used in place, so it advances."""
    return seed if isinstance(seed, Rng) else Rng(seed)


def _whole(name: str, value: Any, low: int = 0, high: int = sys.maxsize) -> int:
    number: Any = value if isinstance(value, Real) else np.nan
    if not (low <= number <= high and number == int(number)):
        limits = f"{low} or more" if high == sys.maxsize else f"from {low} to {high}"
        raise DataError(f"{name} must be a whole number, {limits}, not {value!r}.")
    return int(number)


def _length(value: Any, name: str = "n") -> int:
    length = _whole(name, value)
    require_memory(16 * length, f"{length:,} draws")
    return length


def _parameter(name: str, value: ArrayLike, rule: str) -> Floats:
    """A fresh, flat copy of a parameter whose values all meet the rule."""
    try:
        values = np.array(value, dtype=np.float64).ravel(order="F")
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold numbers: {error}.") from None
    if not len(values):
        raise DataError(f"{name} is empty.")
    valid = _RULES[rule](values)
    if not valid.all():
        raise DataError(f"{name} must be {rule}, not {values[~valid][0]:g}.")
    return values


def _recycle(n: int, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Two parameters that pair up as they do in R, and broadcast against ``n`` draws."""
    return (
        first if len(first) == 1 else np.resize(first, n),
        second if len(second) == 1 else np.resize(second, n),
    )


def _as_counts(draws: Floats) -> Counts:
    """As integers, unless one is too large to be an int64."""
    return draws.astype(np.int64) if draws.max(initial=0) < 2.0**63 else draws
