"""The judgement on one part of a value, and the user's settings that bear on it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from rparity.compare.elements import Comparison
from rparity.compare.tolerance import Tolerance

Status = Literal["compared", "unpartnered", "incomparable", "optional", "ignored"]
Pairing = Literal["name", "settings", "values", "leftover"]


@dataclass(frozen=True)
class Part:
    """A vector, matrix, column or element, under its dotted name.

    An "unpartnered" part needs a partner and has none, an "incomparable" one has a partner of another
    kind, and an "optional" one needs none. ``reason`` explains those, or the tolerance of a compared part.
    A part that was not compared is ``wrong`` if that shows a fault, as a lost group does.
    """

    name: str
    status: Status
    comparisons: tuple[Comparison, ...] = ()
    port: Any = field(default=None, repr=False, compare=False)
    r: Any = field(default=None, repr=False, compare=False)
    tolerance: Tolerance | None = None
    reason: str = ""
    pairing: Pairing = "name"
    notes: tuple[str, ...] = ()
    wrong: bool = False
    renamed: tuple[str, str] | None = None  # R's label and the port's, where those did not pair the two

    @property
    def agrees(self) -> bool:
        return self.status == "compared" and all(comparison.agrees for comparison in self.comparisons)

    @property
    def digits(self) -> float | None:
        return min((comparison.digits for comparison in self.comparisons), default=None)

    @property
    def size(self) -> int:
        return sum(comparison.size for comparison in self.comparisons)

    @property
    def detail(self) -> str:
        return "\n".join([comparison.detail for comparison in self.comparisons if not comparison.agrees][:5])


def all_agree(parts: Iterable[Part]) -> bool:
    """Whether something was compared, and nothing differs or lacks its partner."""
    needed = [part for part in parts if part.status not in ("optional", "ignored")]
    return all(part.agrees for part in needed) and any(part.size for part in needed)


class Rules:
    """The settings for a part, by its dotted name. These defaults set nothing."""

    def tolerance(self, name: str) -> tuple[Tolerance, str] | None:
        """The user's tolerance, with its reason."""
        return None

    def ignored(self, name: str) -> str | None:
        """The user's reason for leaving it out."""
        return None

    def renaming(self, in_r: Iterable[Any], in_port: Iterable[Any]) -> dict[str, str]:
        """R's label for each of the port's that the user paired."""
        return {}

    def is_a_column(self, name: str) -> bool:
        """Whether R's data has it, so that a term which begins with it names one of its levels."""
        return False

    def is_a_level(self, name: str) -> bool:
        """Whether R's data has a group of this name."""
        return False

    def is_made_up(self, name: str) -> bool:
        """Whether R's script gave a row this name, as it does a model's terms. A port may give another."""
        return False

    def is_the_ports_own(self, label: str) -> bool:
        """Whether the port's code gives this label, which R's code and data lack."""
        return False

    def is_displayed(self) -> bool:
        """Whether the value is shown to a reader, and not left for a program."""
        return False

    def is_read_by_keys(self) -> bool:
        """Whether the value is a file's, whose reader knows a group only by its name."""
        return False

    def sorted_by(self, name: str) -> tuple[str, ...] | None:
        """The columns by which R's script sorted the rows: empty if they are unknown, None if it did not."""
        return None


NO_RULES = Rules()
