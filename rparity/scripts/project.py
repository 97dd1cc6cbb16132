"""Where a script runs: its project, its working folder, and what its private copy holds."""

import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rparity.errors import RparityError
from rparity.sandbox.mirror import is_environment
from rparity.sandbox.run import Job, in_copy

_MARKERS = ("pyproject.toml", "renv.lock", "DESCRIPTION", ".here", ".git", "_quarto.yml", "*.Rproj")
_START_UP = (".Rprofile", ".Renviron")
_CODE = (".r", ".py", ".rmd", ".qmd", ".yml", ".yaml", ".toml")
_QUOTED = re.compile(r"""(?=(["'])([^"'\\\n\0]{1,250})\1)""")
_IMPORTED = re.compile(r"^\s*(?:from|import)\s+([\w.]+)", re.MULTILINE)
_MOVES = re.compile(r"\b(?:setwd|chdir)\(")
_LEVELS_ABOVE = 3
_MOST_CODE_FILES = 200


@dataclass(frozen=True)
class Setup:
    """One side's script, the folder that it runs in and its arguments. Paths are absolute.

    ``root`` is the folder from which reports name files. ``outside`` are the paths beyond the copy that the
    code spells out.
    """

    script: Path
    root: Path
    folder: Path
    arguments: tuple[str, ...]
    copied: tuple[Path, ...]
    beside: tuple[Path, ...]
    outside: tuple[Path, ...]
    timeout: float

    def name_of(self, path: Path | str) -> str:
        return os.path.relpath(path, self.root)

    def path_of(self, name: str) -> Path:
        return Path(os.path.normpath(self.root / name))

    def job(self, command: Sequence[str], environment: Mapping[str, str], **more: object) -> Job:
        arguments = [self._redirected(argument) for argument in self.arguments]
        command = [*command, os.path.relpath(self.script, self.folder), *arguments]
        return Job(command, self.folder, environment, self.timeout, self.copied, self.beside, **more)  # type: ignore[arg-type]

    def _redirected(self, argument: str) -> str:
        option, value = _option_and_value(argument)
        inside = Path(value).is_absolute() and any(map(Path(value).is_relative_to, self.copied))
        return option + in_copy(Path(value)) if inside else argument


def set_up(
    scripts: Sequence[Path],
    *,
    root: Path | None = None,
    folder: Path | None = None,
    arguments: Sequence[str] = (),
    timeout: float = 300,
) -> list[Setup]:
    """A setup for each script. Without a ``folder``, each runs where the paths in its code lead to files."""
    for path in scripts:
        if not path.is_file():
            raise RparityError(f"There is no script {path}.")
    for given in filter(None, (root, folder)):
        if not given.is_dir():
            raise RparityError(f"There is no folder {given}.")
    # A linked script belongs to the folder that holds the link.
    scripts = [path.absolute().parent.resolve() / path.name for path in scripts]
    root, folder = (given and given.resolve() for given in (root, folder))
    projects = [root if root and path.is_relative_to(root) else _project_of(path) for path in scripts]
    common = root or Path(os.path.commonpath(projects))
    return [
        _set_up(script, project, common, folder, arguments, timeout)
        for script, project in zip(scripts, projects, strict=True)
    ]


def _is_crowded(folder: Path) -> bool:
    """Whether a folder holds all sorts of things, so that it is nobody's project."""
    return folder in (Path.home(), *Path.home().parents, Path(tempfile.gettempdir()).resolve())


def _project_of(script: Path) -> Path:
    for folder in script.parents:
        if _is_crowded(folder):
            break
        if any(next(folder.glob(marker), None) for marker in _MARKERS):
            return folder
    return script.parent


def _set_up(
    script: Path, project: Path, root: Path, folder: Path | None, arguments: Sequence[str], timeout: float
) -> Setup:
    reach = max(_LEVELS_ABOVE, len(script.parent.relative_to(project).parts))
    above = [parent for parent in script.parents[: reach + 1] if parent != parent.parent] or [script.parent]
    choices = [script.parent, project, root, *(parent for parent in above if parent == Path.cwd())]
    code = _code_of(script, [*filter(None, [folder]), *choices])
    values = [_option_and_value(argument)[1] for argument in arguments]
    texts = {*(text for _, text in _QUOTED.findall(code)), *values}
    folder = folder or (script.parent if _MOVES.search(code) else _working_folder(script, choices, texts))
    arguments = [_from_here(argument, folder) for argument in arguments]

    beside = list(dict.fromkeys([*above, folder, *(parent for parent in folder.parents[:1] if parent.name)]))
    # A text that begins with a slash may be the tail of a path.
    near = [
        text for text in texts if not (os.path.isabs(text) and os.path.isdir(Path(*Path(text).parts[:2])))
    ]
    words = {part for text in near for part in Path(text).parts} - {"..", "/"} | set(_START_UP)
    words |= {f"{module.partition('.')[0]}{end}" for module in _IMPORTED.findall(code) for end in ("", ".py")}
    named = [parent / word for parent in beside for word in words if os.path.lexists(parent / word)]
    named = [path for path in named if not is_environment(path)]
    # An argument may name a file or folder anywhere, to read or to write.
    given = [Path(value) for _, value in map(_option_and_value, arguments) if os.path.isabs(value)]
    given = [path for path in given if path.parent.is_dir() and path.parts[1:2] not in (("dev",), ("proc",))]
    wanted = [project, script, *(path for path in (*named, *given) if not script.is_relative_to(path))]
    copied = _outermost(path for path in wanted if not _is_crowded(path))
    spelled = (Path(text).expanduser() for text in texts if text.startswith(("/", "~/")) and len(text) > 2)
    outside = [
        path
        for path in spelled
        if not any(map(path.is_relative_to, copied)) and os.path.isdir(path.parent) and not _is_crowded(path)
    ]
    return Setup(script, root, folder, tuple(arguments), copied, tuple(beside), tuple(outside), timeout)


def _outermost(paths: Iterable[Path]) -> tuple[Path, ...]:
    distinct = set(paths)
    return tuple(sorted(path for path in distinct if distinct.isdisjoint(path.parents)))


def _option_and_value(argument: str) -> tuple[str, str]:
    option = re.match(r"(?:-[\w-]+=)?", argument)
    return (option[0], argument[option.end() :]) if option else ("", argument)


def _from_here(argument: str, folder: Path) -> str:
    """An argument that names a file as seen from where the user stands still does so from ``folder``."""
    option, value = _option_and_value(argument)
    if value and os.path.isfile(value) and not os.path.exists(folder / value):
        return option + str(Path(value).resolve())
    return argument


def _code_of(script: Path, folders: Sequence[Path]) -> str:
    """The text of the script, and of the files of code and settings that it names."""
    files, texts = [script], []
    for file in files:
        texts.append(text := file.read_text("utf-8", "replace").replace('\\"', '"'))
        names = [name for _, name in _QUOTED.findall(text) if name.lower().endswith(_CODE)]
        names += [f"{module.replace('.', '/')}.py" for module in _IMPORTED.findall(text)]
        for path in (folder / name for name in names for folder in (file.parent, *folders)):
            if path not in files and len(files) < _MOST_CODE_FILES and os.path.isfile(path):
                files.append(Path(os.path.normpath(path)))
    return "\n".join(texts)


def _working_folder(script: Path, choices: Sequence[Path], texts: set[str]) -> Path:
    relative = [text for text in texts if not os.path.isabs(text) and text.strip("./ ")]

    def fit(folder: Path) -> tuple[int, int, bool]:
        return (
            sum(os.path.isfile(folder / text) and folder / text != script for text in relative),
            sum(os.path.isdir(folder / text) for text in relative),
            script.suffix != ".py" and any((folder / name).is_file() for name in _START_UP),
        )

    # knitr and Jupyter run a document in its own folder.
    if script.suffix.lower() in (".rmd", ".qmd", ".ipynb") and fit(script.parent)[0]:
        return script.parent
    return max((folder for folder in choices if folder == script.parent or not _is_crowded(folder)), key=fit)
