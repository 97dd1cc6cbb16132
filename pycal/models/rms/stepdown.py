"""Lawless and Singhal's fast backward elimination, from the estimates and their covariance alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pycal.checks import choice, hint, number
from pycal.errors import DataError
from pycal.models.rms.terms import RmsTerm
from pycal.numerics.tails import chi_squared_p


class Deletion(NamedTuple):
    """A term's Wald statistic when it went, and that of all the terms gone by then."""

    term: int
    chisq: float
    df: int
    residual: float
    residual_df: int


@dataclass(frozen=True, eq=False)
class Stepdown:
    """The rule for deleting terms. ``terms`` holds each one's positions among the slopes."""

    terms: Sequence[np.ndarray]
    names: Sequence[str]
    forced: frozenset[int]
    by_aic: bool
    pooled: bool  # whether a deletion is judged together with those before it
    sls: float
    aics: float
    k: float

    @classmethod
    def of(
        cls,
        terms: Sequence[RmsTerm],
        rule: str = "aic",
        type: str = "residual",
        sls: float = 0.05,
        aics: float = 0,
        force: Any = None,
        k_aic: float = 2,
    ) -> "Stepdown":
        """From rms's arguments, but with ``force`` naming terms."""
        names = [term.name for term in terms]
        forced = (
            [] if force is None else [force] if isinstance(force, str) or not np.ndim(force) else list(force)
        )
        if unknown := [name for name in forced if name not in names]:
            raise DataError(
                f"force names terms, and {unknown[0]!r} is none. {hint(unknown[0], names, 'They are')}"
            )
        if number(sls, "sls", least=0) > 1:
            raise DataError(f"sls is a p-value, such as 0.05; found {sls!r}.")
        return cls(
            [term.slopes for term in terms],
            names,
            frozenset(map(names.index, forced)),
            choice(rule, "rule", ("aic", "p")) == "aic",
            choice(type, "type", ("residual", "individual", "total")) != "individual",
            sls,
            number(aics, "aics"),
            number(k_aic, "k_aic", least=0),
        )

    def deletions(self, slopes: np.ndarray, covariance: np.ndarray) -> list[Deletion]:
        """The terms that go, in order. After each, the rest are conditioned on its slopes being zero."""
        left = [term for term in range(len(self.terms)) if term not in self.forced]
        sizes, firsts = np.array([(len(each), each[0]) for each in self.terms]).T
        gone: list[Deletion] = []
        total, total_df = 0.0, 0
        while left:
            df, own = sizes[left], firsts[left]
            chisq = slopes[own] ** 2 / covariance[own, own]
            for at in np.flatnonzero(df > 1).tolist():
                part = self.terms[left[at]]
                chisq[at] = slopes[part] @ np.linalg.solve(covariance[part[:, None], part], slopes[part])
            worth = self._worth(chisq, df)
            at = int(worth.argmin())
            total, total_df = total + chisq[at], total_df + int(df[at])
            judged = self._worth(total, total_df) if self.pooled else worth[at]
            if not (judged <= self.aics if self.by_aic else -judged > self.sls):
                break
            gone.append(Deletion(left.pop(at), float(chisq[at]), int(df[at]), float(total), total_df))
            slopes, covariance = conditioned(slopes, covariance, self.terms[gone[-1].term])
        return gone

    def kept(self, slopes: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Which terms stay."""
        stays = np.ones(len(self.terms), dtype=bool)
        stays[[each.term for each in self.deletions(slopes, covariance)]] = False
        return stays

    def columns(self, kept: np.ndarray) -> np.ndarray:
        """Which columns of the model matrix those terms have, with the intercept's."""
        return np.insert(np.repeat(kept, [len(each) for each in self.terms], axis=-1), 0, True, axis=-1)

    def _worth(self, chisq: Any, df: Any) -> Any:
        return chisq - self.k * df if self.by_aic else -chi_squared_p(chisq, df)


def conditioned(
    estimates: np.ndarray, covariance: np.ndarray, zero: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The estimates and their covariance, given that the parameters at the positions ``zero`` are so."""
    across = covariance[zero]
    pulls = across / across[0, zero] if len(zero) == 1 else np.linalg.solve(across[:, zero], across)
    return estimates - estimates[zero] @ pulls, covariance - across.T @ pulls
