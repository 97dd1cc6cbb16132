"""Running an R script in its own folder."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from rparity.errors import RInterrupted
from rparity.oracle import R
from rparity.scripts.outcome import Fit, Opaque, Outcome, ScriptError

_PARTS = [files(__package__).joinpath(f"{name}.R").read_text("utf-8") for name in ("run", "unfold", "nudge")]
_CODE = "({})(request, {}, {})".format(*_PARTS)


@dataclass(frozen=True)
class RScript:
    """A script, and the R that runs it."""

    path: Path
    r: R

    def run(self, *, seed_change: int = 0) -> Outcome:
        """The script's variables. Each ``seed_change`` but 0 gives every ``set.seed`` another number."""
        return self._run({"seed_change": seed_change})[0]

    def run_nudged(self, number: int) -> Outcome | None:
        """The variables when the data that it reads moves by one rounding unit, or None if none moved."""
        outcome, moved = self._run({"seed_change": 0, "noise_round": number})
        return outcome if moved else None

    def _run(self, request: dict[str, Any]) -> tuple[Outcome, bool]:
        try:
            inputs = {"request": {"script": self.path.name, **request}}
            answer = self.r.evaluate(_CODE, inputs, folder=self.path.absolute().parent)
        except RInterrupted as error:
            raise ScriptError(self.path, f"did not finish. {error}") from error
        if answer.error is not None:
            warned = "".join(f"\nR warned: {text}" for text in answer.warnings)
            raise ScriptError(self.path, f"stopped: {answer.error}{warned}", answer.output)
        result = answer.value
        attached = {name: v for name, v in answer.environment["packages"].items() if name != "utils"}
        outcome = Outcome(
            {name: _revived(value) for name, value in dict(result["variables"]).items()},
            frozenset(result["counters"]),
            result["drew_random"],
            answer.files,
            {**answer.environment, "packages": attached | dict(result["packages"])},
            answer.warnings,
            tuple(map(_revived, result["unnamed"])),
        )
        return outcome, result["moved"]


def _revived(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_revived, value))
    if not isinstance(value, dict):
        return value
    if ".opaque" in value:
        return Opaque(value[".opaque"])
    if ".fit" in value:
        return Fit(**{name: part for name, part in value[".fit"].items() if part is not None})
    return {name: _revived(element) for name, element in value.items()}
