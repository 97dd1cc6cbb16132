"""The results of the experiments, as explanations."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from rparity.audit.findings import Explanation, Place
from rparity.compare.digits import spelled_digits
from rparity.diagnosis.cause import Cause
from rparity.experiments.calls import Change
from rparity.experiments.inquiry import Results
from rparity.experiments.parting import Parting
from rparity.experiments.rows import rows_that_part
from rparity.experiments.search import Found

_LONGEST_CODE = 100
_LONE = "So round a value could be met by chance."


def _code(changes: Sequence[Change]) -> str:
    """The changed code, with what it was."""
    edits = [edit for change in changes for edit in change.edits]
    texts: dict[tuple[object, ...], str] = {}
    for change in changes:
        text = re.sub(r"\s+", " ", re.sub(r"#.*\n", "", change.source.edited(edits, *change.span)))
        if len(text) > _LONGEST_CODE:
            own = " ".join(change.source.edited(edits, change.edits[0].start, change.edits[-1].end).split())
            is_argument = change.subject and own and not change.note.startswith("in place")
            text = f"{text.partition('(')[0]}(...{own})" if is_argument else f"{text[:40]} ... {text[-50:]}"
        texts[change.source, change.span] = text.replace("( ", "(").replace(" )", ")").replace(" .", ".")
    notes = "; ".join(change.note for change in changes if change.note)
    return " and ".join(texts.values()) + f"   ({notes})" * bool(notes)


def _place(found: Found) -> Place:
    change = found.effect.changes[0]
    return Place(change.source.name, change.line)


def _where(r: Place | None, port: Place | None, parting: Parting | None, first: Found | None) -> list[str]:
    if not (places := " and ".join(str(place) for place in (r, port) if place)):
        return []
    agree = parting and parting.inputs_agree and parting.port_place == port
    opening = f"With the fix at {_place(first)}, still differs" if first else "First differs"
    lines = [f"{opening} at {places}{'; their inputs agree' if agree else ''}."]
    if parting and parting.values:
        code = "\n".join(
            statement.text for trail in (parting.r, parting.port) for statement in trail.suspects
        )
        lines += filter(None, [rows_that_part(*parting.values, code)])
    return lines


def _in_r(found: Found) -> str:
    how = "the port's value" if found.effect.mended else "nearly the port's value"
    others = "".join(f", or with {_code([other])}" for other in found.equals[:2])
    return f"R gives {how} with {_code(found.effect.changes)}{others}"


def _in_port(found: Found, *, is_fix: bool) -> list[str]:
    effect, code = found.effect, _code(found.effect.changes)
    if not found.proved:
        return [f"A guess: the port gives R's value with {code}", *[_LONE] * (not effect.convincing)]
    lines = [f"Fix, checked: {code}" if is_fix else f"The port comes near R's value with {code}"]
    lines += [f"These results cannot tell it from {_code([other])}" for other in found.equals[:3]]
    if effect.nearer:
        digits = spelled_digits(min(effect.after[name].digits or 0.0 for name in effect.nearer))
        lines.append(
            f"With that, {', '.join(sorted(effect.nearer)[:3])} still agree to only {digits} digits."
        )
    return lines


def explanations_of(results: Results, causes: Sequence[Cause], wrong: Sequence[str]) -> list[Explanation]:
    """Proved ones first. ``wrong`` are the names of the findings that differ, in their order."""
    found = list(_experiments(results))
    groups: dict[object, list[str]] = defaultdict(list)
    done = {name for one in found for name in one.quantities}
    for name in (name for name in wrong if name not in done):
        parting = results.partings.get(name)
        groups[parting and (parting.r_place, parting.port_place)].append(name)
    for names in groups.values():
        parting = results.partings.get(names[0])
        r, port = (parting.r_place, parting.port_place) if parting else (None, None)
        text = "\n".join(_where(r, port, parting, results.behind.get(names[0])))
        found.append(Explanation(text, False, tuple(names), r, port))
    order = {name: number for number, name in enumerate(wrong)}
    explanations, untold = [], list(causes)
    for one in found:
        own = [cause for cause in untold if not cause.quantities.isdisjoint(one.quantities)]
        untold = [cause for cause in untold if cause not in own]
        # Beside an experiment, a pattern adds nothing, but a refit of R's model says what the fix means.
        added = [f"{c.heading}: {c.explanation}" for c in own if c.is_refit] if one.proved else map(str, own)
        proved = one.proved or any(
            cause.says_why and cause.quantities >= set(one.quantities) for cause in causes
        )
        names = sorted(order.keys() & one.quantities, key=order.__getitem__)
        if text := "\n".join(filter(None, [one.text, *added])):
            explanations.append(
                replace(one, text=text, proved=proved and bool(own or one.proved), quantities=tuple(names))
            )

    def rank(one: Explanation) -> tuple[bool, bool, int]:
        name = one.quantities[0] if one.quantities else ""
        return not one.proved, results.behind.keys() >= set(one.quantities), order.get(name, 0)

    return sorted(explanations, key=rank)


def _first_parting(results: Results, names: Set[str]) -> tuple[Parting | None, Found | None]:
    """Where some findings part, and the fix that must be made before they part there."""
    name = next((name for name in results.partings if name in names), "")
    return results.partings.get(name), results.behind.get(name)


def _experiments(results: Results) -> Iterator[Explanation]:
    in_r = [found for found in results.in_r if found.proved]
    done: set[str] = set()
    for found in (*results.fixes, *results.leads):
        names, port = found.effect.explained, _place(found)
        parting, first = _first_parting(results, names)
        parting = parting.through(port) if parting and found.proved else parting
        twin = next((other for other in in_r if other.effect.explained & names), None)
        r = _place(twin) if twin else parting.r_place if parting else None
        if parting and not (found.proved or twin):
            port = parting.port_place or port
        lines = _where(r, port, parting, first) + ([_in_r(twin)] if twin else [])
        lines += _in_port(found, is_fix=any(found is fix for fix in results.fixes))
        yield Explanation("\n".join(lines), found.proved or bool(twin), tuple(names), r, port)
        done |= names
    for found in in_r:
        # A round value that only a change to R gives has nothing to bear it out.
        if found.effect.convincing and (names := found.effect.explained - done):
            parting, first = _first_parting(results, names)
            r, own = _place(found), parting.port_place if parting else None
            text = "\n".join([*_where(r, own, parting, first), _in_r(found)])
            yield Explanation(text, True, tuple(names), r, own)
