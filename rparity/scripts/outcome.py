"""What a script leaves behind."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rparity.errors import RparityError

_LAST_LINES = 20


class ScriptError(RparityError):
    """A script failed or ran past its time limit. The message ends with its last output."""

    def __init__(self, script: Path, problem: str, output: str = "") -> None:
        last = "\n".join(output.rstrip().splitlines()[-_LAST_LINES:])
        super().__init__(f"{script} {problem}" + (f"\nIts last output:\n{last}" if last else ""))


@dataclass(frozen=True)
class Opaque:
    """An object that holds no numbers we know how to read."""

    kind: str


@dataclass(frozen=True)
class Fit:
    """A fitted model, unfolded into its quantities under pycal's names.

    ``form`` names the convention of its coefficients where there are several. R's fits also carry their
    quantities at ``converged`` estimates, and their ``design``.
    """

    quantities: Mapping[str, Any]
    form: str = ""
    converged: Mapping[str, Any] = field(default_factory=dict)
    design: Mapping[str, Any] | None = None
    weighted: bool = False


@dataclass(frozen=True)
class Outcome:
    """A script's variables at its end. ``counters`` are those that its loops ran over.

    ``unnamed`` are the first few models that it fitted and kept in no variable.
    """

    variables: Mapping[str, Any]
    counters: frozenset[str]
    drew_random: bool
    files: tuple[str, ...]
    environment: Mapping[str, Any]
    warnings: tuple[str, ...] = ()
    unnamed: tuple[Fit | Opaque, ...] = ()

    def values(self) -> Iterator[Any]:
        """Every value, with those inside lists and dictionaries."""
        pending = [*self.variables.values(), *self.unnamed]
        for value in pending:
            yield value
            if isinstance(value, dict | list):
                pending.extend(value.values() if isinstance(value, dict) else value)
