"""The files, folders and packages that an answer came from, and whether they have changed since."""

import functools
import glob
import hashlib
import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rparity.files import sha256_of

# Drawings hold the time at which they were made, and code that names one is writing it.
_FIGURES = {".pdf", ".png", ".svg", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".eps", ".ps"}
_CLASSES = {
    "alpha": "A-Za-z",
    "digit": "0-9",
    "alnum": "A-Za-z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
    "blank": r" \t",
    "xdigit": "0-9A-Fa-f",
    "punct": r"!-/:-@\[-`{-~",
}
_EVERYTHING = {"entries": "all", "pattern": "", "hidden": False, "recursive": True, "any_case": False}


def sources_of(watched: Mapping[str, Any], folder: Path) -> tuple[dict[str, str], dict[str, Any]]:
    """A recording's ``files`` and ``sources``, from what R noted while the code ran in ``folder``."""
    files, rewritten, written = {}, {}, []
    for file in watched.get("files", ()):
        path = Path(file["path"])
        if file["role"] in ("written", "appended"):
            written.append(path)
        elif path.is_file() and _md5_of(path) == file["md5"]:
            files[_shown(file)] = sha256_of(path)
        elif file["role"] == "read" or path.suffix.lower() not in _FIGURES:
            rewritten[_shown(file)] = file["md5"]
    # Code that makes sure of its output folder gives the same answer whether or not the folder was there.
    present = {
        _shown(note): note["kind"]
        for note in watched.get("presence", ())
        if not any(Path(note["path"]) in path.parents for path in written)
        and not (note["kind"] == "absent" and Path(note["path"]).is_dir())
    }
    listings = [_listing(note) for note in watched.get("listings", ())]
    for note in watched.get("folders", ()):
        if not Path.cwd().is_relative_to(Path(note["path"]).resolve()):
            names = _listed(note | _EVERYTHING)
            listings.append(_listing(note | _EVERYTHING | {"names": names}))
            inside = (Path(_shown(note), name) for name in names)
            files |= {path.as_posix(): sha256_of(path) for path in inside if path.is_file()}
    packages = dict(sorted(dict(watched.get("packages") or {}).items()))
    sources = {
        "folder": _folder(folder),
        "rewritten": dict(sorted(rewritten.items())),
        "present": {name: kind for name, kind in sorted(present.items()) if name not in files | rewritten},
        "listings": sorted(listings, key=str),
        "packages": {name: package["version"] for name, package in packages.items()},
        "built": {name: package["built"] for name, package in packages.items() if package["built"]},
        "libraries": sorted({_shown({"path": p["library"]}) for p in packages.values() if p["library"]}),
    }
    return dict(sorted(files.items())), {name: value for name, value in sources.items() if value}


def changes_on_disk(document: Mapping[str, Any], folder: Path) -> Iterator[str]:
    """Each change to the files and folders that a recording's code looked at."""
    sources = document.get("sources", {})
    if "sources" in document and sources.get("folder", "") != _folder(folder):
        yield f"it was recorded in the folder {sources.get('folder', '.')}"
    for checksums, checksum_of in ((document["files"], sha256_of), (sources.get("rewritten", {}), _md5_of)):
        for name, checksum in checksums.items():
            if not Path(name).is_file():
                yield f"the file {name} is gone"
            elif checksum_of(Path(name)) != checksum:
                yield f"the file {name} has changed"
    for name, kind in sources.get("present", {}).items():
        if kind != ("folder" if Path(name).is_dir() else "file" if Path(name).exists() else "absent"):
            yield f"{name} {'now exists' if kind == 'absent' else 'is gone'}"
    for listing in sources.get("listings", ()):
        before, now = set(listing["names"]), set(_listed(listing))
        for name in sorted(before ^ now):
            yield f"{listing['path']} {'has gained' if name in now else 'has lost'} {name}"


def changes_to_packages(
    document: Mapping[str, Any], libraries: Sequence[Path], *, builds: bool
) -> Iterator[str]:
    """Each version that differs in the libraries. A package that none of them holds cannot be judged.

    ``builds`` also counts a package from no repository that was installed again under the same version.
    """
    sources, environment = document.get("sources", {}), document["environment"]
    folders = [*sources.get("libraries", ()), *map(str, libraries)]
    versions = {"base": environment["R"], **environment["packages"], **sources.get("packages", {})}
    for name, version in versions.items():
        if (fields := _description(name, folders)) is None:
            continue
        if fields.get("Version") != version:
            yield f"{'R' if name == 'base' else name} was {version}, and is now {fields.get('Version')}"
        elif builds and sources.get("built", {}).get(name, fields.get("Built")) != fields.get("Built"):
            yield f"{name} {version} has been installed again"


def _description(package: str, libraries: Sequence[str]) -> dict[str, str] | None:
    for library in libraries:
        file = f"{library}/{package}/DESCRIPTION"
        try:
            status = os.stat(file)  # noqa: PTH116 (this runs for each package of each replayed answer)
        except OSError:
            continue
        return _fields(file, status.st_ino, status.st_ctime_ns)
    return None


@functools.lru_cache(maxsize=2048)
def _fields(file: str, *identity: int) -> dict[str, str]:
    text = re.sub(r"\n[ \t]+", " ", Path(file).read_text(encoding="utf-8", errors="replace"))
    return dict(re.findall(r"^(Version|Built):\s*(.*?)\s*$", text, re.MULTILINE))


def _md5_of(path: Path) -> str:
    """The one checksum that every version of R can take. An empty file has none."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
        return digest.hexdigest() if file.tell() else ""


def _folder(folder: Path) -> str:
    return "" if (shown := os.path.relpath(folder.resolve())) == "." else shown


def _shown(note: Mapping[str, Any]) -> str:
    """A path that holds in another checkout, unless the code gave a full one that leads elsewhere."""
    path = Path(note["path"])
    return os.path.relpath(path) if note.get("relative") or path.is_relative_to(Path.cwd()) else str(path)


def _listing(note: Mapping[str, Any]) -> dict[str, Any]:
    names = list(note["names"])
    if note["entries"] == "glob":
        names = [_shown({**note, "path": name}) for name in names]
    return {
        "path": _shown(note),
        **{key: note[key] for key in _EVERYTHING if key in note},
        "names": sorted(names),
    }


def _listed(question: Mapping[str, Any]) -> list[str]:
    """What ``list.files``, ``list.dirs`` or ``Sys.glob`` would give now."""
    if question["entries"] == "glob":
        return sorted(map(os.path.normpath, glob.glob(question["path"])))  # noqa: PTH207 (it may be a full path)
    pattern = _pattern(question["pattern"], question["any_case"])
    names = []
    for parent, folders, files in os.walk(question["path"], followlinks=True):
        if not question["hidden"]:
            folders[:], files = ([name for name in part if name[0] != "."] for part in (folders, files))
        entries = {"all": folders + files, "files": files, "folders": folders}[question["entries"]]
        names += [
            os.path.relpath(Path(parent, name), question["path"]) for name in entries if pattern.search(name)
        ]
        if not question["recursive"]:
            break
    return sorted(names)


def _pattern(pattern: str, any_case: bool) -> re.Pattern[str]:
    """R's regular expression as Python's. One that Python cannot read matches every name."""
    # R passes over a star with nothing before it, as in the common "*.csv".
    pattern = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], r"\s\S"), pattern.lstrip("*"))
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(re.sub(r"\\[<>]", r"\\b", pattern), re.IGNORECASE if any_case else 0)
    except re.error:
        return re.compile("")
