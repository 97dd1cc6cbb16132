"""R Markdown and Quarto documents, and Jupyter notebooks, as code that runs without knitr or Jupyter."""

import datetime
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from rparity.errors import ScriptError

DOCUMENTS = (".rmd", ".qmd", ".rmarkdown")
_OPENING = re.compile(r"([\t >]*)(`{3,})\s*\{(\w+)(?:[ ,]+(.*?))?\}\s*")
_INLINE = {"r": re.compile(r"`(?:r|\{r\})[ \t]+([^`]+)`"), "python": re.compile(r"`\{python\}[ \t]+([^`]+)`")}
_LABEL = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,=]*?)\s*(?:,|$)""")
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_NEVER = re.compile(r"\beval\s*=\s*F(?:ALSE)?\s*(?:,|$)")
_CHILD = re.compile(r"\bchild\s*=")


class _Code(str):
    """R code in YAML, which is marked !r or !expr."""


class _Loader(yaml.SafeLoader):
    pass


for _tag in ("!r", "!expr"):
    _Loader.add_constructor(_tag, lambda loader, node: _Code(node.value))


@dataclass(frozen=True)
class _Chunk:
    """``first`` is the index of its opening line. ``header`` holds knitr's options, as R arguments."""

    first: int
    engine: str
    label: str
    header: str
    options: dict[str, Any]
    lines: list[str]


def _yaml(text: str, path: Path, line: int) -> dict[str, Any]:
    try:
        found = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise ScriptError(path.name, f"has malformed YAML from line {line}: {error}") from None
    return found if isinstance(found, dict) else {}


def _parts(path: Path) -> tuple[dict[str, Any], list[str], list[_Chunk]]:
    """The front matter, the lines with all but the prose blanked, and the chunks."""
    text = path.read_text("utf-8-sig", "replace")
    front = _FRONT.match(text)
    lines = text.split("\n")
    position = text.count("\n", 0, front.end()) + 1 if front else 0
    prose, chunks = [""] * len(lines), []
    while position < len(lines):
        if not (opening := _OPENING.fullmatch(lines[position])):
            prose[position] = lines[position]
            position += 1
            continue
        indent, fence, engine, header = opening.groups("")
        closing = (i for i in range(position + 1, len(lines)) if lines[i].strip("\t >").rstrip() == fence)
        if (last := next(closing, None)) is None:
            raise ScriptError(path.name, f"has a chunk at line {position + 1} that never ends.")
        body = [line.removeprefix(indent) for line in lines[position + 1 : last]]
        piped = "\n".join(line[3:] for line in body if line.startswith("#| "))
        label = _LABEL.match(header)
        header = header[label.end() :] if label else header
        if re.match(r"[\w.]+\s*=", piped):
            header, piped = ", ".join(filter(None, (header, piped.replace("\n", " ")))), ""
        options = _yaml(piped, path, position + 2)
        name = options.get("label") or (label[1].strip("\"'") if label else "")
        chunks.append(_Chunk(position, engine.lower(), name, header.strip(" ,"), options, body))
        position = last + 1
    return _yaml(front[1], path, 1) if front else {}, prose, chunks


def _in_r(value: Any) -> str:
    if isinstance(value, _Code):
        return f"({value})"
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, int | float):
        return f"{value}L" if isinstance(value, int) and abs(value) < 2**31 else f'as.double("{value}")'
    if isinstance(value, dict):
        return f"list({', '.join(f'{_in_r(str(name))} = {_in_r(part)}' for name, part in value.items())})"
    if isinstance(value, list):
        kinds = {float if type(part) is int else type(part) for part in value}
        maker = "c" if len(kinds) == 1 and not kinds & {list, dict} else "list"
        return f"{maker}({', '.join(map(_in_r, value))})"
    return json.dumps(
        value.isoformat() if isinstance(value, datetime.date) else str(value), ensure_ascii=False
    )


def _options(front: dict[str, Any], chunk: _Chunk) -> dict[str, Any]:
    options = {**(front.get("execute") or {}), **chunk.options}
    if options.get("output") is False:
        options["results"] = "hide"
    return {name: options[name] for name in ("eval", "include", "results", "error") if name in options}


def as_r_script(path: Path) -> str:
    """The document's code, each line where it was. ``r/document.R`` defines ``.chunk`` and ``.inline``."""
    front, prose, chunks = _parts(path)
    code = [""] * len(prose)
    for number, sentence in enumerate(prose):
        if len(pieces := _INLINE["r"].split(sentence)) > 1:
            arguments = (f"{{{piece}}}" if i % 2 else _in_r(piece) for i, piece in enumerate(pieces))
            code[number] = f".inline({', '.join(arguments)})"
    if params := front.get("params"):
        values = {
            name: v["value"] if isinstance(v, dict) and "value" in v else v for name, v in params.items()
        }
        code[0] = f'assign("params", {_in_r(values)}, "Autoloads")'
    labelled = {chunk.label: chunk for chunk in reversed(chunks)}
    for chunk in chunks:
        options = _options(front, chunk)
        if _NEVER.search(chunk.header) or options.get("eval") is False:
            continue
        line = chunk.first + 1
        if _CHILD.search(chunk.header) or "child" in chunk.options:
            raise ScriptError(
                path.name, f"includes a child document at line {line}. Compare that one by itself."
            )
        if chunk.engine in ("python", "bash", "sh", "sql", "stan", "rcpp", "julia"):
            raise ScriptError(
                path.name, f"has a {chunk.engine} chunk at line {line}, and only R chunks are run."
            )
        if chunk.engine == "r":
            if reused := next(
                (
                    text
                    for text in chunk.lines
                    if text.strip(" <>") in labelled.keys() - {""} and "<<" in text
                ),
                None,
            ):
                raise ScriptError(
                    path.name, f"reuses the chunk {reused.strip()} after line {line}, which only knitr can."
                )
            given = ", ".join(
                [*filter(None, [chunk.header]), *(f"{k} = {_in_r(v)}" for k, v in options.items())]
            )
            code[chunk.first : line + len(chunk.lines) + 1] = [
                ".chunk({",
                *chunk.lines,
                f"}}{given and ', '}{given})",
            ]
    return "\n".join(code) + "\n"


@dataclass(frozen=True)
class Cell:
    """Python code. A notebook's cells have a ``number``; a document's lines keep their place in the file."""

    source: str
    number: int | None = None
    shows_last: bool = False
    may_fail: bool = False
    hidden: bool = False


def cells_of(path: Path) -> list[Cell]:
    """A port's code: the cells of a notebook, the chunks of a Quarto document, or a script whole."""
    if path.suffix.lower() in DOCUMENTS:
        return list(_python_chunks(path))
    if path.suffix.lower() != ".ipynb":
        return []
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return [
            Cell(
                "".join(cell["source"]),
                number,
                True,
                "raises-exception" in cell.get("metadata", {}).get("tags", ()),
            )
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "code"
        ] or [Cell("")]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        problem = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ScriptError(path.name, f"is not a Jupyter notebook of format 4: {problem}.") from None


def _python_chunks(path: Path) -> Iterator[Cell]:
    front, prose, chunks = _parts(path)
    starts = {chunk.first: chunk for chunk in chunks if chunk.engine == "python"}
    if not starts:
        raise ScriptError(path.name, "has no Python chunk. Give the R analysis first and the port second.")
    for number, line in enumerate(prose):
        if (chunk := starts.get(number)) and (options := _options(front, chunk)).get("eval") is not False:
            hidden = options.get("include") is False or options.get("results") == "hide"
            yield Cell(
                "\n" * (number + 1) + "\n".join(chunk.lines), None, True, options.get("error") is True, hidden
            )
        elif len(pieces := _INLINE["python"].split(line)) > 1:
            arguments = (f"({piece})" if i % 2 else repr(piece) for i, piece in enumerate(pieces))
            yield Cell("\n" * number + f"print({', '.join(arguments)}, sep='')")
