"""What a diagnosis works from: both sides' numbers, and whatever is known of how they came about."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rparity.compare.labels import INTERCEPT, canonical
from rparity.diagnosis.cause import Cause

if TYPE_CHECKING:
    from rparity.diagnosis.regression import Regression

# Vectors up to this size may be parameters; longer ones hold a value for each row or grid point.
MOST_PARAMETERS = 30
# Two optimisers that solve one problem differ by less than this.
SOLVER_NOISE = 1e-3
_MOST_LABELS = 2000


def gap(values: Any, target: Any) -> float:
    """The largest difference, relative to the element's size plus a share of the typical size."""
    values, target = np.ravel(values), np.ravel(target)
    finite = np.isfinite(target)
    if values.size != target.size or not np.array_equal(values[~finite], target[~finite], equal_nan=True):
        return np.inf
    difference, size = np.abs(values[finite] - target[finite]), np.abs(target[finite])
    if not difference.any():
        return 0.0
    scale = size + 0.1 * (np.median(size[:: 1 + size.size // 1000]) or size.max())
    return float(np.nan_to_num(difference / scale, nan=np.inf, posinf=np.inf).max())


def distance(values: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """How far each value is from the nearest in ``pool``."""
    pool = np.sort(pool[np.isfinite(pool)])
    if not pool.size:
        return np.full(values.shape, np.inf)
    above = np.searchsorted(pool, values).clip(max=pool.size - 1)
    return np.minimum(np.abs(values - pool[above]), np.abs(values - pool[(above - 1).clip(min=0)]))


def is_whole(values: Any) -> bool:
    return bool(np.array_equal(values, np.round(values), equal_nan=True))


@dataclass(frozen=True, eq=False)
class Side:
    """One side's numbers, with a canonical label for each element where it has distinct ones."""

    values: np.ndarray
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, value: Any) -> "Side | None":
        """None for anything but numbers."""
        if isinstance(value, Mapping):
            return None
        try:
            if isinstance(value, pd.Series | pd.DataFrame | pd.api.extensions.ExtensionArray):
                values = value.to_numpy(dtype=float, na_value=np.nan)
            else:
                values = np.asarray(value).astype(float, casting="same_kind")
        except (TypeError, ValueError):
            return None
        axes = getattr(value, "axes", [])
        labels: list[str] = []
        if axes and values.size <= _MOST_LABELS and all(axis.dtype.kind not in "iu" for axis in axes):
            cells = pd.MultiIndex.from_product([axis.to_flat_index() for axis in axes])
            labels = [canonical(":".join(map(str, cell))) for cell in cells]
            # That spelling ignores which axis is which, so a covariance matrix needs one that does not.
            if len(set(labels)) < len(labels):
                labels = [":".join(canonical(str(label)) for label in cell) for cell in cells]
        return cls(values.squeeze(), tuple(labels) if len(set(labels)) == len(labels) else ())

    @property
    def flat(self) -> np.ndarray:
        return self.values.ravel()

    @property
    def size(self) -> int:
        return self.values.size

    @property
    def intercepts(self) -> np.ndarray:
        """Which elements are labelled as intercepts."""
        return np.array([INTERCEPT in label for label in self.labels or [""] * self.size], dtype=bool)

    @property
    def is_symmetric(self) -> bool:
        values = self.values
        return (
            values.ndim == 2
            and len(values) == len(values.T)
            and np.allclose(values, values.T, equal_nan=True)
        )

    def at(self, labels: Iterable[str]) -> np.ndarray:
        return self.flat[pd.Index(self.labels).get_indexer(list(labels))]


@dataclass(frozen=True, eq=False)
class Pair:
    """Numbers from both sides. They are all of ``quantity``, or the part of it called ``name``."""

    quantity: str
    name: str
    r: Side
    port: Side
    agrees: bool

    @cached_property
    def aligned(self) -> tuple[np.ndarray, np.ndarray] | None:
        """R's elements and the port's in R's order: by label where those all pair, or else by position."""
        if self.r.size != self.port.size:
            return None
        if self.r.labels and set(self.r.labels) == set(self.port.labels):
            return self.r.flat, self.port.at(self.r.labels)
        if self.r.values.shape == self.port.values.shape[::-1] != self.port.values.shape:
            return self.r.flat, self.port.values.T.ravel()
        return self.r.flat, self.port.flat

    @cached_property
    def gap(self) -> float:
        return np.inf if self.aligned is None else gap(self.aligned[1], self.aligned[0])

    @cached_property
    def differing(self) -> tuple[np.ndarray, np.ndarray]:
        """The aligned elements, R's first, that are finite and differ by more than a sliver of the worst."""
        r, port = self.aligned or (np.empty(0), np.empty(0))
        relative = np.nan_to_num(np.abs(port - r) / np.maximum(np.abs(port), np.abs(r)))
        noise = 1e-13 * np.abs(r[np.isfinite(r)]).max(initial=0)
        relative[np.abs(port - r) < noise] = 0
        apart = relative > SOLVER_NOISE * relative.max(initial=0)
        return r[apart], port[apart]

    @property
    def is_close(self) -> bool:
        return self.agrees or self.gap < SOLVER_NOISE

    @property
    def is_short(self) -> bool:
        return max(self.r.size, self.port.size) <= MOST_PARAMETERS or bool(self.r.intercepts.any())

    @property
    def is_counts(self) -> bool:
        return is_whole(self.r.values) and is_whole(self.port.values)

    @property
    def is_coarse(self) -> bool:
        """Whether R's values have so few decimals that simple relations hold between them by chance."""
        return bool(np.array_equal(self.r.values, self.r.values.round(3), equal_nan=True))

    @property
    def labels_differ(self) -> bool:
        return bool(self.r.labels and self.port.labels) and set(self.r.labels) != set(self.port.labels)

    @property
    def is_only_renamed(self) -> bool:
        return self.labels_differ and gap(np.sort(self.port.flat), np.sort(self.r.flat)) < SOLVER_NOISE / 10

    @property
    def allowance(self) -> float:
        """How near a changed value must come to count as reproducing the other side.

        Few elements can meet by chance, so they must come nearer, and all must close most of the gap.
        """
        return min(self.gap / 100, (2e-5, 2e-4, 3 * SOLVER_NOISE)[min(self.r.size, 3) - 1])

    def reproduced_by(self, change: Callable[[np.ndarray], Any]) -> bool:
        """Whether ``change`` turns the port's values into R's."""
        return self.aligned is not None and gap(change(self.aligned[1]), self.aligned[0]) < self.allowance

    def holds(self, values: np.ndarray, known: np.ndarray) -> bool:
        """Whether ``values`` are the ``known`` ones, or some of them if those are few."""
        values = values[np.isfinite(values)]
        if known.size > MOST_PARAMETERS and known.ndim == 1:
            return gap(values, known[np.isfinite(known)]) < self.allowance
        scale = np.abs(values) + 0.01 * np.median(np.abs(values)) if values.size else 0
        return bool(values.size and (distance(values, known.ravel()) <= self.allowance * scale).all())


@dataclass(frozen=True)
class Model:
    """A model that R fitted: its quantities, the same after running to convergence, and its design."""

    quantities: Mapping[str, np.ndarray]
    converged: Mapping[str, np.ndarray] = field(default_factory=dict)
    regression: "Regression | None" = None

    @cached_property
    def catalogue(self) -> dict[str, np.ndarray]:
        """Everything that a script might take from the model, by what it is."""
        return {**(self.regression.catalogue() if self.regression else {}), **self.quantities}

    def role_of(self, pair: Pair) -> str | None:
        """What R's side of the pair is in this model, judged by its numbers."""
        values = pair.r.flat[np.isfinite(pair.r.flat)]
        for role, known in self.catalogue.items():
            fits = 0 < values.size <= known.size and (known.size <= _MOST_LABELS or values.size == known.size)
            if fits and (distance(values, known.ravel()) <= 1e-9 * np.abs(values)).all():
                return role
        return None


@dataclass(frozen=True)
class Randomness:
    """What running the code again showed, as the names of the quantities that changed."""

    unseeded: Mapping[str, str] = field(default_factory=dict)
    follow_seed: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Context:
    """The data and R's models, where known. ``randomness`` is None where nobody looked."""

    tables: Sequence[pd.DataFrame] = ()
    models: Sequence[Model] = ()
    randomness: Randomness | None = None


@dataclass(frozen=True)
class Evidence:
    """Every pair of one analysis: those that agree say as much as those that differ."""

    pairs: Sequence[Pair]
    context: Context

    @cached_property
    def differing(self) -> list[Pair]:
        return [pair for pair in self.pairs if not (pair.agrees or pair.is_only_renamed)]

    @cached_property
    def close(self) -> list[Pair]:
        """The estimates that agree, or nearly. Columns of the data prove nothing about a fit."""
        return [pair for pair in self.pairs if pair.is_close and not (pair.is_counts or self.is_data(pair))]

    @cached_property
    def columns(self) -> list[np.ndarray]:
        """The numeric columns of the data."""
        numeric = (table.select_dtypes("number") for table in self.context.tables)
        return [column.to_numpy(float, na_value=np.nan) for table in numeric for _, column in table.items()]

    def is_data(self, pair: Pair) -> bool:
        first = pair.r.values[:, 0] if pair.r.values.ndim == 2 else pair.r.flat
        in_table = any(np.array_equal(first, column, equal_nan=True) for column in self.columns)
        return in_table and self.role_of(pair) != "fitted_values"

    def role_of(self, pair: Pair) -> str | None:
        return next(filter(None, (model.role_of(pair) for model in self.context.models)), None)

    def regressions(self) -> Iterator[tuple[Model, "Regression"]]:
        return ((model, model.regression) for model in self.context.models if model.regression)

    @cached_property
    def row_counts(self) -> set[int]:
        """The numbers that may be a sample size."""
        sides = [side for pair in self.pairs for side in (pair.r, pair.port)]
        counts = {size for side in sides for size in side.values.shape}
        counts |= {int(side.flat[0]) for side in sides if side.size == 1 and side.flat[0] % 1 == 0}
        counts |= {len(table) for table in self.context.tables}
        counts |= {int(np.isfinite(column).sum()) for column in self.columns}
        counts |= {len(regression.y) for _, regression in self.regressions()}
        return {count for count in counts if 5 <= count < 1e9}


def cause(tag: str, explanation: str, pairs: Iterable[Pair], *, guess: bool = False) -> Cause:
    """A cause of the ``pairs``. Their names take the place of ``{}`` in the explanation."""
    pairs = list(pairs)
    names = list(dict.fromkeys(f"`{pair.name}`" for pair in pairs))
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return Cause(tag, explanation.replace("{}", listed, 1), frozenset(pair.quantity for pair in pairs), guess)
