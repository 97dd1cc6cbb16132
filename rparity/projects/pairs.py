"""The ``[tool.rparity.audit]`` table of a project's ``pyproject.toml``."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from rparity.errors import RparityError

_EXAMPLE = '[[tool.rparity.audit.pairs]]\nr = "R/analysis.R"\nport = "python/analysis.py"'
_NUMBER = (int, float)
# What the table may set for every pair, and a pair for itself.
_SHARED: dict[str, Any] = {
    **dict.fromkeys(("folder", "r_folder", "port_folder", "rscript", "profile"), str),
    **dict.fromkeys(("arguments", "port_arguments"), list),
    **dict.fromkeys(("digits", "timeout"), _NUMBER),
}
_OF_THE_TABLE = _SHARED | {"pairs": list, "recordings": str}
_OF_A_PAIR = _SHARED | {"r": str, "port": str, "name": str, "exclude": list, "compare": dict}
_KINDS = {str: "text", list: "a list", dict: "a table", _NUMBER: "a number above 0"}


class ProjectError(RparityError):
    """The project's pairs are missing or malformed. The message names the entry."""


@dataclass(frozen=True)
class Pair:
    """An R script or document and its port. Paths are as the user wrote them, from the project's ``root``.

    ``compare`` holds the project's tables of settings and then the pair's own. A pair is ``matched`` if a
    pattern found its R script.
    """

    name: str
    root: Path
    r: str
    port: str
    recordings: Path
    r_folder: str | None = None
    port_folder: str | None = None
    arguments: tuple[str, ...] = ()
    port_arguments: tuple[str, ...] = ()
    rscript: str | None = None
    profile: str | None = None
    digits: float | None = None
    timeout: float = 300
    compare: tuple[Mapping[str, Any], ...] = field(default=(), repr=False)
    matched: bool = False


def find_project(start: Path) -> Path:
    """The file itself, or the nearest ``pyproject.toml`` in the folder or above it."""
    if start.is_file():
        return start.resolve()
    if not start.is_dir():
        raise ProjectError(f"There is no project {start}.")
    for folder in (start.resolve(), *start.resolve().parents):
        if (file := folder / "pyproject.toml").is_file():
            return file
    raise ProjectError(
        f"There is no pyproject.toml in {start.resolve()} or above. List pairs there:\n{_EXAMPLE}"
    )


def read_pairs(file: Path) -> list[Pair]:
    """Every pair, in the file's order. An entry for one script replaces what a pattern makes of it."""
    try:
        tables = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool", {}).get("rparity", {})
        table = _checked("tool.rparity.audit", tables.get("audit", {}), _OF_THE_TABLE)
        if not table.get("pairs"):
            raise ValueError(f"it lists no pairs. Add one like this:\n{_EXAMPLE}")
        pairs = [
            pair
            for number, entry in enumerate(table["pairs"], 1)
            for pair in _pairs(f"pair {number}", entry, table, tables.get("compare", {}), file.parent)
        ]
        stated = {Path(pair.r) for pair in pairs if not pair.matched}
        pairs = [pair for pair in pairs if not (pair.matched and Path(pair.r) in stated)]
        # Names become the files of recordings, which may lie on a disk that ignores case.
        if twice := [
            name for name, count in Counter(pair.name.lower() for pair in pairs).items() if count > 1
        ]:
            raise ValueError(f'two pairs are called {twice[0]!r}. Give each its own name = "...".')
    except (ValueError, AttributeError) as error:
        raise ProjectError(f"{file}: {error}") from error
    return pairs


def chosen(pairs: Sequence[Pair], names: Sequence[str]) -> list[Pair]:
    """The pairs with these names or scripts, where ``*`` is a wildcard. No names choose them all."""

    def is_called(pair: Pair, name: str) -> bool:
        return any(own == name or fnmatchcase(own, name) for own in (pair.name, pair.r, pair.port))

    for name in names:
        if not any(is_called(pair, name) for pair in pairs):
            nearest = get_close_matches(name, [pair.name for pair in pairs], 5, 0)
            raise ProjectError(f"There is no pair {name!r}. The nearest are: {', '.join(nearest)}.")
    return [pair for pair in pairs if not names or any(is_called(pair, name) for name in names)]


def _checked(place: str, entry: Any, known: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise ValueError(f"{place} must be a table, got {entry!r}. Write pairs like this:\n{_EXAMPLE}")
    for key, value in entry.items():
        if key not in known:
            raise ValueError(f"{place} has the unknown key {key!r} (known: {', '.join(sorted(known))}).")
        is_wrong = not isinstance(value, known[key]) or isinstance(value, bool)
        if is_wrong or (known[key] is _NUMBER and not value > 0):
            raise ValueError(f"{place} needs {_KINDS[known[key]]} for {key}, got {value!r}.")
        if isinstance(value, list) and key != "pairs" and not all(isinstance(word, str) for word in value):
            raise ValueError(f"{place} needs quotes around each of its {key}, got {value!r}.")
    return entry


def _pairs(place: str, entry: Any, table: Mapping[str, Any], compare: Any, root: Path) -> Iterator[Pair]:
    own = _checked(place, entry, _OF_A_PAIR)
    for key in ("r", "port"):
        if not own.get(key):
            raise ValueError(f'{place} needs {key} = "...", the path of a script.')
    if own["r"].endswith(".py"):
        raise ValueError(f"{place} has a Python script for r: {own['r']}.")

    def setting(*keys: str, default: Any = None) -> Any:
        return next((source[key] for source in (own, table) for key in keys if key in source), default)

    for star, r, port in _scripts(place, own, root):
        yield Pair(
            (own.get("name") or r).replace("*", star),
            root,
            r,
            port,
            root / table.get("recordings", "recordings/audit"),
            setting("r_folder", "folder"),
            setting("port_folder", "folder"),
            tuple(setting("arguments", default=())),
            tuple(setting("port_arguments", "arguments", default=())),
            setting("rscript"),
            setting("profile"),
            setting("digits"),
            setting("timeout", default=Pair.timeout),
            (compare, own.get("compare", {})),
            "*" in own["r"],
        )


def _scripts(place: str, entry: Mapping[str, Any], root: Path) -> Iterator[tuple[str, str, str]]:
    """What the star stands for, and the two scripts."""
    r, port = Path(entry["r"]).as_posix(), entry["port"]
    if "*" not in r + port:
        yield "*", r, port
        return
    if r.count("*") != 1 or "*" not in port or Path(r).is_absolute():
        raise ValueError(
            f'{place} needs one * in each of two relative paths, as in "R/*.R" and "python/*.py".'
        )
    pattern = re.compile("(.*)".join(map(re.escape, r.split("*"))))
    found = sorted(path.relative_to(root).as_posix() for path in root.glob(r) if path.is_file())
    found = [name for name in found if not any(fnmatchcase(name, skip) for skip in entry.get("exclude", ()))]
    if not found:
        raise ValueError(f"{place} matches no file with {r}.")
    for name in found:
        if match := pattern.fullmatch(name):
            yield match[1], name, port.replace("*", match[1])
