"""Why a function differs. A cause is a change that was made, and after which the calls agreed."""

import inspect
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from rparity.audit.findings import Explanation, Place
from rparity.packages.captures import Call
from rparity.packages.edits import edits_of, reached_from
from rparity.packages.forms import convert, lost_attributes, part_form
from rparity.packages.judge import Outcome
from rparity.packages.literals import python_value
from rparity.packages.port import Partner
from rparity.packages.trial import Overdue, Trial

_SECONDS = 10.0
_MOST_DEFAULTS = 8


def place_of(function: Any, line: int | None = None) -> Place | None:
    code = next((each.__code__ for each in reached_from(function)), None)
    return code and Place(os.path.relpath(code.co_filename), line or code.co_firstlineno)


def explain(trial: Trial, outcomes: Sequence[Outcome], smallest: Outcome) -> list[Explanation]:
    partner = trial.partner(smallest.call)
    if partner is None or isinstance(smallest.raised, Overdue):
        return []
    # An edit may make a loop endless.
    trial = replace(trial, timeout=min(trial.timeout, 2.0))
    differing = [outcome.call for outcome in outcomes if outcome.verdict == "differ"]
    agreeing = [outcome.call for outcome in outcomes if outcome.verdict == "agree"]
    for experiments in (
        _defaults(trial, partner, smallest.call, differing),
        _edits(trial, partner, smallest.call, differing, agreeing),
    ):
        if found := next(experiments, None):
            return [found]
    return list(_observations(trial, partner, smallest))


def _mends(mended: int, differing: Sequence[Call]) -> str:
    if mended == len(differing) <= 2:
        return "the call agrees" if mended == 1 else "both differing calls agree"
    return (
        f"{'all' if mended == len(differing) else f'{mended} of the'} {len(differing)} differing calls agree"
    )


def _agreeing(trial: Trial, calls: Sequence[Call]) -> int:
    return sum(outcome.verdict == "agree" for outcome in trial.run(calls))


def _defaults(
    trial: Trial, partner: Partner, smallest: Call, differing: Sequence[Call]
) -> Iterator[Explanation]:
    """Pass R's default for one argument that the caller left out, or for two."""
    defaults = partner.theirs.defaults
    left_out = [name for name in defaults if name in partner.pairs and name not in dict(smallest.arguments)]

    def given(call: Call, names: Sequence[str]) -> Call:
        more = ((name, defaults[name]) for name in names if name not in dict(call.arguments))
        return replace(call, arguments=(*call.arguments, *more))

    for names in [*combinations(left_out, 1), *combinations(left_out[:_MOST_DEFAULTS], 2)]:
        if _agreeing(trial, [given(smallest, names)]):
            values = {
                partner.pairs[n]: convert(defaults[n], part_form(defaults[n]), lambda *_: None) for n in names
            }
            facts = " ".join(_two_defaults(partner, name, value) for name, value in values.items())
            passed = " and ".join(f"{name}={python_value(value)}" for name, value in values.items())
            mended = _agreeing(trial, [given(call, names) for call in differing])
            text = f"{facts} With {passed}, {_mends(mended, differing)}."
            yield Explanation(text, True, (trial.function,), None, place_of(partner.function))


def _two_defaults(partner: Partner, name: str, theirs: Any) -> str:
    ours = partner.parameters[name].default
    in_port = "the port has none" if ours is inspect.Parameter.empty else f"{python_value(ours)} in the port"
    return f"The default of {name} is {python_value(theirs)} in R, and {in_port}."


def _edits(
    trial: Trial, partner: Partner, smallest: Call, differing: Sequence[Call], agreeing: Sequence[Call]
) -> Iterator[Explanation]:
    """An edit counts only if every call agrees after it: one of many could mend a single call by chance."""
    deadline = time.monotonic() + _SECONDS
    for edit in (edit for function in reached_from(partner.function) for edit in edits_of(function)):
        if time.monotonic() > deadline:
            return
        with edit.applied():
            mended = all(_agreeing(trial, calls) == len(calls) for calls in ([smallest], differing, agreeing))
        if mended:
            change = f"`{edit.new}` for `{edit.old}` in {edit.function.__name__}"
            text = f"With {change}, {_mends(len(differing), differing)}."
            yield Explanation(text, True, (trial.function,), None, place_of(edit.function, edit.line))


def _observations(trial: Trial, partner: Partner, smallest: Outcome) -> Iterator[Explanation]:
    """What may bear on the difference, though no experiment has shown it."""
    call, names = smallest.call, (trial.function,)
    for name, node in call.arguments:
        if lost := lost_attributes(node):
            yield Explanation(
                f"R's {name} has the attribute {', '.join(lost)}, which the port does not get.", False, names
            )
    if smallest.port_value is None or call.error is not None:
        return
    for name, _ in call.arguments:
        if (
            name in partner.pairs
            and partner.parameters[partner.pairs[name]].default is not inspect.Parameter.empty
        ):
            without = replace(call, arguments=tuple(pair for pair in call.arguments if pair[0] != name))
            if trial.run([without])[0].detail == smallest.detail and name in partner.theirs.defaults:
                text = f"the port gives the same answer without {partner.pairs[name]}, so it may not use it."
                yield Explanation(text, False, names, None, place_of(partner.function))
