"""Finding the forms that a port without annotations expects its arguments in.

A form is changed only because the port raised, and never because another gives R's number. Otherwise a wrong
``x.std()`` would pass as soon as it was handed a Series, whose divisor is R's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from rparity.packages.forms import Form, convert
from rparity.packages.judge import Outcome
from rparity.packages.trial import Forms, Trial
from rparity.values.node import Node

_SAMPLE = 6
_ROUNDS = 6


def fitted(trial: Trial) -> tuple[Trial, list[Outcome]]:
    outcomes = trial.run()
    for _ in range(_ROUNDS):
        if not (better := _raising_less(trial, outcomes)):
            break
        trial, outcomes = better
    return _with_texts_as_lists(trial, outcomes) or (trial, outcomes)


def _slips(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The calls that R answered, and that the port may have failed on for their form."""
    return [
        outcome
        for outcome in outcomes
        if outcome.call.error is None
        and isinstance(outcome.raised, Exception)
        and not isinstance(outcome.raised, ArithmeticError | NotImplementedError)
    ]


def _raising(outcomes: Sequence[Outcome]) -> int:
    return sum(outcome.call.error is None and outcome.raised is not None for outcome in outcomes)


def _raising_less(trial: Trial, outcomes: list[Outcome]) -> tuple[Trial, list[Outcome]] | None:
    slips = _slips(outcomes)
    sample = slips[:: max(1, len(slips) // _SAMPLE)]
    keys = list(dict.fromkeys(key for outcome in sample for key in trial.keys(outcome.call) if key[1]))
    calls = [outcome.call for outcome in sample]
    best, fewest = None, _raising(outcomes)
    for changes in _changes(trial, keys):
        other = trial.with_forms(changes)
        tried = other.run(calls)
        mended = [before for before, after in zip(sample, tried, strict=True) if after.raised is None]
        # An error that is not plainly about a type may be the port's own fault, unless it comes with every
        # such value.
        plain = all(isinstance(outcome.raised, TypeError | AttributeError) for outcome in mended)
        if mended and (plain or _always_raises(trial, changes, outcomes)):
            if (count := _raising(found := other.run())) < fewest:
                best, fewest = (other, found), count
            if not fewest:
                break
    return best


def _changes(trial: Trial, keys: Sequence[tuple[str, str]]) -> Iterator[Forms]:
    """One parameter at a time, and then all that can change in the same way."""
    together: dict[frozenset[tuple[str, object]], dict[tuple[str, str], Form]] = {}
    for key in keys:
        for form in trial.forms[key].others():
            yield {key: form}
            together.setdefault(frozenset(vars(form).items() - vars(trial.forms[key]).items()), {})[key] = (
                form
            )
    for changes in together.values():
        if len(changes) > 2:
            yield from ({key: changes[key] for key in both} for both in combinations(changes, 2))
        if len(changes) > 1:
            yield changes


def _always_raises(trial: Trial, changes: Forms, outcomes: Sequence[Outcome]) -> bool:
    """Whether the port raised on each of the calls that the change would alter."""

    def kind(node: Node, form: Form) -> tuple[type, str]:
        value = convert(node, form, lambda *_: None)
        return type(value), str(getattr(value, "dtype", ""))

    return all(
        outcome.raised is not None
        for outcome in outcomes
        for key, (_, node) in zip(trial.keys(outcome.call), outcome.call.arguments, strict=True)
        if key in changes
        and outcome.call.error is None
        and kind(node, changes[key]) != kind(node, trial.forms[key])
    )


def _with_texts_as_lists(trial: Trial, outcomes: Sequence[Outcome]) -> tuple[Trial, list[Outcome]] | None:
    """A loop over one text does not raise, as one over a number does: it takes the letters."""
    answered = [outcome for outcome in outcomes if outcome.call.error is None]
    if not answered or any(outcome.verdict != "differ" for outcome in answered):
        return None
    call = answered[0].call
    # Only the first argument: a list equals no text, so a port that mishandles an option might pass with one.
    for key, (_, node) in zip(trial.keys(call)[:1], call.arguments, strict=False):
        if node.type == "character" and (form := trial.forms[key]).scalar and "scalar" not in form.settled:
            other = trial.with_forms({key: replace(form, scalar=False, holder="list")})
            found = other.run()
            if all(outcome.verdict == "agree" for outcome in found):
                return other, found
    return None
