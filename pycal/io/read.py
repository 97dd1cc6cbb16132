"""``read_table``: one call for the files that people keep their data in."""

import os
import unicodedata
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from pycal.checks import public
from pycal.errors import DataError
from pycal.io.binary import read_parquet, read_rds, read_workbook
from pycal.io.cell_types import typed_frame
from pycal.io.delimited import find_separator, split_text
from pycal.io.sheet import Sheet

_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "a workbook"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    ".rds": "RDS",
}
_NOT_READ = {
    **dict.fromkeys((".gz", ".zip", ".bz2", ".xz"), "Unpack it first."),
    **dict.fromkeys((".rdata", ".rda"), "Save the data frame alone, with saveRDS()."),
    **dict.fromkeys((".sav", ".dta", ".sas7bdat"), "Export the table as CSV."),
}
_OPTIONS = {"text": {"sep", "decimal", "encoding", "text"}, "a workbook": {"decimal", "sheet", "text"}}


@public
def read_table(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    text: Collection[str] = (),
    needed: Collection[str] | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, R's ``write.table`` output, a workbook, Parquet or an RDS data frame.

    Doubles are read exactly, and only ``NA`` and empty cells are missing. The separator, decimal mark, title
    rows and row names are found from the file. What could be read in two ways raises ``DataError`` with its
    column and row; ``sep``, ``decimal`` and ``text`` (columns to keep as written) settle it. If ``needed``
    lists the columns that matter, an ambiguous one outside them stays text. Text files are UTF-8 unless
    ``encoding`` says otherwise.
    """
    file = Path(path).expanduser()
    kind = _FORMATS.get(file.suffix.lower(), "text")
    if remedy := _NOT_READ.get(file.suffix.lower()):
        raise DataError(f"{file.name}: {file.suffix} files are not read. {remedy}")
    text = [text] if isinstance(text, str) else list(text)
    given = {"sep": sep, "decimal": decimal, "encoding": encoding, "sheet": sheet, "text": text or None}
    for option, value in given.items():
        if value is not None and option not in _OPTIONS.get(kind, ()):
            raise DataError(f"{file.name} is read as {kind}, to which {option}= does not apply.")
    if decimal not in (None, ".", ",") or (sep is not None and (len(sep) != 1 or sep in '"\r\n')):
        raise DataError(f"decimal must be '.' or ',', and sep one character; got {decimal!r} and {sep!r}.")
    try:
        if kind == "text":
            content = _decode(file.read_bytes(), encoding or "utf-8")
            sep = sep or find_separator(content, allow_spaces=file.suffix.lower() not in (".csv", ".tsv"))
            table: Sheet | pd.DataFrame = split_text(content, sep)
        else:
            table = _read_binary(file, kind, sheet)
        if isinstance(table, pd.DataFrame):
            return table
        if unknown := [name for name in text if name not in table.columns]:
            raise DataError(f"There is no column {unknown[0]!r} to read as text.")
        # Semicolons come from countries where 1.234 may well be a whole number.
        return typed_frame(
            table, decimal=decimal, assumed=None if sep == ";" else ".", text=text, needed=needed
        )
    except OSError as error:
        raise DataError(f"Cannot read {file}: {error.strerror}.") from error
    except DataError as error:
        raise DataError(f"{file.name}: {error}") from error.__cause__


def _decode(content: bytes, encoding: str) -> str:
    try:
        return unicodedata.normalize("NFC", content.decode(encoding).removeprefix("\ufeff"))
    except LookupError:
        raise DataError(f"There is no encoding {encoding!r}.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"Line {line} is not {encoding} text. Save the file as CSV UTF-8, or pass its encoding, "
            "such as encoding='cp1252' or 'utf-16'."
        ) from None


def _read_binary(file: Path, kind: str, sheet: str | None) -> Sheet | pd.DataFrame:
    with file.open("rb") as stream:
        try:
            if kind == "a workbook":
                return read_workbook(stream, sheet)
            return read_rds(stream) if kind == "RDS" else read_parquet(stream)
        except DataError:
            raise
        # These libraries raise all sorts of exceptions for a damaged file.
        except Exception as error:
            raise DataError(f"It cannot be read as {kind} ({error}). Save it again.") from error
