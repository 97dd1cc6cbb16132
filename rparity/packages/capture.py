"""Capturing the calls that a package's tests, examples and scripts make."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rparity.errors import RecordingError, RparityError
from rparity.packages.captures import FUZZED, MANIFEST, Call, Captures, Function, Signature, checksum_of, load
from rparity.packages.in_r import MOST_CALLS, MOST_NESTED, Code, Heard, Piece
from rparity.values import Node, to_python

MOST_BYTES_OF_FUNCTION = 20 * 10**6
FULL = "the function has reached its limit of calls"
_UNHEARD = "S4 generics and primitives are not recorded"
_UNSTEADY = "the same arguments gave different results"


def capture(code: Code, scripts: Sequence[Path], out: Path) -> Captures:
    """Run everything. The calls that ``rparity fuzz`` added to ``out`` are asked again, and so kept."""
    fuzzed = _fuzzed_in(out)
    captures = _described(code, out)
    heard: list[Heard] = []
    for pieces in _groups(code, scripts, [call for call in fuzzed if call.method in captures.signatures]):
        for piece, answer in zip(pieces, code.run(pieces), strict=True):
            if answer.problem and piece.file in scripts:
                raise RparityError(f"{piece.label} did not finish, so nothing was captured: {answer.problem}")
            if answer.problem:
                captures.problems.append(f"{piece.label}: {answer.problem.splitlines()[0][:300]}")
            heard.append(answer)
    for (name, reason), count in sum((answer.skipped for answer in heard), Counter()).items():
        captures.functions[name].skipped[reason] += count
    _keep(
        captures, (call for each in heard for call in each.direct), (c for each in heard for c in each.nested)
    )
    measured = iter(code.measured(list(captures.calls), captures.signatures))
    for function in captures.functions.values():
        function.calls = [next(measured) for _ in function.calls]
    return captures


def _fuzzed_in(out: Path) -> list[Call]:
    if not (out / MANIFEST).exists():
        if out.is_dir() and any((out / "calls").glob("*")):
            raise RparityError(
                f"{out / 'calls'} holds files that rparity did not write. Choose another --out."
            )
        return []
    try:
        return [call for call in load(out).calls if call.origin == FUZZED]
    except RecordingError as error:
        raise RecordingError(f"{error} To start afresh, delete {out}.") from error


def _described(code: Code, out: Path) -> Captures:
    description = code.description
    name, version, r_version = (to_python(description[key]) for key in ("name", "version", "R"))
    entries = [node.entries() for node in description["functions"].values]
    functions = {}
    for entry in entries:
        if to_python(entry["listed"]):
            unheard = Counter({_UNHEARD: 0} if to_python(entry["unheard"]) else ())
            functions[entry["name"].values[0]] = Function(entry["name"].values[0], skipped=unheard)
    if not functions:
        raise RparityError("The R code exports no function, so there is nothing to capture.")
    return Captures(
        name or ", ".join(file.name for file in code.source.files),
        code.source.as_json(out),
        {"R": r_version, "packages": {name: version} if name else {}},
        dict(sorted(functions.items())),
        {entry["name"].values[0]: _signature(entry) for entry in entries},
    )


def _signature(entry: dict[str, Node]) -> Signature:
    parts = entry["signature"].entries()
    return Signature(
        tuple(to_python(parts["parameters"])),
        parts["defaults"].entries() if parts["defaults"].values else {},
        {name: list(choices) for name, choices in dict(to_python(parts["choices"])).items()},
        to_python(parts["sorts"]),
        to_python(entry["generic"]),
        to_python(entry["class"]),
        list(to_python(parts["constants"])),
        to_python(parts["solves"]),
        to_python(entry["exported"]),
    )


def _groups(code: Code, scripts: Sequence[Path], fuzzed: Sequence[Call]) -> Iterator[list[Piece]]:
    """The pieces that share an R. Each script has one of its own."""
    source, description = code.source, code.description
    home = source.folder or (
        Path(description["folder"].values[0]) if source.package else source.files[0].parent
    )
    if source.files and home.name == "R":
        home = home.parent
    tests = sorted((home / "tests" / "testthat").glob("test*.[Rr]"))
    if tests and not to_python(description["testthat"]):
        raise code.lacks("testthat", ", which runs the package's tests")
    yield [Piece("tests", os.path.relpath(file, home), file) for file in tests]
    for file in sorted((home / "tests").glob("*.[Rr]")) if not source.files else ():
        if file.stem.lower() not in ("testthat", "test-all", "spelling"):
            yield [Piece("script", os.path.relpath(file, home), file)]
    yield [Piece("examples", f"man/{page}", page) for page in to_python(description["examples"])]
    for file in scripts:
        yield [Piece("script", file.name, file)]
    yield [Piece("call", FUZZED, call=call) for call in fuzzed]


def _keep(captures: Captures, direct: Iterable[Call], nested: Iterable[Call]) -> None:
    """Keep each distinct call, up to the limits. Calls that the code makes of itself come last."""
    answers: dict[tuple[str, str], Call | None] = {}
    extra: Counter[str] = Counter()
    for is_nested, calls in ((False, direct), (True, nested)):
        for call in calls:
            key = call.function, call.question
            if key in answers and (first := answers[key]) and _answer(first) != _answer(call):
                answers[key] = None
            elif key not in answers and extra[call.function] < (MOST_NESTED if is_nested else 1):
                answers[key] = call
                extra[call.function] += is_nested
    sizes: Counter[str] = Counter()
    for (name, question), kept in answers.items():
        function = captures.functions[name]
        if kept is None:
            function.skipped[_UNSTEADY] += 1
            continue
        size = len(question) + 20 * sum(len(node.values) for node in kept.value.walk())
        if len(function.calls) < MOST_CALLS and sizes[name] + size <= MOST_BYTES_OF_FUNCTION:
            function.calls.append(kept)
            sizes[name] += size
        else:
            function.skipped[FULL] += 1
    for function in captures.functions.values():
        # One such pair shows a hidden state, which the function's other calls have too.
        if function.skipped[_UNSTEADY] >= len(function.calls) > 0:
            function.skipped[_UNSTEADY] += len(function.calls)
            function.calls.clear()


def _answer(call: Call) -> str:
    return "stops" if call.error is not None else checksum_of(call.value)


def summary(captures: Captures) -> Iterator[str]:
    width = min(max(map(len, captures.functions)), 40)
    yield f"  {'function':<{width}}  calls"
    for name, function in captures.functions.items():
        yield f"  {name:<{width}}  {len(function.calls):>5}  {not_kept(function)}".rstrip()
    yield from captures.problems
    kept = sum(1 for _ in captures.calls)
    skipped = sum(function.skipped.total() for function in captures.functions.values())
    called = sum(bool(function.calls) for function in captures.functions.values())
    yield (
        f"Captured {kept:,} distinct calls of {called} of the {len(captures.functions)} functions of "
        f"{captures.name}; {skipped:,} calls could not be kept."
    )


def not_kept(function: Function) -> str:
    reasons = (
        f"{count} not kept: " * bool(count) + reason for reason, count in function.skipped.most_common()
    )
    return "; ".join(reasons)
