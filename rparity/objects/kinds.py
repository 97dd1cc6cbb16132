"""What an object unfolds into, when it is more than a table or a list."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Opaque:
    """An object that holds no numbers we know how to read."""

    kind: str


@dataclass(frozen=True)
class Fit:
    """A model, a test or another known result, unfolded into its ``quantities`` under pycal's names.

    The ``main`` ones need a partner. ``extras`` follow from the others, or are defined in many ways, so they
    are compared only with what a script took out by hand. ``conventions`` say which of several things a
    quantity is, and ``form`` says so for the coefficients. ``shown`` holds half a unit in the last place of
    each quantity that was read from a printed table.

    For the diagnosis, R's fits can carry their quantities at ``converged`` estimates, and their ``design``.
    """

    quantities: Mapping[str, Any]
    form: str = ""
    converged: Mapping[str, Any] = field(default_factory=dict)
    design: Mapping[str, Any] | None = None
    weighted: bool = False
    main: tuple[str, ...] = ("coefficients",)
    extras: Mapping[str, Any] = field(default_factory=dict)
    conventions: Mapping[str, str] = field(default_factory=dict)
    iterative: bool = False
    shown: Mapping[str, Any] = field(default_factory=dict)

    @property
    def everything(self) -> dict[str, Any]:
        return {**self.quantities, **{k: v for k, v in self.extras.items() if k not in self.quantities}}
