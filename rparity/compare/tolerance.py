"""How closely two numbers must agree."""

import math
from dataclasses import dataclass

ALL_DIGITS = 16.0


@dataclass(frozen=True)
class Tolerance:
    """``digits`` must agree in every element, unless it is within ``atol``.

    An element smaller than ``floor`` times R's largest is judged against that size instead of its own.
    Whole numbers match exactly, unless the digits were ``given`` by the user.
    """

    digits: float = 6
    floor: float = 0.0
    atol: float = 0.0
    given: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.digits <= math.inf:
            raise ValueError(f"digits must be above 0 (rtol below 1), got digits={self.digits!r}.")
        for name, size in (("floor", self.floor), ("atol", self.atol)):
            if not 0 <= size < math.inf:
                raise ValueError(f"{name} must be finite and not negative, got {name}={size!r}.")

    def __str__(self) -> str:
        relative = "exact" if self.digits >= ALL_DIGITS else f"{10**-self.digits:.2g}"
        return f"{relative} or ±{self.atol:g}" if self.atol else relative
