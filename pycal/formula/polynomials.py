"""Orthogonal polynomials, for ``poly`` and ``contr.poly``."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class Recurrence:
    """The three-term recurrence of polynomials that are orthonormal on ``count`` points."""

    centre: float
    count: int
    shifts: np.ndarray
    norms: np.ndarray

    def basis(self, x: np.ndarray) -> np.ndarray:
        """The polynomials of degree 1 and up at any points."""
        centred = x - self.centre
        columns = np.empty((len(x), len(self.shifts)), order="F")
        before, current = np.zeros(1), np.full(1, self.count**-0.5)
        for degree, shift in enumerate(self.shifts):
            raised = (centred - shift) * current - self.norms[degree - 1] * before
            before, current = current, np.divide(raised, self.norms[degree], out=columns[:, degree])
        return columns


def orthonormal_polynomials(x: np.ndarray, degree: int) -> tuple[np.ndarray, Recurrence]:
    """The polynomials of degree 1 to ``degree`` on the points, and the recurrence that extends them."""
    centre = float(x.sum()) / len(x)
    centred = x - centre
    columns = np.empty((len(x), degree + 1), order="F")
    columns[:, 0] = len(x) ** -0.5
    shifts, norms = np.zeros(degree), np.empty(degree)
    for step in range(degree):
        earlier = columns[:, : step + 1]
        raised = centred * columns[:, step]
        # The second projection removes what rounding left of the first.
        for _ in range(2):
            overlap = raised @ earlier
            raised -= earlier @ overlap
            shifts[step] += overlap[step]
        norms[step] = np.sqrt(raised @ raised)
        np.divide(raised, norms[step], out=columns[:, step + 1])
    return columns[:, 1:], Recurrence(centre, len(x), shifts, norms)
