"""What the settings and the two scripts say about one of R's values."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rparity.compare.labels import INTERCEPT
from rparity.compare.tolerance import Tolerance
from rparity.objects import Rules
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing.items import Item
from rparity.scripts.settings import Settings


@dataclass(frozen=True)
class ScriptRules(Rules):
    """``own_labels`` are the texts that only the port's code has. ``looser`` overrides the settings."""

    settings: Settings
    item: Item
    outcome: Outcome
    own_labels: Container[str]
    looser: Mapping[str, tuple[Tolerance, str]] = field(default_factory=dict)

    def tolerance(self, name: str) -> tuple[Tolerance, str] | None:
        if name in self.looser:
            return self.looser[name]
        if (rule := self.settings.rule("tolerances", name)) and rule.tolerance:
            return rule.tolerance, rule.reason
        return (self.settings.tolerance, "") if self.settings.tolerance.given else None

    def ignored(self, name: str) -> str | None:
        return rule.reason if (rule := self.settings.rule("ignore", name)) else None

    def renaming(self, in_r: Iterable[Any], in_port: Iterable[Any]) -> dict[str, str]:
        return self.settings.renaming(in_r, in_port)

    def is_a_column(self, name: str) -> bool:
        return name in self.outcome.columns

    def is_a_level(self, name: str) -> bool:
        return name in self.outcome.levels

    def is_made_up(self, name: str) -> bool:
        code = "".join("".join(self.outcome.sources.values()).split())
        is_term = name == INTERCEPT or any(name.startswith(str(column)) for column in self.outcome.columns)
        return not self.is_a_level(name) and (is_term or "".join(name.split()) in code)

    def is_the_ports_own(self, label: str) -> bool:
        return label in self.own_labels and not self.is_a_level(label)

    def is_displayed(self) -> bool:
        return self.item.rounding is not None

    def is_read_by_keys(self) -> bool:
        return self.item.needs_labels

    def sorted_by(self, name: str) -> tuple[str, ...] | None:
        return self.item.sorted_by if name == self.item.name else None
