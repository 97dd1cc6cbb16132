"""Which reader a file gets, and the formats that a library reads whole."""

import bz2
import gzip
import lzma
import pickle
import warnings
from collections.abc import Callable, Collection
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.errors import RparityError
from rparity.objects import Opaque, unfold
from rparity.outputs.delimited import is_table, read_delimited
from rparity.outputs.documents import read_json, read_json_lines
from rparity.outputs.workbooks import read_workbook

Side = Literal["R", "port"]

_PACKINGS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_MOST_BYTES = 2**31
_FIRST_BYTES = 2**16


class OutputError(RparityError):
    """A file that a script wrote cannot be read as what its name says. The message names it."""


def _labelled(reader: str, **options: bool) -> Callable[[bytes], Any]:
    def read(content: bytes) -> pd.DataFrame:
        import pyreadstat

        return getattr(pyreadstat, reader)(BytesIO(content), **options)[0]

    return read


def _of_r(content: bytes) -> Any:
    import rdata

    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(days, unit="D").array,
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s", utc=True).array,
    }
    return unfold(rdata.conversion.convert(rdata.parser.parse_data(content, extension=None), classes))


def _pickled(content: bytes) -> Any:
    try:
        return unfold(pickle.loads(content))
    except (AttributeError, ImportError):
        return Opaque("the port's own, in a pickle")


def _arrays(content: bytes) -> Any:
    loaded = np.load(BytesIO(content))
    return unfold(loaded if isinstance(loaded, np.ndarray) else dict(loaded))


def _each(suffixes: str, kind: str, reader: Callable[[bytes], Any]) -> dict[str, tuple[str, Any]]:
    return dict.fromkeys(suffixes.split(), (kind, reader))


_FORMATS = {
    **_each(".csv .tsv .tab .psv", "delimited text", read_delimited),
    **_each(".xlsx .xlsm .xls .xlsb .ods", "a workbook", read_workbook),
    **_each(".parquet .pq", "Parquet", lambda content: unfold(pd.read_parquet(BytesIO(content)))),
    **_each(".feather .arrow", "Feather", lambda content: unfold(pd.read_feather(BytesIO(content)))),
    **_each(".json", "JSON", read_json),
    **_each(".jsonl .ndjson", "JSON lines", read_json_lines),
    **_each(".rds .rda .rdata", "R's data", _of_r),
    **_each(".xpt", "SAS transport", _labelled("read_xport")),
    **_each(".sas7bdat", "SAS data", _labelled("read_sas7bdat")),
    **_each(".dta", "Stata data", _labelled("read_dta", apply_value_formats=True)),
    **_each(".sav", "SPSS data", _labelled("read_sav", apply_value_formats=True)),
}
_OF_THE_PORT = {
    **_each(".pkl .pickle", "a pickle", _pickled),
    **_each(".npy .npz", "numpy's arrays", _arrays),
}
# These hold a table or a printout, and their first lines tell which.
_PLAIN = (".txt", ".dat")


def _content(path: Path, most: int) -> bytes:
    with _PACKINGS.get(path.suffix.lower(), open)(path, "rb") as stream:
        return stream.read(most)


def _format(path: Path, side: Side) -> tuple[str, Callable[[bytes], Any]] | None:
    suffix = Path(path.stem if path.suffix.lower() in _PACKINGS else path.name).suffix.lower()
    if suffix in _PLAIN:
        try:
            return _FORMATS[".csv"] if is_table(_content(path, _FIRST_BYTES)) else None
        except (OSError, EOFError, lzma.LZMAError):
            return _FORMATS[".csv"]
    return _FORMATS.get(suffix) or (_OF_THE_PORT.get(suffix) if side == "port" else None)


def readable(path: Path, side: Side) -> bool:
    """Whether the file is of a kind that holds values."""
    return _format(path, side) is not None


def read(path: Path, side: Side, like: Path | None = None, codes: Collection[str] = ()) -> Any:
    """A frame for a table, and a dictionary for several sheets or objects.

    Python does not quote the text "NA". So a bare NA is text if R's file, ``like``, has that text.
    ``codes`` are the texts in R's data, which stay text where they look like numbers.
    """
    if not (found := _format(path, side)):
        raise OutputError(f"{path} is of no format that rparity reads.")
    kind, reader = found
    writer = "R" if side == "R" else "the port"
    try:
        if len(content := _content(path, _MOST_BYTES + 1)) > _MOST_BYTES:
            raise ValueError(f"it holds more than {_MOST_BYTES >> 30} GB")
        if reader is read_delimited:
            has_na = bool(like and b"NA" in content and b'"NA"' in _content(like, _MOST_BYTES))
            reader = partial(read_delimited, na_is_text=has_na, codes=codes)
        with warnings.catch_warnings(action="ignore"):
            return reader(content)
    # The libraries raise all sorts of exceptions for a damaged file.
    except Exception as error:
        problem = str(error).splitlines()[0][:200] if str(error) else type(error).__name__
        raise OutputError(f"{path}, which {writer} wrote, cannot be read as {kind}: {problem}") from error
