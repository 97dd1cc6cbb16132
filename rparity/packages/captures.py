"""A folder of captured calls: a manifest, and a file for each function with a line for each call."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from rparity.errors import RecordingError
from rparity.files import write_atomically
from rparity.packages.literals import r_call
from rparity.recordings.tree import from_json, to_json
from rparity.values.node import NULL, Node

FORMAT = 1
MANIFEST = "captures.json"
FUZZED = "fuzz"
_SHOWN = 100


@dataclass(frozen=True, eq=False)
class Call:
    """One call of R's. ``method`` is the function that ran, which for a generic is one of its S3 methods.

    An argument without a name went into ``...``. ``state`` is the generator's at the start, if the call drew:
    a seed, or all of ``.Random.seed``. ``seeds`` says that it called ``set.seed`` itself. ``object`` is the
    checksum of a result that has a class, by which it is known again as the argument of another call.
    """

    function: str
    method: str
    arguments: tuple[tuple[str, Node], ...]
    value: Node = NULL
    error: str | None = None
    warnings: tuple[str, ...] = ()
    state: int | np.ndarray | None = None
    seeds: bool = False
    object: str = ""
    origin: str = ""
    # A vector's own attributes, and the value with R's solvers run to convergence, where that is another.
    attributes: Node = NULL
    converged: Node = NULL
    # Whether the value is what the call printed, since it returned nothing new.
    prints: bool = False
    # The value for arguments moved by a few rounding units, where that shows noise.
    nudged: Node = NULL

    @cached_property
    def question(self) -> str:
        """What was asked, as a text that is equal for repeats."""
        return json.dumps([_arguments_as_json(self), _state_as_json(self.state)])

    @property
    def size(self) -> tuple[int, int]:
        return sum(len(part.values) for _, node in self.arguments for part in node.walk()), len(self.question)


@dataclass(frozen=True)
class Signature:
    """An R function's parameters, its constant defaults, the choices in its code or help, and its numbers."""

    parameters: tuple[str, ...] = ()
    defaults: Mapping[str, Node] = field(default_factory=dict)
    choices: Mapping[str, list[str]] = field(default_factory=dict)
    sorts: bool = False
    generic: str | None = None
    of_class: str | None = None
    constants: list[float] = field(default_factory=list)
    solves: bool = False
    exported: bool = False


@dataclass
class Function:
    """An exported function or S3 method. ``skipped`` counts its calls that were not kept, by reason."""

    name: str
    calls: list[Call] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


@dataclass
class Captures:
    """``source`` says where the R code is, for ``rparity fuzz``.

    ``signatures`` include those of all methods.
    """

    name: str
    source: dict[str, Any]
    environment: dict[str, Any]
    functions: dict[str, Function]
    signatures: dict[str, Signature]
    problems: list[str] = field(default_factory=list)

    @property
    def calls(self) -> Iterator[Call]:
        return (call for function in self.functions.values() for call in function.calls)

    @cached_property
    def makers(self) -> dict[str, Call]:
        """The call that gave each object, other than by passing it on."""
        made = (call for call in self.calls if call.object)
        return {
            call.object: call
            for call in sorted(made, key=lambda call: call.size, reverse=True)
            if not any(node.classes and checksum_of(node) == call.object for _, node in call.arguments)
        }


def checksum_of(node: Node) -> str:
    return hashlib.sha256(json.dumps(to_json(node), sort_keys=True).encode()).hexdigest()[:16]


def save(captures: Captures, folder: Path) -> None:
    """The manifest comes last and holds each file's checksum, so a half-written folder is never used."""
    earlier = _files_in(folder)
    functions: dict[str, Any] = {}
    texts = {}
    taken: Counter[str] = Counter()
    for name, function in captures.functions.items():
        functions[name] = entry = {
            "calls": len(function.calls),
            "skipped": dict(function.skipped.most_common()),
        }
        if function.calls:
            # R tells cv from CV, and some file systems do not.
            stem = quote(name, safe="")
            taken[stem.lower()] += 1
            file = f"calls/{stem}{f'~{taken[stem.lower()]}' * (taken[stem.lower()] > 1)}.jsonl"
            text = "".join(f"{_line(call)}\n" for call in function.calls)
            texts[file] = text
            entry |= {"file": file, "sha256": _sha256(text.encode("utf-8", "backslashreplace"))}
    manifest = {
        "format": FORMAT,
        **{name: getattr(captures, name) for name in ("name", "source", "environment", "problems")},
        "functions": functions,
        "signatures": {name: _signature_as_json(each) for name, each in captures.signatures.items()},
    }
    for file, text in (texts | {MANIFEST: _laid_out(manifest)}).items():
        write_atomically(folder / file, text)
    for path in earlier - _files_in(folder):
        path.unlink(missing_ok=True)


def load(folder: Path) -> Captures:
    manifest = _manifest(folder)
    try:
        return Captures(
            manifest["name"],
            manifest["source"],
            manifest["environment"],
            {
                name: Function(name, _calls(folder, name, entry), Counter(entry["skipped"]))
                for name, entry in manifest["functions"].items()
            },
            {name: _signature(entry) for name, entry in manifest["signatures"].items()},
            manifest["problems"],
        )
    except (ValueError, KeyError, TypeError, AttributeError, FileNotFoundError) as error:
        raise RecordingError(f"{folder} is damaged ({error}). Restore it, or capture again.") from error


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        found = manifest["format"]
    except (FileNotFoundError, NotADirectoryError):
        raise RecordingError(
            f"{folder} holds no {MANIFEST}. Run: rparity capture SOURCE --out {folder}"
        ) from None
    except (ValueError, KeyError, TypeError) as error:
        raise RecordingError(
            f"{folder / MANIFEST} is damaged ({error}). Restore it, or delete it."
        ) from error
    if found != FORMAT:
        raise RecordingError(
            f"{folder} has format {found}, and this rparity reads format {FORMAT}. Upgrade it."
        )
    return manifest


def _files_in(folder: Path) -> set[Path]:
    entries = _manifest(folder).get("functions", {}).values() if (folder / MANIFEST).exists() else ()
    return {_path(folder, entry) for entry in entries if "file" in entry}


def _path(folder: Path, entry: Mapping[str, Any]) -> Path:
    return folder / "calls" / Path(entry["file"]).name


def _sha256(content: bytes) -> str:
    # Git may change the ends of lines.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _calls(folder: Path, name: str, entry: Mapping[str, Any]) -> list[Call]:
    if not entry["calls"]:
        return []
    content = _path(folder, entry).read_bytes()
    if _sha256(content) != entry["sha256"]:
        raise ValueError(f"{entry['file']} was changed after R gave it")
    return [_call(name, json.loads(line)) for line in content.splitlines()]


def _call(function: str, line: Mapping[str, Any]) -> Call:
    state = line.get("state")
    return Call(
        function,
        line.get("method", function),
        tuple((argument["name"], from_json(argument)) for argument in line["arguments"]),
        from_json(line["value"]) if "value" in line else NULL,
        line.get("error"),
        tuple(line.get("warnings", ())),
        np.frombuffer(base64.b64decode(state), "<i4") if isinstance(state, str) else state,
        line.get("seeds", False),
        line.get("object", ""),
        line["from"],
        from_json(line["attributes"]) if "attributes" in line else NULL,
        from_json(line["converged"]) if "converged" in line else NULL,
        line.get("prints", False),
        from_json(line["nudged"]) if "nudged" in line else NULL,
    )


def _line(call: Call) -> str:
    shown = r_call(call.function, call.arguments)
    line = {
        "call": shown if len(shown) <= _SHOWN else f"{shown[:_SHOWN]}...",
        "from": call.origin,
        "method": call.method if call.method != call.function else None,
        "error": call.error,
        "warnings": list(call.warnings) or None,
        "prints": call.prints or None,
        "value": to_json(call.value) if call.error is None else None,
        "attributes": to_json(call.attributes) if call.attributes is not NULL else None,
        "converged": to_json(call.converged) if call.converged is not NULL else None,
        "nudged": to_json(call.nudged) if call.nudged is not NULL else None,
        "arguments": _arguments_as_json(call),
        "object": call.object or None,
        "seeds": call.seeds or None,
        "state": _state_as_json(call.state),
    }
    return _compact({name: value for name, value in line.items() if value is not None})


def _arguments_as_json(call: Call) -> list[dict[str, Any]]:
    return [{"name": name, **to_json(node)} for name, node in call.arguments]


def _state_as_json(state: int | np.ndarray | None) -> int | str | None:
    return (
        base64.b64encode(state.astype("<i4").tobytes()).decode() if isinstance(state, np.ndarray) else state
    )


def _signature_as_json(signature: Signature) -> dict[str, Any]:
    entry = vars(signature) | {"defaults": {name: to_json(node) for name, node in signature.defaults.items()}}
    return {name: value for name, value in entry.items() if value}


def _signature(entry: Mapping[str, Any]) -> Signature:
    defaults = {name: from_json(tree) for name, tree in entry.get("defaults", {}).items()}
    return Signature(**{**entry, "parameters": tuple(entry.get("parameters", ())), "defaults": defaults})


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _laid_out(manifest: Mapping[str, Any]) -> str:
    """JSON with a line for each function."""

    def field(name: str, value: Any) -> str:
        if name not in ("functions", "signatures"):
            return f" {_compact(name)}: {_compact(value)}"
        lines = ",\n".join(f"  {_compact(key)}: {_compact(entry)}" for key, entry in value.items())
        return f" {_compact(name)}: {{\n{lines}\n }}"

    return "{\n" + ",\n".join(field(name, value) for name, value in manifest.items()) + "\n}\n"
