"""Keeping a Hypothesis test to the examples that were recorded.

A recording can answer only the examples that it saw. A fixed seed does not fix them, because Hypothesis also
draws the literals of every local module. So the examples are stored beside R's answers, and run again.
"""

import ast
import base64
import functools
import hashlib
import inspect
import io
import json
import pickle
import random
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import hypothesis
import pytest
from hypothesis import strategies

from rparity.errors import RecordingError
from rparity.files import write_atomically
from rparity.pytest_plugin.definitions import checksum_of
from rparity.recordings.store import Store

FORMAT = 1


@contextmanager
def steady_examples(item: pytest.Function, store: Store, *, record: bool) -> Iterator[None]:
    """The test notes its examples, or runs the noted ones. Without any, it draws them from a fixed seed."""
    test, name = item.obj, item.nodeid.partition("::")[2]
    handle = item.function.hypothesis
    inner = handle.inner_test
    definition = ast.parse(textwrap.dedent(inspect.getsource(inspect.unwrap(inner)))).body[0]
    decorators = getattr(definition, "decorator_list", [])
    if not any(ast.unparse(decorator).partition("(")[0].endswith("seed") for decorator in decorators):
        hypothesis.seed(0)(item.function)
    path = store.folder / f"examples-{hashlib.sha256(name.encode()).hexdigest()[:12]}.json"
    drawing = [
        decorator for decorator in decorators if "mark." not in ast.unparse(decorator).partition("(")[0]
    ]
    # With st.data(), the test's body holds strategies too.
    drawing += [call for call in ast.walk(definition) if isinstance(call, ast.Call) and _is_draw(call)]
    header = {
        "format": FORMAT,
        "test": name,
        "strategies": checksum_of(drawing, item.module, item.config.rootpath),
    }
    notes = _Notes(
        set(inspect.signature(inner).parameters) - set(inspect.signature(item.function).parameters)
    )
    if record:
        handle.inner_test = notes.around(inner)
    elif examples := _stored(path, header):
        store.used.add(path)
        item.obj = _on_examples(functools.partial(inner, *filter(None, [item.instance])), examples)
    try:
        yield
    except BaseException:
        # The test stopped short, so these are not all its examples, and older ones may hide the failure.
        notes.whole = False
        raise
    finally:
        handle.inner_test, item.obj = inner, test
        if record:
            _save(path, header, notes, store)


@dataclass
class _Draws:
    """Stands in for ``st.data()``: it passes draws on and keeps them, or gives the kept ones again."""

    source: Any = field(default=None, repr=False)
    kept: list[bytes | None] = field(default_factory=list, repr=False)

    def draw(self, strategy: Any, label: Any = None) -> Any:
        if self.source is None:
            return pickle.loads(self.kept.pop(0) or b"")
        value = self.source.draw(strategy, label=label)
        self.kept.append(_pickled(value))
        return value


@dataclass
class _Notes:
    names: set[str]
    examples: list[dict[str, Any]] = field(default_factory=list)
    whole: bool = True

    def around(self, inner: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(inner)
        def noting(*positional: Any, **arguments: Any) -> Any:
            drawn = {name: arguments[name] for name in sorted(self.names & arguments.keys())}
            draws = {name: _Draws(v) for name, v in drawn.items() if isinstance(v, strategies.DataObject)}
            values = {name: value for name, value in drawn.items() if name not in draws}
            # The test may change its arguments.
            shown, before = repr(values)[:200], _pickled(values)
            result = inner(*positional, **(arguments | draws))
            kept = {name: source.kept for name, source in draws.items()}
            self.whole &= bool(before and drawn) and all(map(all, kept.values()))
            packed = base64.b64encode(pickle.dumps((before, kept), protocol=4)).decode()
            self.examples.append({"shown": shown, "pickle": packed})
            return result

        return noting


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, random.Random):
            raise pickle.PicklingError("Hypothesis steers this generator while the test runs.")
        return NotImplemented


def _pickled(value: Any) -> bytes | None:
    try:
        _Pickler(buffer := io.BytesIO(), protocol=4).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None
    return buffer.getvalue()


def _save(path: Path, header: dict[str, Any], notes: _Notes, store: Store) -> None:
    if not (notes.whole and notes.examples):
        path.unlink(missing_ok=True)
        return
    store.used.add(path)
    text = json.dumps(header | {"examples": notes.examples}, indent=1) + "\n"
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_atomically(path, text)


def _stored(path: Path, header: dict[str, Any]) -> list[dict[str, Any]]:
    """The examples, unless the test's strategies have changed since."""
    if not path.exists():
        return []
    # Unpickling can raise anything, as when a class has been renamed.
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
        if any(document[key] != value for key, value in header.items()):
            return []
        packed = (pickle.loads(base64.b64decode(example["pickle"])) for example in document["examples"])
        return [
            pickle.loads(values) | {name: _Draws(kept=kept) for name, kept in draws.items()}
            for values, draws in packed
        ]
    except Exception as error:
        raise RecordingError(
            f"The examples in {path} cannot be read ({error!r}). Record them again."
        ) from error


def _on_examples(inner: Callable[..., Any], examples: list[dict[str, Any]]) -> Callable[..., None]:
    def run(**fixtures: Any) -> None:
        def recorded(**drawn: Any) -> None:
            inner(**fixtures, **drawn)

        test = hypothesis.given(**dict.fromkeys(examples[0], strategies.none()))(recorded)
        for example in reversed(examples):
            test = hypothesis.example(**example)(test)
        only = hypothesis.settings(
            phases=[hypothesis.Phase.explicit], deadline=None, report_multiple_bugs=False
        )
        only(test)()

    return run


def _is_draw(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr == "draw"
