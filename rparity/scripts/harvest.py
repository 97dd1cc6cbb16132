"""The child process that runs a Python script as ``__main__`` and saves its variables."""

import ast
import os
import pickle
import platform
import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from rparity.scripts.outcome import Outcome
from rparity.scripts.unfold import unfold


@contextmanager
def _watching_draws() -> Iterator[list[bool]]:
    """The list is filled if the code drew from a global generator or made one of its own."""
    drew: list[bool] = []
    default_rng = np.random.default_rng

    def watched(*arguments: Any, **options: Any) -> np.random.Generator:
        drew.append(True)
        return default_rng(*arguments, **options)

    def states() -> bytes:
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = states()
    np.random.default_rng = watched
    try:
        yield drew
    finally:
        np.random.default_rng = default_rng
    if states() != before:
        drew.append(True)


def _counters(tree: ast.AST) -> frozenset[str]:
    targets = (node.target for node in ast.walk(tree) if isinstance(node, ast.For))
    return frozenset(name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name))


def _versions(tree: ast.AST) -> dict[str, str]:
    imported = [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    imported += [name.name for node in ast.walk(tree) if isinstance(node, ast.Import) for name in node.names]
    roots = sorted({name.partition(".")[0] for name in imported} - sys.stdlib_module_names)
    versions = {root: getattr(sys.modules.get(root), "__version__", None) for root in roots}
    return {root: version for root, version in versions.items() if isinstance(version, str)}


def harvest(script: Path, namespace: dict[str, Any], files: list[str]) -> Outcome:
    """Run the script in ``namespace``. ``files`` are those that it has read by its end."""
    tree = ast.parse(script.read_bytes(), script)
    with _watching_draws() as drew:
        try:
            exec(compile(tree, script, "exec", dont_inherit=True), namespace)
        except SystemExit as ending:
            if ending.code not in (None, 0):
                raise
    variables = {
        name: value
        for name, value in namespace.items()
        if not (name.startswith("_") or callable(value) or isinstance(value, ModuleType))
    }
    generators = any(
        isinstance(v, np.random.Generator | np.random.RandomState | random.Random) for v in variables.values()
    )
    return Outcome(
        {name: unfold(value) for name, value in variables.items()},
        _counters(tree),
        bool(drew) or generators,
        tuple(files),
        {"Python": platform.python_version(), "Python packages": _versions(tree)},
    )


def _main(script: Path, result: Path) -> None:
    files: list[str] = []
    # What Python and its packages read for themselves is not the script's data.
    own = (sys.prefix, sys.base_prefix, "/proc", "/sys", "/dev", "/etc", "/usr")

    def note_file(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path) and arguments[1] == "r":
            path = os.path.realpath(arguments[0])
            if not path.startswith(own) and not path.endswith((".py", ".pyc", ".pyi", ".nbi", ".nbc")):
                files.append(path)

    main = ModuleType("__main__")
    main.__file__ = str(script)
    sys.modules["__main__"], sys.argv = main, [script.name]
    sys.path.insert(0, str(script.parent))
    sys.addaudithook(note_file)
    try:
        outcome = harvest(script, vars(main), files)
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != str(script):
            frames = frames.tb_next
        traceback.print_exception(error.with_traceback(frames))
        sys.exit(1)
    result.write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
