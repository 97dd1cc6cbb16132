"""Trying changes to one side, likeliest first, until the other side's values come out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from rparity.audit.findings import Finding, Place
from rparity.experiments.arguments import POSSIBLE, USUAL
from rparity.experiments.atoms import atoms_of, numbers_of
from rparity.experiments.calls import Change, Edit
from rparity.experiments.effects import Effect, Findings, effect_of
from rparity.experiments.side import Note, Side, digest_of
from rparity.objects.likeness import vector_of
from rparity.scripts.outcome import Outcome

_FAILURES_BEFORE_CHECK = 4
_EXACT_DIGITS = 9
_MOST_LEADS = 3
_MOST_PAIRS = 40


@dataclass(eq=False)
class Problem:
    """The findings that have one origin, and the changes still to be tried on them, with their costs."""

    names: frozenset[str]
    waiting: list[tuple[float, Change]]
    moving: list[Effect] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.everything = [change for _, change in self.waiting]


@dataclass(frozen=True)
class Found:
    """A change that explains some findings. It is ``proved`` unless chance could account for that.

    ``equals`` are other values of the same argument that do just as well.
    """

    effect: Effect
    proved: bool
    equals: tuple[Change, ...] = ()


class Search:
    """``judge`` gives the findings on an outcome of this side. ``kept`` are the changes accepted so far.

    ``theirs`` are numbers that the other side passed through, as ``numbers_of`` spells them.
    """

    def __init__(
        self, side: Side, findings: Findings, judge: Callable[[Outcome], Findings], theirs: set[str]
    ) -> None:
        self.side, self.findings, self._judge = side, findings, judge
        self.kept: list[Change] = []
        self.trials, self._theirs = 0, theirs
        self._outcome = side.outcome
        self._judged: dict[bytes, Findings] = {}
        self._failures = 0

    @property
    def edits(self) -> list[Edit]:
        return [edit for change in self.kept for edit in change.edits]

    def _run(self, changes: Sequence[Change]) -> Outcome | None:
        self.trials += 1
        return self.side.run(self.edits, [edit for change in changes for edit in change.edits], self._outcome)

    def _findings(self, outcome: Outcome) -> Findings:
        if (digest := digest_of(outcome)) not in self._judged:
            self._judged[digest] = self._judge(outcome)
        return self._judged[digest]

    def _try(self, *changes: Change) -> Effect | None:
        if any(change.clashes(other) for change in changes for other in self.kept):
            return None
        outcome = self._run(changes)
        self._failures = 0 if outcome else self._failures + 1
        if self._failures == _FAILURES_BEFORE_CHECK and self.side.may_skip:
            # The text may hide a statement's use, so that skipping it makes every run fail.
            first = changes[0].edits[0]
            nothing = Change((Edit(first.source, first.start, first.start, ""),), changes[0].span, 0)
            self.side.may_skip = self._run([nothing]) is not None
        return effect_of(changes, self.findings, self._findings(outcome), self.side.aim) if outcome else None

    def keep(self, effect: Effect) -> None:
        self._outcome = self._run(effect.changes) or self._outcome
        self.kept += effect.changes
        self.findings = effect.after

    def _effects(self, problem: Problem, most_cost: float) -> Iterator[tuple[float, Effect]]:
        while problem.waiting and problem.waiting[0][0] < most_cost:
            cost, change = problem.waiting.pop(0)
            if effect := self._try(change):
                is_new = all(effect.after is not other.after for other in problem.moving)
                if is_new and any(_has_moved(name, self.findings, effect.after) for name in problem.names):
                    problem.moving.append(effect)
                yield cost, effect

    def _likeness(self, effect: Effect) -> int:
        variables = (outcome.variables if (outcome := self._run(effect.changes)) else {}).items()
        notes = (Note(Place("", 0), name, held.packed) for name, held in variables)
        return len(
            self._theirs & numbers_of(a for note in notes for a in atoms_of(note, note.packed.value, ""))
        )

    def settled(self, found: Found, problem: Problem) -> Found:
        """Two methods may give one printed or rounded value. The values behind it tell which is meant."""
        best = found.effect
        after = [best.after[name] for name in best.explained if name in best.after]
        if best.convincing and any((f.digits or 0) > _EXACT_DIGITS and _has_fractions(f) for f in after):
            return found
        equals = [best]
        for position, change in enumerate(best.changes):
            for other in problem.everything:
                if other != change and other.subject and other.subject == change.subject and not other.free:
                    changes = (*best.changes[:position], other, *best.changes[position + 1 :])
                    effect = self._try(*changes)
                    if (
                        effect
                        and effect.explained >= best.explained
                        and all(effect.after is not e.after for e in equals)
                    ):
                        equals.append(effect)
        scores = [self._likeness(effect) for effect in equals] if equals[1:] else [0]
        best, *others = (effect for effect, score in zip(equals, scores, strict=True) if score == max(scores))
        return Found(
            best, found.proved, tuple(c for effect in others for c in effect.changes if c not in best.changes)
        )

    def singly(self, problem: Problem, most_cost: float) -> Found | None:
        """The best single change. One that mends only a part, or could be chance, must beat its peers."""
        found: list[Effect] = []
        afar: set[Change] = set()
        until = most_cost
        for cost, effect in self._effects(problem, most_cost):
            if problem.names & effect.explained and (effect.convincing or not effect.changes[0].free):
                if problem.names <= effect.mended and effect.convincing:
                    return Found(effect, True)
                until = min(until, max(cost + USUAL, POSSIBLE)) if not found else until
                found.append(effect)
                afar.update(change for change in effect.changes if cost - change.rank >= POSSIBLE)
            if found and not (problem.waiting and problem.waiting[0][0] < until):
                break
        if not found:
            return None
        best = max(found, key=lambda effect: (len(effect.explained), len(effect.mended)))
        change = best.changes[0]
        rivals = any(
            best.explained <= other.explained and not other.changes[0].clashes(change) for other in found
        )
        # A round value proves only a likely change, on the way where the sides part, that has no rival.
        is_likely = change not in afar and change.rank < (USUAL if rivals else POSSIBLE)
        return Found(best, best.convincing or is_likely)

    def in_pairs(self, problem: Problem) -> Found | None:
        """Two changes at once: each that came nearest, with each other that moved the numbers."""
        ranked = sorted(problem.moving, key=lambda effect: -effect.gain)
        likely = sorted(problem.moving, key=lambda effect: effect.changes[0].rank)
        leads = {id(e): e.changes[0] for e in (*ranked[:1], *likely[:1], *ranked[1:_MOST_LEADS])}.values()
        pairs = {
            frozenset((lead, other)): (lead, other)
            for other in (effect.changes[0] for effect in likely)
            for lead in leads
            if lead is not other and not lead.clashes(other) and not (lead.free and other.free)
        }
        for pair in islice(pairs.values(), _MOST_PAIRS):
            if (
                (effect := self._try(*pair))
                and effect.convincing
                and problem.names & effect.mended
                and not effect.broken
            ):
                return Found(effect, True)
        return None


def _has_fractions(finding: Finding) -> bool:
    """Whether a stored value has so many digits that no rounding can have been at work."""
    vector = None if finding.reason else vector_of(finding.r_value)
    return (
        vector is not None
        and vector.kind == "numbers"
        and bool(np.nanmax(np.abs(vector.values - np.round(vector.values, 7)), initial=0))
    )


def _has_moved(name: str, before: Findings, after: Findings) -> bool:
    return name in before and (name not in after or after[name].detail != before[name].detail)
