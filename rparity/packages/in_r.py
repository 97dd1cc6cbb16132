"""Running the R code under study with its functions recorded, in a private copy of its folder."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

from rparity.errors import MissingPackage, RparityError
from rparity.objects import r_tightener, r_unfolder
from rparity.packages.captures import Call, Signature, checksum_of
from rparity.packages.noise import nudged, shows_noise
from rparity.sandbox.run import SCRATCH, Job, Run, in_copy
from rparity.scripts.project import set_up
from rparity.scripts.r_script import Rscript
from rparity.values import Node, from_python, wire
from rparity.values.node import NULL, named_list

MOST_CALLS = 10_000
MOST_NESTED = 200
MOST_BYTES = 10**6
_NO_PACKAGE = re.compile(r"(?:there is no package called|dependenc(?:y|ies))\s+\W([\w.]+)\W")
# R is given this much longer than its own time limit, which does not reach into compiled code.
_GRACE_SECONDS = 20
_SECONDS_TO_REPEAT = 30.0
# Given the file itself, Rscript would parse its one long expression again after each line.
_START = "eval(parse(commandArgs(TRUE)[3L], keep.source = FALSE))"


@dataclass(frozen=True)
class Source:
    """A package's ``folder``, an installed ``package``, or ``files`` of functions."""

    folder: Path | None = None
    package: str | None = None
    files: tuple[Path, ...] = ()

    @classmethod
    def of(cls, given: Sequence[str]) -> "Source":
        paths = [Path(name).resolve() for name in given]
        if len(paths) == 1 and (paths[0] / "DESCRIPTION").is_file():
            return cls(folder=paths[0])
        if (
            len(paths) == 1
            and not paths[0].exists()
            and re.fullmatch(r"[A-Za-z][A-Za-z0-9.]*(?<!\.[Rr])", given[0])
        ):
            return cls(package=given[0])
        found: list[Path] = []
        for name, path in zip(given, paths, strict=True):
            own = sorted([*path.glob("*.[Rr]"), *path.glob("R/*.[Rr]")]) if path.is_dir() else [path]
            if not own or not all(file.is_file() and file.suffix in (".R", ".r") for file in own):
                raise RparityError(
                    f"{name} is not a package's folder, an installed package, or R files of functions."
                )
            found += own
        return cls(files=tuple(dict.fromkeys(found)))

    def as_json(self, folder: Path) -> dict[str, Any]:
        """Its paths lead from the folder of captures, so that they hold in another checkout."""
        paths = [os.path.relpath(path, folder.resolve()) for path in filter(None, (self.folder, *self.files))]
        return {"package": self.package} if self.package else {"paths": paths}


@dataclass(frozen=True)
class Piece:
    """A file of "tests", the "examples" of a help page, a "script" or one "call".

    ``label`` is for the reader.
    """

    kind: str
    label: str
    file: Path | str = ""
    call: Call | None = None


@dataclass
class Heard:
    """The calls that a piece made, those by other recorded functions apart.

    ``skipped`` is by name and reason.
    """

    direct: list[Call] = field(default_factory=list)
    nested: list[Call] = field(default_factory=list)
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)
    problem: str = ""


@cache
def _program() -> str:
    """The recorder, in an environment that nothing in the code under study can mask."""
    parts = [files("rparity.runtime").joinpath(f"{name}.R").read_text("utf-8") for name in ("hooks", "plain")]
    parts += [f"unfold <- {r_unfolder()}", f"tighten_solvers <- {r_tightener()}"]
    names = ("functions", "crossing", "recorder", "main")
    parts += [files(__package__).joinpath("r", f"{name}.R").read_text("utf-8") for name in names]
    return "invisible(local(envir = new.env(parent = baseenv()), {\n" + "\n".join(parts) + "}))\n"


@contextmanager
def open_code(source: Source, rscript: Rscript, timeout: float) -> Iterator["Code"]:
    with tempfile.TemporaryDirectory(prefix="rparity-") as scratch:
        yield Code(source, rscript, timeout, Path(scratch).resolve())


@dataclass
class Code:
    """The code under study, and the R that runs it.

    A package's folder is installed once, into ``scratch``.
    """

    source: Source
    rscript: Rscript
    timeout: float
    scratch: Path

    @cached_property
    def _package(self) -> str | None:
        if (folder := self.source.folder) is None:
            return self.source.package
        library = self.scratch / "library"
        library.mkdir()
        # The paths arrive as arguments, never as code.
        install = 'quit(status = tools::Rcmd(c("INSTALL", shQuote(commandArgs(TRUE)))))'
        options = ["--no-test-load", "--no-byte-compile", "--no-staged-install", f"--library={library}", "."]
        problem, output = self._start(["-e", install, *options], folder, [folder], self.timeout)
        if problem:
            self._fail(f"Installing {folder} {problem}", output)
        return next(library.iterdir()).name

    @cached_property
    def description(self) -> dict[str, Node]:
        """The package's name and version, its help pages with examples, and its functions."""
        answers, problem, output = self._ask([], self.timeout)
        if 0 not in answers:
            self._fail(f"Loading the R code {problem or 'ended R.'}", output)
        return answers[0]

    def run(
        self, pieces: Sequence[Piece], seconds: float | None = None, *, tightened: bool = False
    ) -> list[Heard]:
        """What each piece did within ``seconds``. They share one R, unless one of them ends it."""
        heard: list[Heard] = []
        while rest := pieces[len(heard) :]:
            answers, problem, output = self._ask(rest, seconds or self.timeout, tightened)
            heard += [_heard(answers[number], rest[number]) for number in range(len(answers))]
            # A script that calls quit() has been heard. Whatever else ends R has not.
            if len(answers) < len(rest) and not (answers and answers[len(answers) - 1]["quit"].values[0]):
                heard.append(Heard(problem=f"it {problem or 'ended R.'}\n{output}".strip()))
        return heard

    def measured(self, calls: Sequence[Call], signatures: Mapping[str, Signature]) -> list[Call]:
        """The calls, with what shows R's own error: its values with tighter solvers, and for nudged
        arguments.
        """
        solving = {call: call for call in calls if call.error is None and signatures[call.method].solves}
        further = self._values(solving, tightened=True)
        moved = self._values({call: other for call in calls if (other := nudged(call))})
        changes: dict[Call, dict[str, Any]] = {call: {} for call in calls}
        for call, value in further.items():
            if checksum_of(value) != checksum_of(call.value):
                changes[call]["converged"] = value
        for call, value in moved.items():
            if shows_noise(call, value):
                changes[call]["nudged"] = value
        return [replace(call, **changes[call]) if changes[call] else call for call in calls]

    def _values(self, questions: Mapping[Call, Call], *, tightened: bool = False) -> dict[Call, Node]:
        pieces = [Piece("call", "", call=question) for question in questions.values()]
        heard = zip(questions, self.run(pieces, _SECONDS_TO_REPEAT, tightened=tightened), strict=True)
        return {
            call: again.value for call, answer in heard for again in answer.direct[:1] if again.error is None
        }

    def _ask(
        self, pieces: Sequence[Piece], seconds: float, tightened: bool = False
    ) -> tuple[dict[int, dict[str, Node]], str, str]:
        package, out = self._package, Path(tempfile.mkdtemp(dir=self.scratch))
        folder, copied, beside = self._place(pieces)
        request = {
            "source": {"package": package, "files": list(map(str, self.source.files))},
            "library": self.scratch / "library",
            "out": out,
            "seconds": float(seconds),
            "tightened": tightened,
            "most_calls": MOST_CALLS,
            "most_nested": MOST_NESTED,
            "most_bytes": MOST_BYTES,
        }
        listed = Node("list", [_request(number, piece) for number, piece in enumerate(pieces)])
        (out / "request").write_bytes(
            wire.dump(named_list(from_python(request).entries() | {"pieces": listed}))
        )
        problem, output = self._start(
            ["-e", _START, str(out / "request"), in_copy(Path("/")), f"{SCRATCH}/capture.R"],
            folder,
            copied,
            min(seconds * max(len(pieces), 1), self.timeout * 4) + _GRACE_SECONDS,
            beside,
        )
        if pieces and not (out / "ready").exists():
            self._fail(f"Preparing to record {problem or 'ended R.'}", output)
        found = (path for path in out.iterdir() if path.name.isdecimal())
        return {int(path.name): wire.load(path.read_bytes()).entries() for path in found}, problem, output

    def _place(self, pieces: Sequence[Piece]) -> tuple[Path, list[Path], list[Path]]:
        """The folder that the pieces run in, what to copy for them, and what to link beside it."""
        paths = [piece.file for piece in pieces[:1] if isinstance(piece.file, Path)]
        setups = set_up([*paths, *self.source.files]) if paths or self.source.files else []
        if not setups:
            (empty := self.scratch / "work").mkdir(exist_ok=True)
            return empty, [empty], []
        wanted = {path for setup in setups for path in setup.copied}
        copied = sorted(path for path in wanted if wanted.isdisjoint(path.parents))
        return (
            setups[0].folder,
            copied,
            list(dict.fromkeys(path for setup in setups for path in setup.beside)),
        )

    def _start(
        self,
        arguments: list[str],
        folder: Path,
        copied: list[Path],
        seconds: float,
        beside: Sequence[Path] = (),
    ) -> tuple[str, str]:
        environment = dict(self.rscript.environment)
        if self.rscript.profile:
            environment |= {"R_PROFILE_USER": os.devnull, "R_ENVIRON_USER": os.devnull}
        command = [str(self.rscript.program), *arguments]
        run = Run(Job(command, folder, environment, seconds, copied, beside, files={"capture.R": _program()}))
        try:
            remains = run.wait()
            return remains.problem, remains.last_output()
        finally:
            run.close()

    def _fail(self, problem: str, output: str) -> None:
        if missing := _NO_PACKAGE.search(output):
            raise self.lacks(missing[1])
        raise RparityError(f"{problem}\n{output}")

    def lacks(self, package: str, purpose: str = "") -> MissingPackage:
        remedy = f"Run: rparity r add {package}" if self.rscript.profile else "Install it in that R."
        return MissingPackage(f"R has no package {package!r}{purpose}. {remedy}")


def _request(number: int, piece: Piece) -> Node:
    entries = from_python({"number": number, "kind": piece.kind, "file": piece.file}).entries()
    if call := piece.call:
        names = Node("character", [name for name, _ in call.arguments])
        entries |= {
            "names": from_python(call.function),
            "method": from_python(call.method),
            "arguments": Node(
                "list", [node for _, node in call.arguments], {"names": names} if names.values else {}
            ),
            "state": from_python(call.state),
        }
    return named_list(entries)


def _heard(answer: dict[str, Node], piece: Piece) -> Heard:
    heard = Heard(problem=next(iter(answer["problem"].values), ""))
    for key, count in answer["skipped"].entries().items() if answer["skipped"].values else ():
        name, _, reason = key.split("\n", 2)
        heard.skipped[name, reason] += int(count.values[0])
    for record in (node.entries() for node in answer["records"].values):
        values = record["arguments"].values
        names = record["arguments"].attributes.get("names", NULL).values or [""] * len(values)
        state = record["state"].values
        (heard.nested if record["nested"].values[0] else heard.direct).extend(
            Call(
                name,
                record["method"].values[0],
                tuple(zip(names, values, strict=True)),
                record["value"],
                next(iter(record["error"].values), None),
                tuple(node.values[0] for node in record["warnings"].values),
                None if not len(state) else int(state[0]) if len(state) == 1 else state,
                bool(record["seeds"].values[0]),
                checksum_of(record["object"]) if record["object"] is not NULL else "",
                piece.label,
                record["attributes"] if len(record["attributes"].values) else NULL,
                prints=bool(record["prints"].values[0]),
            )
            for name in record["names"].values
        )
    return heard
