"""What changed since an earlier audit, in code, data, versions and numbers. Both are read as their JSON."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rparity.audit.findings import Change
from rparity.errors import RparityError

Document = Mapping[str, Any]


def read_audit(path: Path) -> Document:
    try:
        document = json.loads(path.read_bytes())
        # Comparing it with itself touches every part that a comparison needs.
        changes_since(document, document)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RparityError(f"{path} is not what --json writes ({type(error).__name__}: {error}).") from error
    return document


def changes_since(old: Document, new: Document) -> tuple[Change, ...]:
    before, after = ({case["suite"]: case for case in document["cases"]} for document in (old, new))
    changes = [Change("pairs", name, "is new") for name in after if name not in before]
    changes += [Change("pairs", name, "is no longer audited") for name in before if name not in after]
    both = [name for name in after if name in before]
    changes += [
        Change("pairs", name, f"went from {before[name]['verdict']} to {after[name]['verdict']}")
        for name in both
        if before[name]["verdict"] != after[name]["verdict"]
    ]
    ran = {name for name in both if before[name]["checksums"] and after[name]["checksums"]}
    changes += [
        Change("pairs", name, "did not run both times, so more may have changed")
        for name in both
        if name not in ran
    ]
    cases = [[side[name] for name in both if name in ran] for side in (before, after)]
    return (*changes, *_files(*cases), *_versions(*cases), *_numbers(old, new, ran))


def _files(old: list[Document], new: list[Document]) -> list[Change]:
    before, after = ({k: v for case in cases for k, v in case["checksums"].items()} for cases in (old, new))
    code = {name for case in (*old, *new) for name in case.get("sources", ())}
    changes = [
        Change(
            "code" if name in code else "data",
            name,
            "is newly read" if name not in before else "changed" if name in after else "is no longer read",
        )
        for name in sorted(before | after)
        if before.get(name) != after.get(name)
    ]
    return sorted(changes, key=lambda change: change.kind)


def _versions(old: list[Document], new: list[Document]) -> Iterator[Change]:
    before, after = (versions_of([case["environment"] for case in cases]) for cases in (old, new))
    for name in after | before:
        if before.get(name) != after.get(name):
            text = f"went from {before.get(name, 'unused')} to {after.get(name, 'unused')}"
            yield Change("versions", name, text)


def versions_of(environments: list[Mapping[str, Any]]) -> dict[str, str]:
    """Each program, package and setting, with every version of it that was seen."""
    found: dict[str, dict[str, None]] = {}
    for environment in environments:
        for key, value in environment.items():
            for name, entry in (value if isinstance(value, Mapping) else {key: value}).items():
                found.setdefault(name, {})[entry if isinstance(entry, str) else ", ".join(entry)] = None
    return {name: "; ".join(sorted(values)) for name, values in found.items()}


def _numbers(old: Document, new: Document, pairs: set[str]) -> Iterator[Change]:
    before, after = (
        {(row["suite"], row["name"]): row for row in document["quantities"] if row["suite"] in pairs}
        for document in (old, new)
    )
    for key in after | before:
        earlier, later = before.get(key), after.get(key)
        if (later or earlier or {}).get("context"):
            continue
        if earlier is None or later is None:
            yield Change("numbers", ": ".join(key), "is a new result" if later else "is no longer a result")
        elif moved := list(_moves(earlier, later)):
            yield Change("numbers", ": ".join(key), "; ".join(moved))


def _moves(old: Document, new: Document) -> Iterator[str]:
    if old["verdict"] != new["verdict"]:
        yield f"went from {old['verdict']} to {new['verdict']}"
    if old["tolerance"] and new["tolerance"] and old["tolerance"] != new["tolerance"]:
        yield f"its tolerance went from {old['tolerance']} to {new['tolerance']}"
    for side, whose in (("r", "R's"), ("port", "the port's")):
        before, after = old.get(side), new.get(side)
        if before and after and before["checksum"] != after["checksum"]:
            first = next(
                ((a, b) for a, b in zip(before["first"], after["first"], strict=False) if a != b), None
            )
            yield f"{whose} {first[0]} became {first[1]}" if first else f"{whose} values or labels changed"
