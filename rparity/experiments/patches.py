"""Edits to a port as its files' new contents, and as a diff for ``git apply``."""

import difflib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rparity.errors import RparityError
from rparity.experiments.calls import Edit, Source

_LINES = re.compile(r"[^\n]*\n|[^\n]+")
_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"')


def _changed_lines(source: Source, edits: Sequence[Edit]) -> Iterator[tuple[int, int, list[str]]]:
    """Each run of lines that changes, last first, with its new lines."""
    old, new = source.text.split("\n"), source.edited(edits).split("\n")
    for kind, first, end, start, stop in reversed(
        difflib.SequenceMatcher(None, old, new, False).get_opcodes()
    ):
        if kind != "equal":
            yield first, end, new[start:stop]


def _in_text(content: str, source: Source, edits: Sequence[Edit]) -> str:
    """Lines keep their endings, a byte-order mark, and the indentation of a document's chunk."""
    lines, old = _LINES.findall(content), source.text.split("\n")
    for first, end, new in _changed_lines(source, edits):
        margin = lines[first].rstrip("\r\n").removesuffix(old[first]) if end > first else ""
        ending = "\r\n" if "\r\n" in content else "\n"
        last = lines[end - 1][len(lines[end - 1].rstrip("\r\n")) :]
        lines[first:end] = [margin + ending.join(new) + last] * bool(new)
    return "".join(lines)


def _in_notebook(content: str, source: Source, edits: Sequence[Edit]) -> str:
    """Only the JSON texts that hold the changed lines are written anew."""
    number = int(source.name.rpartition(" ")[2])
    earlier = ["".join(cell.get("source", "")) for cell in json.loads(content)["cells"][: number - 1]]
    values = (
        (key.end(), *json.JSONDecoder().raw_decode(content, key.end()))
        for key in re.finditer(r'(?<!\\)"source"\s*:\s*(?=["\[])', content)
    )
    same = [found for found in values if "".join(map(str, found[1])) == source.text]
    start, value, end = same[earlier.count(source.text)]
    new, escaped = source.edited(edits), content.isascii()
    if isinstance(value, str):
        return content[:start] + json.dumps(new, ensure_ascii=escaped) + content[end:]
    texts = list(_TEXT.finditer(content, start, end))
    written = {json.loads(text[0]): text[0] for text in texts}
    gap = content[texts[0].end() : texts[1].start()] if texts[1:] else ", "
    lines = (written.get(line) or json.dumps(line, ensure_ascii=escaped) for line in _LINES.findall(new))
    return content[: texts[0].start()] + gap.join(lines) + content[texts[-1].end() :]


def clear(patch: Path) -> None:
    """An earlier patch must not stand for this run's. Any other file is the user's, and is left alone."""
    if not patch.absolute().parent.is_dir():
        raise RparityError(f"There is no folder {patch.parent} for the patch.")
    if patch.is_file():
        if (old := patch.read_bytes()) and not old.startswith((b"diff ", b"--- ")):
            raise RparityError(f"{patch} exists and is no patch. Give --patch another name.")
        patch.unlink()


def _read(path: Path) -> str:
    return path.read_bytes().decode("utf-8", "surrogateescape")


def patched(edits: Sequence[Edit]) -> dict[Path, bytes]:
    """The new contents of each file that the edits touch."""
    contents: dict[Path, str] = {}
    for source in sorted({edit.source for edit in edits}, key=lambda source: -(source.cell or 0)):
        apply = _in_notebook if source.path.suffix.lower() == ".ipynb" else _in_text
        contents[source.path] = apply(contents.get(source.path) or _read(source.path), source, edits)
    return {path: text.encode("utf-8", "surrogateescape") for path, text in contents.items()}


def as_diff(contents: Mapping[Path, bytes], root: Path) -> bytes:
    """Paths are from the top of the git repository, or else from here, or else from ``root``."""
    lines = []
    for path, content in sorted(contents.items()):
        repository = next((folder for folder in path.parents if (folder / ".git").exists()), None)
        here = Path.cwd().resolve()
        name = os.path.relpath(path, repository or (here if path.is_relative_to(here) else root))
        old, new = (
            _LINES.findall(text) for text in (_read(path), content.decode("utf-8", "surrogateescape"))
        )
        # With this line, git takes the paths from the top of the repository wherever it is run.
        lines.append(f"diff --git a/{name} b/{name}\n")
        tab = "\t" * (" " in name)
        for line in difflib.unified_diff(old, new, f"a/{name}{tab}", f"b/{name}{tab}"):
            lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines).encode("utf-8", "surrogateescape")
