"""The ``[tool.rparity.compare]`` table of a project's ``pyproject.toml``."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from rparity.compare.tolerance import Tolerance
from rparity.errors import RparityError

_TOLERANCE_KEYS = {"digits", "atol", "floor"}
# The tables, with the keys that an entry may have beside its reason.
_TABLES = {
    "pairs": {"port"},
    "tolerances": _TOLERANCE_KEYS,
    "deviations": _TOLERANCE_KEYS,
    "ignore": set(),
    "shared": set(),
}


class SettingsError(RparityError):
    """The settings in ``pyproject.toml`` are malformed. The message names the entry."""


@dataclass(frozen=True)
class Rule:
    """One entry of a table. ``port`` is the port's name for what R calls ``pattern``."""

    table: str
    pattern: str
    reason: str
    tolerance: Tolerance | None = None
    port: str = ""

    def covers(self, name: str) -> bool:
        """A variable's entry also covers its parts."""
        return name == self.pattern or any(fnmatchcase(name, self.pattern + end) for end in ("", ".*"))


@dataclass(frozen=True)
class Settings:
    """The rules, and which of them have been of use. ``tolerance`` holds where no rule gives one."""

    rules: tuple[Rule, ...] = ()
    file: Path | None = None
    used: set[Rule] = field(default_factory=set)
    tolerance: Tolerance = field(default_factory=Tolerance)

    def rule(self, table: str, name: str) -> Rule | None:
        """The table's most specific entry for a quantity."""
        matching = [rule for rule in self.rules if rule.table == table and rule.covers(name)]
        self.used.update(matching)
        return max(matching, key=lambda rule: len(rule.pattern), default=None)

    def renaming(self, in_r: Iterable[Any], in_port: Iterable[Any]) -> dict[str, str]:
        """R's name for each of the port's variables or labels that an entry pairs."""
        pairs = [rule for rule in self.rules if rule.table == "pairs"]
        in_r, in_port = (set(names) if pairs else set() for names in (in_r, in_port))
        matching = [rule for rule in pairs if rule.pattern in in_r and rule.port in in_port]
        self.used.update(matching)
        return {rule.port: rule.pattern for rule in matching}

    def notes(self) -> list[str]:
        paired = [rule for rule in self.rules if rule.table == "pairs" and rule in self.used]
        unused = [f"{rule.table}.{rule.pattern}" for rule in self.rules if rule not in self.used]
        notes = [f"Paired R's {rule.pattern} with the port's {rule.port}: {rule.reason}" for rule in paired]
        return notes + [f"Settings in {self.file} that match nothing: {', '.join(unused)}"] * bool(unused)


def as_setting(table: str, name: str, **more: str) -> str:
    """An entry as the user would write it."""
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
    key = f"'{name}'" if '"' in name and "'" not in name and name.isprintable() else key
    fields = (
        f"{field} = {json.dumps(text, ensure_ascii=False)}"
        for field, text in {**more, "reason": "..."}.items()
    )
    return f"{table}.{key} = {{ {', '.join(fields)} }}"


def find_settings(script: Path, digits: float | None = None, command: str = "compare") -> Settings:
    """The settings of the nearest ``pyproject.toml`` above the script, or else in the working folder."""
    tolerance = Tolerance() if digits is None else Tolerance(digits, given=True)
    candidates = (folder / "pyproject.toml" for folder in (*script.resolve().parents, Path.cwd()))
    file = next(filter(Path.is_file, candidates), None)
    if file is None:
        return Settings(tolerance=tolerance)
    try:
        with file.open("rb") as stream:
            tables = tomllib.load(stream).get("tool", {}).get("rparity", {}).get(command, {})
        return Settings(rules_of(tables, command), file, tolerance=tolerance)
    except (TypeError, ValueError) as error:
        raise SettingsError(f"{file}: {error}") from error


def rules_of(tables: Any, command: str = "compare") -> tuple[Rule, ...]:
    """The entries of a ``compare`` table. Raises ValueError or TypeError for a malformed one."""
    _check_keys(f"tool.rparity.{command}", tables, set(_TABLES))
    return tuple(rule for name, table in tables.items() for rule in _rules(command, name, table))


def _check_keys(place: str, entry: Any, known: set[str]) -> None:
    if not isinstance(entry, Mapping):
        raise ValueError(f"{place} must be a table with the keys {', '.join(sorted(known))}, got {entry!r}.")
    if unknown := sorted(entry.keys() - known):
        raise ValueError(
            f"{place} has the unknown key {unknown[0]!r} (known: {', '.join(sorted(known))}). "
            "A name with a dot in it needs quotes."
        )


def _rules(command: str, table: str, entries: Any) -> Iterable[Rule]:
    if not isinstance(entries, Mapping):
        raise ValueError(f"tool.rparity.{command}.{table} must be a table of names, got {entries!r}.")
    for pattern, entry in entries.items():
        place = f"tool.rparity.{command}.{table}.{pattern}"
        _check_keys(place, entry, _TABLES[table] | {"reason"})
        for key in ("reason", "port") if table == "pairs" else ("reason",):
            if not (isinstance(entry.get(key), str) and entry[key].strip()):
                raise ValueError(f'{place} needs {key} = "...".')
        limits = {key: entry[key] for key in _TOLERANCE_KEYS & entry.keys()}
        if not all(isinstance(limit, int | float) for limit in limits.values()) or (
            table == "tolerances" and not limits
        ):
            raise ValueError(f"{place} needs a number for digits, atol or floor.")
        tolerance = Tolerance(**limits, given="digits" in limits) if limits else None
        yield Rule(table, pattern, entry["reason"], tolerance, entry.get("port", ""))
