"""Whether the port's answer to a call is R's."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.compare.records import fields_of
from rparity.compare.tolerance import ALL_DIGITS, Tolerance
from rparity.compare.walk import compare
from rparity.objects import Opaque, Part, Rules, from_r, match, unfold
from rparity.packages.captures import Call
from rparity.scripts.settings import Settings
from rparity.values.carriers import RCode
from rparity.values.node import NA_INTEGER, Node

# Closer than this needs no further thought, and tells no two whole numbers below 1e10 apart wrongly.
_PLAINLY_EQUAL = 1e-11


@dataclass(frozen=True)
class Outcome:
    """The judgement on one call.

    ``size`` counts the elements that were compared, and ``raised`` is the port's.
    """

    call: Call
    verdict: Literal["agree", "differ", "unchecked"]
    detail: str = ""
    digits: float | None = None
    size: int = 0
    raised: BaseException | None = None
    port_value: Any = None
    r_value: Any = None


@dataclass
class FunctionRules(Rules):
    """The settings for one function. The order of rows counts if R's code ``sorts``."""

    settings: Settings
    function: str
    sorts: bool

    def __post_init__(self) -> None:
        own = (rule for rule in self.settings.rules if rule.table != "pairs")
        self.usual = self.settings.tolerance.digits <= 10 and not any(
            rule.covers(self.function) or rule.pattern.startswith((f"{self.function}.", "*")) for rule in own
        )

    def tolerance(self, name: str) -> tuple[Tolerance, str] | None:
        if (rule := self.settings.rule("tolerances", name)) and rule.tolerance:
            return rule.tolerance, rule.reason
        return (self.settings.tolerance, "") if self.settings.tolerance.given else None

    def ignored(self, name: str) -> str | None:
        return rule.reason if name != self.function and (rule := self.settings.rule("ignore", name)) else None

    def renaming(self, in_r: Iterable[Any], in_port: Iterable[Any]) -> dict[str, str]:
        return self.settings.renaming(in_r, in_port)

    def sorted_by(self, name: str) -> tuple[str, ...] | None:
        return () if self.sorts else None


def judge(call: Call, result: Any, rules: FunctionRules) -> Outcome:
    """For a call that both sides answered."""
    if rules.usual and (plain := _plainly_equal(result, call.value)):
        gap, size = plain
        return Outcome(call, "agree", digits=min(ALL_DIGITS, -math.log10(gap or 1e-16)), size=size)
    port, r = unfold(result), from_r(call.value)
    parts = match(call.function, port, r, rules)
    problems = [problem for part in parts for problem in _problems(part)]
    unread = [
        part for part in parts if isinstance(part.port, Opaque) and not isinstance(part.r, Opaque | RCode)
    ]
    digits = min((part.digits for part in parts if part.digits is not None and part.size), default=None)
    size = sum(part.size for part in parts)
    if problems:
        return Outcome(call, "differ", "\n".join(problems[:3]), digits, size, None, port, r)
    if unread:
        advice = "Return plain values, or name its parts with rparity.register_parts."
        return Outcome(
            call, "unchecked", f"The port returned an object of class {unread[0].port.kind}. {advice}"
        )
    return Outcome(call, "agree", "", digits, size)


def _problems(part: Part) -> Iterator[str]:
    """A function's whole result is its contract, so a part that the port lacks is a difference."""
    if (
        part.status in ("optional", "ignored")
        or isinstance(part.r, Opaque | RCode)
        or isinstance(part.port, Opaque)
    ):
        return
    if part.status != "compared":
        yield f"{part.name}   {part.reason}"
    elif not part.agrees:
        yield part.detail
    elif (
        (ours := _texts(part.port)) is not None and (theirs := _texts(part.r)) is not None and ours != theirs
    ):
        # Scripts are allowed "12.0 (3%)" for "12 (3%)", and a missing value for "". A function is not.
        found = compare(part.port, part.r, part.tolerance or Tolerance(), part.name)
        yield next((each.detail for each in found if not each.agrees), f"{part.name}   the texts differ")


def _texts(value: Any) -> list[str] | None:
    """The texts, in no order of their own, if that is all that the value holds."""
    if (
        isinstance(value, pd.DataFrame | dict)
        or getattr(getattr(value, "dtype", None), "kind", "O") not in "OUT"
    ):
        return None
    elements = np.ravel(np.asarray(value, dtype=object))
    present = elements[~pd.isna(elements)].tolist()
    return sorted(present) if all(isinstance(text, str) for text in present) else None


def _plainly_equal(value: Any, node: Node) -> tuple[float, int] | None:
    """The largest relative gap and the number of elements, where agreement is beyond question.

    Most calls end here, at a hundredth of the cost of the full comparison, which judges all the others.
    """
    if node.type == "list":
        return _plain_list(value, node)
    if "names" in node.attributes and len(node.attributes) == 1 and not isinstance(value, pd.Series | dict):
        node = Node(node.type, node.values)
    if node.attributes or node.type in ("NULL", "complex", "raw") or not len(node.values):
        return None
    if type(value) is pd.Series and isinstance(value.index, pd.RangeIndex):
        value = value.to_numpy()
    if not (type(value) in (np.ndarray, list, str, bool, int, float) or isinstance(value, np.generic)):
        return None
    if node.type == "character":
        texts = (
            value.tolist() if isinstance(value, np.ndarray) else [value] if isinstance(value, str) else value
        )
        plain = isinstance(texts, list) and all(type(text) is str for text in texts)
        return (0.0, len(texts)) if plain and texts == node.values else None
    if isinstance(value, list) and not all(isinstance(element, int | float) for element in value):
        return None
    ours, theirs = np.atleast_1d(value), node.values
    if ours.shape != theirs.shape or ours.dtype.kind not in ("b" if node.type == "logical" else "iuf"):
        return None
    if node.type != "double" and (theirs == NA_INTEGER).any():
        return None
    unequal = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    if not unequal.any():
        return 0.0, len(theirs)
    sizes = np.abs(theirs[unequal], dtype=float)
    gap = float((np.abs(ours[unequal].astype(float) - theirs[unequal]) / sizes).max())
    return (gap, len(theirs)) if gap <= _PLAINLY_EQUAL and sizes.max() < 1e10 else None


def _plain_list(value: Any, node: Node) -> tuple[float, int] | None:
    names = node.attributes["names"].values if "names" in node.attributes else None
    fields: Mapping[Any, Any] | None
    if "data.frame" in node.classes:
        numbered = list(node.attributes["row.names"].values[:1]) == [NA_INTEGER]
        fields = dict(value.items()) if numbered and type(value) is pd.DataFrame else None
    else:
        fields = None if isinstance(value, pd.DataFrame) else fields_of(value)
    if not names or not fields or "dim" in node.attributes:
        return None
    gap, size = 0.0, 0
    for name, element in zip(names, node.values, strict=True):
        if not (plain := _plainly_equal(fields.get(name, fields.get(str(name).replace(".", "_"))), element)):
            return None
        gap, size = max(gap, plain[0]), size + plain[1]
    return gap, size
