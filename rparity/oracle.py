"""R as an oracle: code and Python values in, R's answer out, live or from a recording."""

import hashlib
import os
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, Self, get_args

from rparity.errors import ConversionError, MissingPackage, MissingRecording, RError, RUnavailable, RWarning
from rparity.recordings.key import Key
from rparity.recordings.store import Stale, Store
from rparity.runtime.libraries import visible_libraries
from rparity.runtime.profiles import DEFAULT_PROFILE, pinned_specs
from rparity.runtime.session import Session
from rparity.values import Node, from_python, to_python, wire
from rparity.values.node import named_list
from rparity.values.reply import Reply

Mode = Literal["live", "replay", "record", "auto"]


@dataclass(frozen=True)
class Answer:
    """Everything that R gave. ``error`` is R's message if it stopped; ``output`` is not recorded."""

    code: str
    value: Any
    warnings: tuple[str, ...]
    error: str | None
    output: str
    source: Literal["live", "replayed"]
    environment: Mapping[str, Any]
    drew_random: bool
    inputs: Node = field(repr=False)
    files: tuple[str, ...] = ()

    @cached_property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each input, as it was sent to R."""
        return {
            name: hashlib.sha256(wire.dump(node)).hexdigest() for name, node in self.inputs.entries().items()
        }


class R:
    """Evaluates R code in a child process, each time from clean variables, options and generator state.

    >>> with R() as r:
    ...     r("mean(x)", x=[1.0, 2.0, 6.0])
    3.0

    With a folder of ``recordings``, ``mode`` says where answers come from: "replay" never starts R,
    "auto" starts it for what is not recorded, "record" runs it and writes the answers, and "live" runs it
    and replays only code that needs a package that is not installed. ``stale`` counts the changes, such as
    a package's new version, for which "auto" asked R in spite of a recording.
    """

    def __init__(
        self,
        profile: str | None = None,
        *,
        timeout: float = 600,
        recordings: str | os.PathLike[str] | Store | None = None,
        mode: Mode = "live",
    ) -> None:
        if mode not in get_args(Mode):
            raise ValueError(f"mode={mode!r} is not one of {', '.join(get_args(Mode))}.")
        if mode != "live" and recordings is None:
            raise ValueError(f"mode={mode!r} needs a folder of recordings.")
        if profile is not None:
            pinned_specs(profile)
        self.profile, self.timeout, self.mode = profile, timeout, mode
        self.store = recordings if isinstance(recordings, Store | None) else Store(Path(recordings))
        self.counts: Counter[str] = Counter()
        self.stale: Counter[str] = Counter()
        self._session = Session(profile)

    def __call__(self, code: str, /, **inputs: Any) -> Any:
        """The value of the code's last expression. R's warnings become ``RWarning``, its error ``RError``."""
        answer = self.evaluate(code, inputs)
        if answer.error is not None:
            raise RError(answer.error, answer.warnings)
        for text in answer.warnings:
            warnings.warn(text, RWarning, stacklevel=2)
        return answer.value

    def evaluate(
        self,
        code: str,
        inputs: Mapping[str, Any] | None = None,
        *,
        timeout: float | None = None,
        folder: Path | None = None,
    ) -> Answer:
        """The whole answer, with R's warnings and error as data. R runs in ``folder``, or in Python's."""
        if not isinstance(code, str):
            raise TypeError(f"The R code must be a str, got {type(code).__name__}.")
        nodes = named_list({name: _convert(name, value) for name, value in sorted((inputs or {}).items())})
        key = Key(code, nodes, "" if self.profile in (None, DEFAULT_PROFILE) else str(self.profile))
        reply, live = self._reply(key, self.timeout if timeout is None else timeout, folder or Path.cwd())
        self.counts["live" if live else "replayed"] += 1
        return Answer(
            code,
            to_python(reply.value),
            reply.warnings,
            reply.error,
            reply.output,
            "live" if live else "replayed",
            reply.environment,
            reply.drew_random,
            nodes,
            reply.files,
        )

    def _reply(self, key: Key, timeout: float, folder: Path) -> tuple[Reply, bool]:
        store = self.store
        if store is None:
            return self._session.evaluate(key.code, key.inputs, timeout, folder), True
        find = partial(store.find, key, folder, partial(visible_libraries, self.profile))
        if self.mode == "replay":
            return _replayed(find(last_resort=True), store, key, ""), False
        earlier = find(last_resort=False) if self.mode == "auto" else None
        if isinstance(earlier, Reply):
            return earlier, False
        try:
            reply = self._session.evaluate(key.code, key.inputs, timeout, folder, self.mode == "record")
        except MissingPackage:
            if isinstance(recorded := find(last_resort=True), Reply):
                return recorded, False
            raise
        except RUnavailable as error:
            if self.mode != "auto":
                raise
            return _replayed(find(last_resort=True), store, key, f"\n{error}"), False
        if self.mode == "record":
            store.save(key, reply, folder)
        if earlier is not None:
            self.stale[earlier.change] += 1
        elif self.mode == "auto":
            self.counts["unrecorded"] += 1
        return reply, True

    def close(self) -> None:
        """Stop R. A later call starts it again."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _convert(name: str, value: Any) -> Node:
    try:
        return from_python(value)
    except ConversionError as error:
        raise ConversionError(f"Input {name!r}: {error}") from None


def _replayed(found: Reply | Stale | None, store: Store, key: Key, hint: str) -> Reply:
    if isinstance(found, Reply):
        return found
    problem = (
        f"The recording in {store.folder} of this R code is out of date, because {found.change}"
        if found
        else f"No recording in {store.folder} matches this R code with these inputs. It is new, or the code "
        "or its data has changed"
    )
    first_line = key.code.strip().partition("\n")[0][:80]
    raise MissingRecording(f"{problem}:\n  {first_line}{hint}\nTo record it, run: {store.command}")
