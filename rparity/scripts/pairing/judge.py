"""Judging paired values under the user's settings, and wording the findings."""

import operator
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rparity.audit.findings import Finding, Place
from rparity.compare.tolerance import Tolerance
from rparity.diagnosis.evidence import Side
from rparity.objects import Fit, Opaque, Part, match, particular
from rparity.printed.flatten import decimals_of
from rparity.printed.headings import misnamed
from rparity.printed.numbers import LEAST_SIGNIFICANT
from rparity.printed.precision import Declared
from rparity.printed.words import as_whole_words, words_of
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.rounding import rounding_of, to_half_a_place
from rparity.scripts.pairing.rules import ScriptRules
from rparity.scripts.settings import Settings, as_setting

_MANY_PARTS = 4
AS_ROUNDED = "Compared to the last place that both sides show."
TOO_COARSE = (
    f"The port shows fewer than {LEAST_SIGNIFICANT} significant digits, where R shows more. Print more."
)


class Judge:
    """It gathers ``findings`` and ``notes``."""

    def __init__(self, settings: Settings, r: Outcome, port: Outcome) -> None:
        self.settings, self._r, self._port = settings, r, port
        theirs, ours = ({text for each in side.statements for text in each.strings} for side in (r, port))
        self._own_labels = {text for text in ours - theirs if re.search(r"[^\W\d]", text)}
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self._parts: dict[tuple[Item, Item], list[Part]] = {}
        self._names: set[str] = set()

    def _match(self, r: Item, port: Item, looser: Mapping[str, tuple[Tolerance, str]]) -> list[Part]:
        converged = r.converged() if r.converged else None
        values = port.value, r.value
        try:
            return match(
                r.name, *values, ScriptRules(self.settings, r, self._r, self._own_labels, looser), converged
            )
        except (TypeError, ValueError, LookupError) as error:
            # The search for a partner tries any two values, and one odd pair must not end the audit.
            return [Part(r.name, "incomparable", r=r.value, reason=f"they could not be compared ({error})")]

    def parts(self, r: Item, port: Item) -> list[Part]:
        if (r, port) not in self._parts:
            parts = self._match(r, port, {})
            if r.rounding is not None:
                parts = self._as_displayed(r, port, parts)
            if r.needs_labels and _lacks_row_names(port.value, r.value):
                reason = "the port's file lacks the names of the rows"
                parts = [
                    *parts,
                    Part(f"{r.name}.rows", "unpartnered", r=r.value.index, reason=reason, wrong=True),
                ]
            elif self._prints_no_groups(r, port):
                reason = "the port prints the values without the names of their groups"
                parts = [*parts, Part(f"{r.name}.rows", "incomparable", r=r.value.index, reason=reason)]
            self._parts[r, port] = parts
        return self._parts[r, port]

    @cached_property
    def _printout(self) -> str:
        return "".join(shown.text for shown in self._port.shown).casefold()

    def _prints_no_groups(self, r: Item, port: Item) -> bool:
        """Whether both display a table, and only R says which group of the data each row is for."""
        return (
            r.rounding is not None
            and port.rounding is not None
            and _lacks_row_names(port.value, r.value)
            and all(label in self._r.levels for label in r.value.index)
            and not all(
                re.search(as_whole_words(label.casefold()), self._printout) for label in r.value.index
            )
        )

    def misnamed(self, r: Item, labels: Sequence[tuple[str, str]]) -> tuple[str, str] | None:
        """Of R's labels for the parts of a value, each with the port's, the only one that it changes."""
        words = {(words_of(theirs), words_of(ours)): (theirs, ours) for theirs, ours in labels}
        are_fixed = r.needs_labels or all(theirs in self._r.levels for theirs, _ in labels)
        return words[pair] if (pair := misnamed(words, are_fixed=are_fixed)) else None  # type: ignore[index]

    def _without_a_misnamed_one(self, r: Item, parts: list[Part]) -> list[Part]:
        """Where the port keeps all R's names but one, the values do not show that this one means the same."""
        if isinstance(r.value, Fit) or not any(part.renamed for part in parts):
            return parts
        own = (part.renamed or (part.name.removeprefix(f"{r.name}."),) * 2 for part in parts if part.size)
        if not (pair := self.misnamed(r, list(own))):
            return parts
        reason = f'the port keeps R\'s other names, and has these values under "{pair[1]}"'
        return [
            replace(part, status="incomparable", reason=reason)
            if part.renamed == pair and part.agrees
            else part
            for part in parts
        ]

    def _as_displayed(self, r: Item, port: Item, parts: list[Part]) -> list[Part]:
        """Either side may round a value for display, which no stored value is excused by."""
        declared = r.rounding or Declared(), port.rounding or Declared()
        rounded = {
            part.name: found for part in filter(_differs, parts) if (found := rounding_of(part, *declared))
        }
        # A column that R rounded cannot have been found by its values.
        for part in parts:
            side = Side.of(part.r) if part.status == "unpartnered" else None
            values = side.flat[np.isfinite(side.flat)] if side else np.empty(0)
            if (places := decimals_of(values, declared[0])).any():
                rounded[part.name] = to_half_a_place(Tolerance(), values, places), False
        if not rounded:
            return parts
        parts = self._match(
            r, port, {name: (tolerance, AS_ROUNDED) for name, (tolerance, _) in rounded.items()}
        )
        coarse = {name for name, (_, is_coarse) in rounded.items() if is_coarse}
        return [
            replace(part, status="incomparable", reason=TOO_COARSE)
            if part.name in coarse and part.agrees
            else part
            for part in parts
        ]

    def needed(self, r: Item, port: Item) -> list[Part]:
        """The parts that decide the verdict."""
        raw = {f"{r.name}.{column}" for column in r.as_read}
        return [
            part
            for part in self.parts(r, port)
            if part.status not in ("optional", "ignored")
            and (part.status == "compared" or part.name not in raw)
        ]

    def surely_paired(self, r: Item, port: Item) -> list[Part]:
        """The parts by which context is judged."""
        parts = self.parts(r, port)
        return [part for part in parts if part.status == "compared" and not _is_a_guess(part, parts, port)]

    def differing(self, r: Item, port: Item) -> list[Part]:
        return [part for part in self.surely_paired(r, port) if not part.agrees]

    def has_one_odd_part(self, r: Item, port: Item) -> bool:
        """Whether all R's parts agree but one, for which the port has only one that differs left over."""
        parts = self.parts(r, port)
        odd = [part for part in parts if not (part.status == "compared" and part.agrees)]
        return len(odd) == 1 < len(parts) and odd[0].status == "compared" and _is_a_guess(odd[0], parts, port)

    def agrees(self, r: Item, port: Item) -> bool:
        parts = self.needed(r, port)
        return any(part.size for part in parts) and all(
            part.status == "compared" and part.agrees for part in parts
        )

    def are_comparable(self, r: Item, port: Item) -> bool:
        return not isinstance(port.value, Opaque) and any(
            part.status == "compared" for part in self.parts(r, port)
        )

    def overlap(self, r: Item, port: Item) -> float:
        """The share of R's parts that the port's value has too, and a little more for each that agrees."""
        parts = [part for part in self.needed(r, port) if part.pairing != "leftover" or r.kind == port.kind]
        found = [part for part in parts if part.status == "compared" or part.renamed]
        if len(parts) < 2 and r.kind != port.kind and not any((p.digits or 0) > 0.5 for p in found):
            return 0.0
        # Two tables without a row in common give one part, which says so.
        found = [part for part in found if part.agrees or part.name != r.name or r.kind == port.kind]
        agreeing = sum(part.agrees and bool(part.size) for part in found)
        return (len(found) + agreeing / 2) / max(len(self.needed(r, port)), 1)

    def unique(self, name: str) -> str:
        """A name that no other result has."""
        chosen = next(
            text
            for n in range(1, len(self._names) + 2)
            if (text := name if n == 1 else f"{name} ({n})") not in self._names
        )
        self._names.add(chosen)
        return chosen

    def record(
        self, r: Item, port: Item, how: str, *, context: bool = False, apart: Container[str] = ()
    ) -> None:
        """A finding for each part of two paired values. Context in ``apart`` may rightly differ."""
        raw = {f"{r.name}.{column}" for column in r.as_read}
        pairing = how if port.name == r.name else f"{how}: {port.name}"
        parts = self.parts(r, port)
        for part in parts if context else self._without_a_misnamed_one(r, parts):
            is_context = context or part.name in raw
            self.notes += part.notes
            if is_context and (part.status != "compared" or _is_a_guess(part, parts, port)):
                continue
            if part.name in apart and not part.agrees:
                self.notes.append(
                    f"Not compared: {part.name} (one side adjusts the errors in its fit, the other after)"
                )
                continue
            for finding in self._findings(r, port, part):
                inner = f"{part.pairing}, in {pairing}" if part.pairing not in ("name", "") else pairing
                is_context = is_context or (finding.verdict == "agree" and not finding.size)
                self.findings.append(
                    replace(
                        finding, context=is_context, pairing=inner, r_place=r.place, port_place=port.place
                    )
                )

    def _findings(self, r: Item, port: Item, part: Part) -> Iterator[Finding]:
        if part.status == "optional":
            return
        if part.status == "ignored":
            yield Finding(part.name, "waived", reason=part.reason)
        elif part.status == "compared":
            finding = _finding(part)
            if finding.verdict == "differ" and (rule := self.settings.rule("deviations", part.name)):
                if rule.tolerance:
                    again = self._match(r, port, {part.name: (rule.tolerance, rule.reason)})
                    finding = replace(
                        next(_finding(p) for p in again if p.name == part.name), detail=finding.detail
                    )
                else:
                    finding = replace(finding, verdict="agree", tolerance=None)
                finding = replace(finding, reason=rule.reason, deviation=True)
            yield finding
        elif part.wrong:
            detail = f"{part.name}   {part.reason or 'only R has it'}"
            finding = Finding(
                part.name, "differ", 0.0, detail=detail, port_value=part.port, r_value=part.r, size=1
            )
            if (rule := self.settings.rule("deviations", part.name)) and not rule.tolerance:
                finding = replace(finding, verdict="agree", reason=rule.reason, deviation=True)
            yield finding
        else:
            problem = part.reason or f"the port's {port.name} has no such part"
            problem = f"{problem[0].upper()}{problem[1:].rstrip('.')}."
            yield self._unchecked(part.name, problem, part.r, part.name.removeprefix(f"{r.name}."))

    def _unchecked(self, name: str, problem: str, value: Any, key: str) -> Finding:
        if rule := self.settings.rule("ignore", name):
            return Finding(name, "waived", reason=rule.reason)
        remedies = [as_setting("pairs", key, port="...")] * bool(key) + [as_setting("ignore", name)]
        advice = "pair it or waive it" if key else "waive it"
        detail = "\n".join(
            [problem, f"To {advice}, add to [tool.rparity.compare] in pyproject.toml:", *remedies]
        )
        return Finding(name, "unchecked", detail=detail, r_value=value)

    def leave(self, name: str, place: Place | None, problem: str, value: Any = None, key: str = "") -> None:
        """A result of R's that could not be checked. ``key`` is the name by which a setting would pair it."""
        self.findings.append(replace(self._unchecked(name, problem, value, key), r_place=place))


def _is_a_guess(part: Part, parts: Sequence[Part], whole: Item) -> bool:
    """Whether one of the ``parts`` of a value and one of the port's ``whole`` were only left over.

    They are one if most of their elements agree, if two have changed places, or if all the many other parts
    of a result agree.
    """
    if part.pairing != "leftover":
        return False
    own = getattr(whole.value, "columns", whole.value if isinstance(whole.value, Mapping) else ())
    is_last = all(other.agrees or other is part for other in parts)
    if whole.final and is_last and max(len(own), _MANY_PARTS) <= len(parts):
        return False
    r, port = Side.of(part.r), Side.of(part.port)
    if not (r and port and r.size == port.size):
        return True
    others = (Side.of(other.port) for other in parts if other is not part and not other.agrees)
    if particular(r.flat) and any(
        x and x.size == r.size and np.allclose(x.flat, r.flat, 1e-6, 0) for x in others
    ):
        return False
    same = np.isclose(port.flat, r.flat, 1e-6, 0) & (r.flat != 0)
    return not (2 * same.sum() > np.count_nonzero(np.nan_to_num(r.flat)) and particular(r.flat[same]))


def _lacks_row_names(port: Any, r: Any) -> bool:
    if not isinstance(r, pd.DataFrame | pd.Series) or r.index.inferred_type != "string" or len(r) < 2:
        return False
    if isinstance(port, np.ndarray | list) and (side := Side.of(port)) and side.values.ndim in (1, 2):
        port = pd.DataFrame(side.values)
    if isinstance(port, pd.DataFrame | pd.Series) and len(port) == len(r) and port.index.dtype.kind in "iu":
        texts = (
            len(pd.DataFrame(side).select_dtypes(exclude=["number", "bool"]).columns) for side in (port, r)
        )
        return operator.le(*texts) and not r.index.str.fullmatch(r"[\d.]+%?").all()
    return False


def _differs(part: Part) -> bool:
    return part.status == "compared" and not part.agrees


def _finding(part: Part) -> Finding:
    return Finding(
        part.name,
        "agree" if part.agrees else "differ",
        part.digits if part.size else None,
        part.tolerance,
        part.detail,
        part.reason,
        port_value=part.port,
        r_value=part.r,
        size=part.size,
        gap=max((comparison.gap for comparison in part.comparisons), default=0.0),
    )
