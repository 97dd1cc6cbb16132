"""``read_table``'s options on a command line. It loads nothing heavy, so that ``--help`` is quick."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pycal.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

READING: dict[str, dict[str, Any]] = {
    "sep": {"metavar": "CHAR", "help": "The data's separator, where it cannot be told from the file."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The data's decimal mark, likewise."},
    "encoding": {"metavar": "NAME", "help": "The data's encoding, such as cp1252.  [default: UTF-8]"},
    "sheet": {"metavar": "NAME", "help": "The sheet to read from a workbook."},
    "na": {"metavar": "TEXT", "multiple": True, "help": "This marks a missing value too. May be repeated."},
    "text": {"metavar": "COL", "multiple": True, "help": "Keep this column as text. May be repeated."},
}


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a click command the options named in ``READING``."""
    for name, settings in reversed(READING.items()):
        command = click.option(f"--{name}", **settings)(command)
    return command


def read_with_options(
    file: Path, needed: Collection[str] | None, choices: Mapping[str, Any]
) -> "pd.DataFrame":
    """``read_table`` under a command's ``choices``, with the rows numbered from 1 for later messages."""
    from pycal.io.read import read_table

    try:
        data = read_table(file, needed=needed, **{name: choices[name] for name in READING})
    except DataError as error:
        # The reader suggests its keywords, as in text=['site'], which here are options.
        suggestion = rf"\b({'|'.join(READING)})=\[?('[^']*')\]?"
        raise DataError(re.sub(suggestion, r"--\1 \2", str(error))) from None
    return data.set_axis(range(1, len(data) + 1))
