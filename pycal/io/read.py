"""``read_table``: one call for the files that people keep their data in."""

import bz2
import gzip
import io
import lzma
import os
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from pycal.checks import hint, public
from pycal.errors import DataError
from pycal.io.binary import read_labelled, read_parquet, read_workbook
from pycal.io.cell_types import typed_frame, without_markers
from pycal.io.delimited import find_separator, split_text
from pycal.io.sheet import Sheet

_LABELLED = {
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
    ".dta": ("Stata", "read_dta"),
    **dict.fromkeys((".sav", ".zsav"), ("SPSS", "read_sav")),
}
_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "a workbook"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **{suffix: kind for suffix, (kind, _) in _LABELLED.items()},
    ".rds": "RDS",
}
_PACKINGS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
}
_NOT_READ = {
    ".zip": "Unpack it first.",
    **dict.fromkeys((".rdata", ".rda"), "Save the data frame alone, with saveRDS()."),
}
_OPTIONS = {
    "text": {"sep", "decimal", "encoding", "text"},
    "a workbook": {"decimal", "sheet", "text"},
    **{kind: {"encoding"} for kind, _ in _LABELLED.values()},
}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MOST_UNPACKED_BYTES = 2**31


@public
def read_table(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    na: str | float | Collection[str | float] = (),
    text: Collection[str] = (),
    needed: Collection[str] | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, R's ``write.table`` output, a workbook, Parquet, RDS, SAS, SPSS or Stata.

    Doubles are read exactly, and only ``NA``, empty cells and the markers in ``na`` are missing. The
    separator, decimal mark, title rows and row names are found from the file. What could be read in two ways
    raises ``DataError`` with its column and row; ``sep``, ``decimal`` and ``text`` (columns to keep as
    written) settle it. If ``needed`` lists the columns that matter, an ambiguous one outside them stays text.
    Text files are UTF-8 unless ``encoding`` says otherwise. Any file may be compressed, as in ``.csv.gz``.
    """
    file = Path(path).expanduser()
    packing = file.suffix.lower() if file.suffix.lower() in _PACKINGS else None
    suffix = Path(file.stem if packing else file.name).suffix.lower()
    kind = _FORMATS.get(suffix, "text")
    if remedy := _NOT_READ.get(suffix):
        raise DataError(f"{file.name}: {suffix} files are not read. {remedy}")
    markers = [
        str(marker).strip()
        for marker in (na if isinstance(na, Collection) and not isinstance(na, str) else [na])
    ]
    text = [text] if isinstance(text, str) else list(text)
    given = {"sep": sep, "decimal": decimal, "encoding": encoding, "sheet": sheet, "text": text or None}
    for option, value in given.items():
        if value is not None and option not in _OPTIONS.get(kind, ()):
            raise DataError(f"{file.name} is read as {kind}, to which {option}= does not apply.")
    if decimal not in (None, ".", ",") or (sep is not None and (len(sep) != 1 or sep in '"\r\n')):
        raise DataError(f"decimal must be '.' or ',', and sep one character; got {decimal!r} and {sep!r}.")
    try:
        content = _unpacked(file.read_bytes(), packing)
        if kind == "text":
            decoded = _decode(content, encoding or "utf-8")
            del content
            sep = sep or find_separator(decoded, allow_spaces=suffix not in (".csv", ".tsv"))
            table: Sheet | pd.DataFrame = split_text(decoded, sep)
        else:
            table = _read_binary(content, suffix, sheet, encoding)
        if isinstance(table, Sheet):
            if unknown := [name for name in text if name not in table.columns]:
                raise DataError(
                    f"There is no column {unknown[0]!r} to read as text. {hint(unknown[0], table.columns)}"
                )
            # Semicolons come from countries where 1.234 may well be a whole number.
            assumed = None if sep == ";" else "."
            table = typed_frame(table, decimal=decimal, assumed=assumed, text=text, na=markers, needed=needed)
        return without_markers(table, markers)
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


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (DataError, MemoryError):
        raise
    # The libraries raise all sorts of exceptions for a damaged file.
    except Exception as error:
        raise DataError(f"It cannot be read as {kind} ({error}). Save it again.") from error


def _unpacked(content: bytes, packing: str | None) -> bytes:
    if packing is None:
        return content
    with _reading(packing), _PACKINGS[packing](io.BytesIO(content)) as stream, io.BytesIO() as unpacked:
        while block := stream.read(2**24):
            if unpacked.tell() + unpacked.write(block) > _MOST_UNPACKED_BYTES:
                raise DataError(f"It unpacks to more than {_MOST_UNPACKED_BYTES >> 30} GB. Unpack it first.")
        return unpacked.getvalue()


def _read_binary(
    content: bytes, suffix: str, sheet: str | None, encoding: str | None
) -> Sheet | pd.DataFrame:
    with _reading(kind := _FORMATS[suffix]):
        if kind == "RDS":
            from pycal.io.rds import read_rds

            # rdata unpacks R's other compressions itself.
            return read_rds(_unpacked(content, ".zst" if content.startswith(_ZSTD_MAGIC) else None))
        if kind == "a workbook":
            return read_workbook(io.BytesIO(content), sheet)
        if kind == "Parquet":
            return read_parquet(io.BytesIO(content))
        return read_labelled(io.BytesIO(content), _LABELLED[suffix][1], encoding)
