"""The experiments on one pair of scripts: trace both, search both, and confirm the port's fixes."""

import contextlib
import copy
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from rparity.audit.findings import Place
from rparity.errors import RparityError
from rparity.experiments.arguments import POSSIBLE, UNLIKELY, USUAL
from rparity.experiments.atoms import numbers_of
from rparity.experiments.bench import BenchLost
from rparity.experiments.calls import Change, Edit
from rparity.experiments.effects import Findings, by_name, differing, effect_of
from rparity.experiments.parting import History, Parting, Trail, partings_of
from rparity.experiments.patches import patched
from rparity.experiments.python.side import PortSide
from rparity.experiments.r.side import RSide
from rparity.experiments.search import Found, Problem, Search
from rparity.experiments.side import Hints, Note, Side
from rparity.scripts.comparison import Comparison
from rparity.scripts.flow import Flow
from rparity.scripts.outcome import Outcome, Statement
from rparity.scripts.pairing import judge_outcomes
from rparity.scripts.r_script import RScript

# All problems get their likely changes before any gets its unlikely ones.
_ROUNDS = (POSSIBLE, UNLIKELY + USUAL)
# None is the round of pairs.
_ROUNDS_IN_PORT = (*_ROUNDS, None, float("inf"))
_MOST_CHANGES = 150
_MOST_IN_R = 30
_MOST_FINDINGS = 200
_MOST_HINTS = 8


@dataclass
class Results:
    """``fixes`` are changes to the port that were confirmed, and ``in_r`` changes to R that give its values.

    ``leads`` are changes to the port that explain a difference and are in no patch. ``partings`` say where
    each finding first differs, once the fix that it is ``behind`` is made. ``contents`` are the port's files
    with all the fixes.
    """

    partings: dict[str, Parting] = field(default_factory=dict)
    behind: dict[str, Found] = field(default_factory=dict)
    fixes: list[Found] = field(default_factory=list)
    leads: list[Found] = field(default_factory=list)
    in_r: list[Found] = field(default_factory=list)
    contents: dict[Path, bytes] = field(default_factory=dict)
    trials: int = 0
    is_cut_short: bool = False


class Inquiry:
    """``progress`` is told the number of trials now and then."""

    def __init__(self, comparison: Comparison, seconds: float, progress: Callable[[int], None]) -> None:
        self._comparison, self._progress, self._may_run = comparison, progress, seconds > 0
        self._started, self._seconds = time.monotonic(), seconds
        self._deadline = self._started + comparison.port.setup.timeout
        self._first = by_name(comparison.findings)
        # A trial must not count as a use of the user's settings.
        self._settings = copy.deepcopy(comparison.settings)
        self._searches: list[Search] = []
        self._r: Side | None = None
        self._port: Side | None = None
        self.results = Results()

    def run(self, names: Sequence[str], hopeless: Callable[[], set[str]]) -> Results:
        """Explain the findings of these names. Nothing is tried on those that are ``hopeless``."""
        comparison, self._names = self._comparison, names[:_MOST_FINDINGS]
        with contextlib.ExitStack() as stack:
            # A recording of R cannot be varied.
            if self._may_run and not comparison.in_r.effects and isinstance(comparison.analysis, RScript):
                self._r = RSide(comparison.analysis, comparison.in_r, self._deadline)
                stack.callback(self._r.bench.close)
            if self._may_run and not comparison.in_port.effects:
                self._port = PortSide(comparison.port, comparison.in_port, self._deadline)
                stack.callback(self._port.bench.close)
            pool = stack.enter_context(ThreadPoolExecutor(1))
            stack.callback(self._allow, 0.0)
            traced = pool.submit(self._history, self._r, comparison.in_r, self._first)
            self._in_port, self._in_r = (
                self._history(self._port, comparison.in_port, self._first),
                traced.result(),
            )
            self.results.partings = self._partings(self._first, self._in_port)
            # A slow start may use up half of the time, and no more.
            self._allow(max(self._started + self._seconds, time.monotonic() + self._seconds / 2))
            left_out = hopeless() if comparison.in_r.drew_random or comparison.in_port.drew_random else set()
            partings = {name: found for name, found in self.results.partings.items() if name not in left_out}
            in_r = pool.submit(self._search_r, partings)
            self._confirm(self._search_port(partings))
            in_r.result()
        self.results.trials = sum(search.trials for search in self._searches)
        return self.results

    def _allow(self, deadline: float) -> None:
        self._deadline = deadline
        for side in filter(None, (self._r, self._port)):
            side.bench.deadline = deadline

    @contextlib.contextmanager
    def _while_possible(self) -> Iterator[None]:
        try:
            yield
        except BenchLost:
            self.results.is_cut_short |= time.monotonic() >= self._deadline

    def _history(
        self, side: Side | None, outcome: Outcome, findings: Findings, edits: Sequence[Edit] = ()
    ) -> History:
        """A script that cannot be traced still shows what its variables held at its end."""
        notes: list[Note] = []
        with self._while_possible():
            notes = side.trace(edits) if side else []
        flow = side.flow if side else Flow(outcome.statements)
        last = (Note(held.place, name, held.packed) for name, held in outcome.variables.items() if held.place)
        is_r = outcome is self._comparison.in_r
        wrong = (
            (f.name, f.r_place if is_r else f.port_place)
            for f in map(findings.__getitem__, differing(findings))
        )
        return History(flow, notes or sorted(last, key=lambda note: note.place.line), wrong)

    def _partings(self, findings: Findings, in_port: History) -> dict[str, Parting]:
        wrong = set(differing(findings))
        return partings_of(
            {name: findings[name] for name in self._names if name in wrong}, self._in_r, in_port
        )

    def _problems(self, partings: dict[str, Parting], side: Side) -> list[Problem]:
        groups: dict[object, list[str]] = defaultdict(list)
        for name, parting in partings.items():
            groups[parting.port_place, parting.r_place].append(name)
        return [
            Problem(frozenset(names), self._changes([partings[name] for name in names], side))
            for names in groups.values()
        ]

    def _changes(self, partings: Sequence[Parting], side: Side) -> list[tuple[float, Change]]:
        """A change costs its rank, and more the further its statement is from where the sides part."""
        views = [((p.port_place, p.port), (p.r_place, p.r)) for p in partings]
        ours, theirs = zip(*(views if side is self._port else [view[::-1] for view in views]), strict=True)
        other = self._r if side is self._port else self._port
        outcome = self._comparison.in_r if side is self._port else self._comparison.in_port
        near = [s for s, cost in _costs(theirs, other.flow if other else Flow(outcome.statements))][
            :_MOST_HINTS
        ]
        hints = Hints(
            [call for statement in near for call in other.calls(statement)] if other else [],
            "\n".join(statement.text or _line(outcome, statement.place) for statement in near),
        )
        found: dict[object, tuple[float, Change]] = {}
        for statement, cost in _costs(ours, side.flow):
            for change in side.changes(statement, hints):
                # Of two ways to one edit, the first names its argument.
                least, first = found.get(change.edits, (cost + change.rank, change))
                likelier = replace(first, rank=min(first.rank, change.rank))
                found[change.edits] = min(least, cost + change.rank), likelier
        return sorted(found.values(), key=lambda entry: entry[0])[:_MOST_CHANGES]

    def _search(self, side: Side, judge: Callable[[Outcome], Findings]) -> Search:
        def judged(outcome: Outcome) -> Findings:
            self._progress(sum(search.trials for search in self._searches))
            return judge(outcome)

        theirs = numbers_of((self._in_r if side is self._port else self._in_port).atoms)
        self._searches.append(search := Search(side, self._first, judged, theirs))
        return search

    def _judge_port(self, outcome: Outcome) -> Findings:
        comparison = self._comparison
        return by_name(
            judge_outcomes(comparison.in_r, outcome, self._settings, comparison.converged).findings
        )

    def _search_port(self, partings: dict[str, Parting]) -> list[Found]:
        if not (side := self._port):
            return []
        search, kept = self._search(side, self._judge_port), []
        explained: set[str] = set()
        with self._while_possible():
            problems = self._problems(partings, side)
            for most_cost in _ROUNDS_IN_PORT:
                for problem in problems:
                    problem.names -= explained
                    found, later = self._solve(search, problem, most_cost)
                    if not found:
                        continue
                    explained |= found.effect.explained
                    problem.names = frozenset()
                    if found.proved and found.effect.mended:
                        kept.append(found)
                        search.keep(found.effect)
                        self.results.partings |= later
                        self.results.behind |= dict.fromkeys(later, found)
                        problems += self._problems(later, side)
                    else:
                        self.results.leads.append(found)
        return kept

    def _solve(
        self, search: Search, problem: Problem, most_cost: float | None
    ) -> tuple[Found | None, dict[str, Parting]]:
        """A change, and where the findings that it leaves then part: they may have a cause that it hid."""
        while problem.names:
            if not (found := search.singly(problem, most_cost) if most_cost else search.in_pairs(problem)):
                break
            found = search.settled(found, problem)
            effect = found.effect
            if not (rest := problem.names - effect.explained):
                return found, {}
            edits = [*search.edits, *(edit for change in effect.changes for edit in change.edits)]
            in_port = self._history(search.side, self._comparison.in_port, effect.after, edits)
            later = {name: p for name, p in self._partings(effect.after, in_port).items() if name in rest}
            # A change that leaves the first wrong value wrong has only hidden it from some results.
            origins = {self.results.partings[name].origin for name in problem.names & effect.explained}
            if found.proved and all(p.origin not in origins or not p.values for p in later.values()):
                return found, later
            if not most_cost:
                break
        return None, {}

    def _search_r(self, partings: dict[str, Parting]) -> None:
        if not (side := self._r):
            return
        in_port = self._comparison.in_port
        search = self._search(
            side, lambda own: by_name(judge_outcomes(own, in_port, self._settings).findings)
        )
        # What agrees only by R's measured stopping error is not broken by a change.
        search.findings = by_name(judge_outcomes(side.outcome, in_port, self._settings).findings)
        with self._while_possible():
            problems = self._problems(partings, side)
            for problem in problems:
                del problem.waiting[_MOST_IN_R:]
            for most_cost in _ROUNDS:
                for problem in problems:
                    problem.names -= {name for found in self.results.in_r for name in found.effect.explained}
                    found = search.singly(problem, most_cost) if problem.names else None
                    # A round value that comes out by itself, while its neighbours still differ, is chance.
                    if found and (found.effect.convincing or problem.names <= found.effect.explained):
                        self.results.in_r.append(search.settled(found, problem))

    def _confirm(self, kept: list[Found]) -> None:
        """Run the patched files as their owner would. If that fails, the last fix is given up."""
        while kept:
            changes = tuple(change for found in kept for change in found.effect.changes)
            contents = patched([edit for change in changes for edit in change.edits])
            claimed = {name for found in kept for name in found.effect.mended}
            with contextlib.suppress(RparityError):
                effect = effect_of(changes, self._first, self._run_patched(contents))
                if not effect.broken and claimed & self._first.keys() <= effect.mended:
                    self.results.fixes, self.results.contents = kept, contents
                    return
            self.results.leads.append(replace(kept.pop(), proved=False))

    def _run_patched(self, contents: dict[Path, bytes]) -> Findings:
        port = self._comparison.port
        with tempfile.TemporaryDirectory(prefix="rparity-") as folder:
            given = {path: Path(folder, f"{number}{path.suffix}") for number, path in enumerate(contents)}
            for path, content in contents.items():
                given[path].write_bytes(content)
            return self._judge_port(replace(port, given={**port.given, **given}).run())


def _line(outcome: Outcome, place: Place) -> str:
    return "".join(outcome.sources.get(place.file, "").split("\n")[place.line - 1 : place.line])


def _costs(views: Sequence[tuple[Place | None, Trail]], flow: Flow) -> list[tuple[Statement, float]]:
    """The statements behind some findings, likeliest first."""
    costs: dict[Statement, float] = {}
    for place, trail in views:
        first = place and flow.at(place)
        for base, statements in (
            (0.0, [first] if first else []),
            (0.6, trail.suspects),
            (POSSIBLE, trail.cleared),
        ):
            for steps, statement in enumerate(statements):
                costs[statement] = min(costs.get(statement, UNLIKELY), base + 0.05 * steps)
    return sorted(costs.items(), key=lambda entry: entry[1])
