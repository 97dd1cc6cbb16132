"""Whether the port's answer to a call is R's."""

import contextlib
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.compare.tolerance import ALL_DIGITS, Tolerance
from rparity.compare.walk import compare
from rparity.objects import Opaque, Part, Rules, from_r, match, unfold
from rparity.packages.captures import Call
from rparity.packages.noise import allowance
from rparity.packages.port import pair
from rparity.packages.quick import plain_gap
from rparity.scripts.settings import Settings
from rparity.values.carriers import RCode
from rparity.values.node import NULL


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
    if call.prints:
        return _printouts(call, result)
    if rules.usual and (plain := plain_gap(result, call.value)):
        gap, size = plain
        return Outcome(call, "agree", digits=min(ALL_DIGITS, -math.log10(gap or 1e-16)), size=size)
    port, r = _like_for_like(result, call)
    converged = from_r(call.converged) if call.converged is not NULL and call.attributes is NULL else None
    parts = match(call.function, port, r, rules, converged)
    if call.nudged is not NULL:
        noise = {
            each.name: allowance(each.port, each.r) for each in match(call.function, from_r(call.nudged), r)
        }
        parts = [_allowing(part, noise.get(part.name, 0.0)) for part in parts]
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


def _allowing(part: Part, noise: float) -> Part:
    if part.agrees or not noise or part.tolerance is None:
        return part
    tolerance = replace(part.tolerance, atol=max(noise, part.tolerance.atol))
    return replace(part, comparisons=tuple(compare(part.port, part.r, tolerance, part.name)))


def _printouts(call: Call, printed: str) -> Outcome:
    """Word for word. The spaces, and R's numbering of a vector's lines, are layout."""
    theirs = re.sub(r"^ *\[\d+\] ", "", call.value.values[0], flags=re.MULTILINE).split()
    for position, (ours, word) in enumerate(zip_longest(words := printed.split(), theirs)):
        if ours != word:
            shown = (" ".join(side[max(0, position - 4) : position + 5]) for side in (theirs, words))
            return Outcome(call, "differ", "R printed {!r}, and the port {!r}".format(*shown))
    return Outcome(call, "agree", size=len(theirs))


def _like_for_like(result: Any, call: Call) -> tuple[Any, Any]:
    """A class of the port's may have properties where R has fields, and fields where R has attributes."""
    port, r = unfold(result), from_r(call.value)
    if not isinstance(port, dict | Opaque):
        return port, r
    kind = type(result)
    computed = [
        name for name in dir(kind) if isinstance(getattr(kind, name, None), property | cached_property)
    ]
    theirs = r if isinstance(r, dict) else dict(from_r(call.attributes) or {})
    fields = port if isinstance(port, dict) else {}
    for name in pair(map(str, theirs), [*map(str, fields), *computed]).values():
        with contextlib.suppress(Exception):
            fields = fields if name in fields else fields | {name: unfold(getattr(result, name))}
    if call.value.type != "list" and (shared := pair(theirs, map(str, fields))):
        rest = [name for name in fields if name not in shared.values()]
        r = {
            rest[0] if len(rest) == 1 else "value": r,
            **{ours: theirs[name] for name, ours in shared.items()},
        }
    return fields or port, r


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
