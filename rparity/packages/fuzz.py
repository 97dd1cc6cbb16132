"""Fuzzing a port against live R, starting from the captured calls."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rparity.audit.findings import Audit
from rparity.errors import RparityError
from rparity.packages.captures import Call, Function, save
from rparity.packages.in_r import Code, Piece, Source, open_code
from rparity.packages.judge import Outcome
from rparity.packages.port import Port, open_port
from rparity.packages.vary import has_missing, simpler, variations
from rparity.packages.verify import Verification, audit_of
from rparity.scripts.r_script import Rscript

_BATCH = 100
_SECONDS_FOR_CALL = 5.0
_SECONDS_FOR_R = 300.0
_SHRINKING_ROUNDS, _SECONDS_TO_SHRINK = 15, 120.0
_HAS_EFFECTS = ("it reads or writes files", "it starts a program or opens a connection")


def fuzz_folder(
    folder: Path, module: str, rscript: str | None, *, seed: int, seconds: float, cases: int | None, add: bool
) -> Audit:
    """``cases`` are for each function, and ``seconds`` for all. Shrinking may take as long again."""
    port = open_port(folder, module)
    with open_code(_source_of(port, folder), Rscript.find(None, rscript), _SECONDS_FOR_R) as code:
        return _fuzz(port, code, seed, seconds, cases, folder if add else None)


def _source_of(port: Port, folder: Path) -> Source:
    source = port.captures.source
    if "package" in source:
        return Source(package=source["package"])
    for path in (paths := [folder / path for path in source["paths"]]):
        if not path.exists():
            raise RparityError(f"Fuzzing needs the R code that was captured, and {path.resolve()} is gone.")
    return Source.of(list(map(str, paths)))


@dataclass
class _Campaign:
    """One function's fuzzing. ``worst`` holds the smallest differing call of each kind."""

    base: Verification
    rng: random.Random
    asked: set[str] = field(default_factory=set)
    agreeing: list[Call] = field(default_factory=list)
    worst: dict[tuple[bool, ...], Call] = field(default_factory=dict)
    differing: list[Call] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = self.base.function.name
        self.asked |= {call.question for call in self.base.function.calls}
        self.starts = [call for call in self.base.function.calls if call.error is None]
        self.starts = sorted(self.starts, key=lambda call: call.size)[:_BATCH]

    def unasked(self, calls: Sequence[Call]) -> Iterator[Call]:
        for call in calls:
            if call.question not in self.asked:
                self.asked.add(call.question)
                yield call

    def next_calls(self, count: int) -> list[Call]:
        """Single changes to the captured calls at first, and later also changes to changed calls."""
        found: list[Call] = []
        for _ in range(count):
            if len(found) >= count:
                break
            start = self.rng.choice(
                self.starts + self.rng.sample(self.agreeing, min(len(self.agreeing), len(self.starts)))
            )
            signature = self.base.port.captures.signatures[start.method]
            calls = list(variations(start, signature, self.rng))
            found += self.unasked(self.rng.sample(calls, min(len(calls), count - len(found), _BATCH // 2)))
        return found

    def take(self, answered: Sequence[Call], *, shrinking: bool) -> None:
        for outcome in self.base.trial.run(answered):
            if outcome.verdict == "agree" and not shrinking and outcome.call.error is None:
                self.agreeing.append(outcome.call)
            elif outcome.verdict == "differ":
                self.differing += [outcome.call] * (not shrinking)
                known = self.worst.get(kind := _kind(outcome))
                if outcome.call.size < known.size if known else not shrinking:
                    self.worst[kind] = outcome.call


def _kind(outcome: Outcome) -> tuple[bool, ...]:
    """Differences on missing or empty input are so common that they would hide all others."""
    nodes = [part for _, node in outcome.call.arguments for part in node.walk() if part.type != "NULL"]
    missing, empty = any(map(has_missing, nodes)), any(not len(node.values) for node in nodes)
    return outcome.call.error is not None, outcome.raised is not None, missing, empty


def _ask(code: Code, wanted: Sequence[tuple[_Campaign, list[Call]]], *, shrinking: bool) -> int:
    """All the functions' calls go to one R, whose start costs more than they do."""
    pieces = [Piece("call", call.origin, call=call) for _, calls in wanted for call in calls]
    heard = iter(code.run(pieces, _SECONDS_FOR_CALL))
    answered: list[Call] = []
    for campaign, calls in wanted:
        answers = [next(heard) for _ in calls]
        if any(reason in _HAS_EFFECTS for answer in answers for _, reason in answer.skipped):
            campaign.starts.clear()
        answered += [call for answer in answers for call in answer.direct if call.function == campaign.name]
    if answered:
        answered = code.measured(answered, wanted[0][0].base.port.captures.signatures)
    for campaign, _ in wanted:
        campaign.take([call for call in answered if call.function == campaign.name], shrinking=shrinking)
    return len(pieces)


def _fuzz(port: Port, code: Code, seed: int, seconds: float, cases: int | None, add_to: Path | None) -> Audit:
    captures = port.captures
    if (now := code.description["version"].values) and [*captures.environment["packages"].values()] != list(
        now
    ):
        raise RparityError(
            f"{captures.name} is now at version {now[0]}, which is not the captured one. Capture again."
        )
    deadline = time.monotonic() + seconds
    bases = [Verification(port, function, _SECONDS_FOR_CALL * 2) for function in captures.functions.values()]
    campaigns = {
        base.function.name: _Campaign(base, random.Random(f"{seed} {base.function.name}"))
        for base in bases
        if base.finding.verdict in ("agree", "differ")
        and not any(map(base.function.skipped.get, _HAS_EFFECTS))
    }
    done, batch = 0, max(10, min(_BATCH, 3000 // max(len(campaigns), 1)))
    while (count := batch if cases is None else min(batch, cases - done)) and time.monotonic() < deadline:
        if not _ask(
            code, [(c, c.next_calls(count)) for c in campaigns.values() if c.starts], shrinking=False
        ):
            break
        done += count
    deadline = time.monotonic() + min(seconds, _SECONDS_TO_SHRINK)
    for _ in range(_SHRINKING_ROUNDS):
        smaller = [
            (
                c,
                [
                    *c.unasked(
                        [
                            s
                            for call in c.worst.values()
                            for s in simpler(call, captures.signatures[call.method])
                        ]
                    )
                ],
            )
            for c in campaigns.values()
        ]
        if not _ask(code, smaller, shrinking=True) or time.monotonic() > deadline:
            break
    results = [_result(base, campaigns.get(base.function.name)) for base in bases]
    audit = audit_of(f"The port against {captures.name}, fuzzed with seed {seed}", port, results, "live")
    unvaried = [name for name, each in campaigns.items() if not each.differing and not each.agreeing]
    unvaried += [b.function.name for b in bases if b.status == "agree" and b.function.name not in campaigns]
    notes = [f"Only the captured calls were checked of: {', '.join(unvaried)}."] * bool(unvaried)
    if added := [call for each in campaigns.values() for call in each.worst.values()]:
        if add_to:
            for call in added:
                captures.functions[call.function].calls.append(call)
            save(captures, add_to)
        notes.append(
            f"Added {len(added)} calls to {add_to}."
            if add_to
            else "--add keeps the smallest of them as captures."
        )
    return replace(audit, notes=(*audit.notes, *notes))


def _result(base: Verification, campaign: _Campaign | None) -> Verification:
    if campaign is None:
        return base
    varied = dict.fromkeys([*campaign.agreeing, *campaign.differing, *campaign.worst.values()])
    calls = [*base.function.calls, *varied]
    return Verification(
        base.port,
        Function(base.function.name, calls, base.function.skipped),
        base.timeout,
        list(campaign.worst.values()),
    )
