"""What a solution with random effects adds to the protocol."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pycal.protocol.problem import Solution

if TYPE_CHECKING:
    from pycal.random.rng import Rng


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RandomEffects(Solution):
    """Lets a method tell a mixed model from others without loading its compiled loops."""

    @property
    @abstractmethod
    def has_random_effects(self) -> bool:
        """False for a model of this kind whose formula has none."""

    @property
    @abstractmethod
    def typical(self) -> np.ndarray:
        """Each row's expected response where the random effects are zero."""

    @property
    def trials(self) -> np.ndarray:
        """Out of which a binomial response is simulated."""
        return self.problem.prior_weights

    @abstractmethod
    def residuals(self, kind: str) -> np.ndarray:
        """R's residuals of a type, from the means with the random effects."""

    @abstractmethod
    def responses(self, rng: "Rng", sizes: Sequence[int], conditional: bool) -> Iterator[np.ndarray]:
        """As ``draw``: with the fitted random effects or, unless ``conditional``, with new ones."""

    def draw(self, rng: "Rng", sizes: Sequence[int]) -> Iterator[np.ndarray]:
        return self.responses(rng, sizes, conditional=True)
