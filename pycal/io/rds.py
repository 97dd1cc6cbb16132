"""A data frame that R's ``saveRDS`` wrote. rdata parses the file, and each column is read from its tree."""

import codecs
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert
from rdata.missing import is_na
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectInfo, RObjectType, parse_data

from pycal.errors import DataError
from pycal.io.cell_types import frame_of, row_index
from pycal.text import format_number

_NA_INTEGER64 = np.iinfo(np.int64).min


def read_rds(content: bytes) -> pd.DataFrame:
    """A data frame, tibble or data.table. Factors' own contrasts are in ``attrs["contrasts"]``."""
    lazy_vectors = {b"deferred_string": _as_character, b"wrap_list": DEFAULT_ALTREP_MAP[b"wrap_real"]}
    parsed = parse_data(
        content, extension=".rds", altrep_constructor_dict={**DEFAULT_ALTREP_MAP, **lazy_vectors}
    )
    # Under the C locale R names ASCII as its encoding, and passes UTF-8 through.
    native = codecs.lookup(parsed.extra.encoding or "ascii").name
    reader, table = _Reader("utf-8" if native == "ascii" else native), parsed.object
    if "data.frame" not in reader.attribute(table, "class"):
        raise DataError("It holds an R object that is not a data frame.")
    names = reader.attribute(table, "row.names")
    # R writes the row names 1 to n as NA and -n.
    is_automatic = len(names) == 2 and pd.isna(names[0])
    index = pd.RangeIndex(abs(int(names[1]))) if is_automatic else row_index(pd.Index(names))
    frame = frame_of(list(reader.columns(table, "", len(index))), index)
    if reader.contrasts:
        frame.attrs["contrasts"] = reader.contrasts
    return frame


def _as_character(state: RObject) -> tuple[RObjectInfo, Any]:
    """``as.character`` of numbers, which R saves as the numbers and the option ``scipen``."""
    numbers, penalty = state.value[0].value, int(state.value[1].value[0])

    def written(number: float) -> str:
        text = str(number) if isinstance(number, int) else format_number(number, 15, missing="NaN")
        if "e" not in text:
            return text
        fixed = np.format_float_positional(float(text), trim="-")
        return fixed if len(fixed) <= len(text) + penalty else text

    missing = np.ma.getmaskarray(numbers) if numbers.dtype.kind == "i" else np.asarray(is_na(numbers))
    strings = [
        None if gap else written(number) for number, gap in zip(numbers.tolist(), missing, strict=True)
    ]
    return RObjectInfo(RObjectType.STR, object=False, attributes=False, tag=False, gp=0, reference=0), strings


def _resolved(node: RObject) -> RObject:
    return node.referenced_object or node


def _attributes(node: RObject) -> dict[str, RObject]:
    found, pair = {}, node.attributes
    while pair is not None and pair.tag is not None:
        found[_resolved(pair.tag).value.value.decode()], pair = pair.value
    return found


class _Reader:
    """Turns R's vectors into the types that a text file would give, and notes the factors' contrasts."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self.contrasts: dict[str, dict[str, Any]] = {}

    def attribute(self, node: RObject, name: str) -> Any:
        """An attribute's values; none if it is not there."""
        found = _attributes(node).get(name)
        return [] if found is None else self.values(found)

    def values(self, node: RObject) -> Any:
        """A vector's values, whatever its class."""
        kind, values = node.info.type, node.value
        if kind is RObjectType.STR:
            return [self._text(string) if isinstance(string, RObject) else string for string in values]
        if kind not in (RObjectType.LGL, RObjectType.INT):
            return [] if kind is RObjectType.NILVALUE else values
        known, missing = np.ma.getdata(values), np.ma.getmaskarray(values)
        if kind is RObjectType.LGL:
            return pd.arrays.BooleanArray(known, missing) if missing.any() else known
        return _whole_numbers(known, missing)

    def columns(self, table: RObject, prefix: str, rows: int) -> Iterator[tuple[str, Any]]:
        """The named columns. A matrix or a nested frame gives several, named as ``write.csv`` names them."""
        for own, node in zip(self.attribute(table, "names"), table.value, strict=True):
            name, classes = f"{prefix}{own}", self.attribute(node, "class")
            if "data.frame" in classes:
                yield from self.columns(node, f"{name}.", rows)
                continue
            values = self._column(node, name, classes)
            if len(values) == rows:
                yield name, values
                continue
            if len(shape := self.attribute(node, "dim")) != 2:
                raise DataError(
                    f"Column {name!r} does not hold one value for each row. Convert or drop it in R."
                )
            for number, label in enumerate(self._column_names(node) or range(1, shape[1] + 1)):
                yield f"{name}.{label}", values[number * rows : (number + 1) * rows]

    def _text(self, string: RObject) -> str | None:
        if string.value is None:
            return None
        # R reads what is marked as Latin-1 as its Windows superset.
        flags = string.info.gp
        encoding = (
            "utf-8" if flags & CharFlags.UTF8 else "cp1252" if flags & CharFlags.LATIN1 else self.encoding
        )
        return string.value.decode(encoding)

    def _column_names(self, matrix: RObject) -> list[str]:
        names = self.attribute(matrix, "dimnames")
        return self.values(names[1]) if names else []

    def _column(self, node: RObject, name: str, classes: list[str]) -> Any:
        values = self.values(node)
        if "factor" in classes:
            return self._factor(node, name, values, "ordered" in classes)
        if "integer64" in classes:
            whole = np.asarray(values, np.float64).view(np.int64)
            return _whole_numbers(whole, whole == _NA_INTEGER64)
        if node.info.type is RObjectType.VEC:
            return pd.Series([convert(item) for item in values], dtype=object).to_numpy()
        if node.info.type is RObjectType.STR:
            return np.array([np.nan if text is None else text for text in values], dtype=object)
        if "haven_labelled_spss" in classes:
            low, high = (
                self.attribute(node, "na_range") if "na_range" in _attributes(node) else (np.inf, -np.inf)
            )
            declared = np.isin(values, self.attribute(node, "na_values")) | (
                (low <= values) & (values <= high)
            )
            return np.where(declared, np.nan, values)
        return values

    def _factor(self, node: RObject, name: str, codes: np.ndarray, ordered: bool) -> pd.Categorical:
        # The level that addNA() adds is NA in the names of coefficients too.
        levels = ["NA" if level is None else level for level in self.attribute(node, "levels")]
        if len(set(levels)) < len(levels):
            raise DataError(f"The factor {name!r} has two levels with one name. Rename one in R.")
        if (given := _attributes(node).get("contrasts")) is not None:
            coding = self.values(given)
            self.contrasts[name] = {"levels": levels} | (
                {"scheme": coding[0]}
                if given.info.type is RObjectType.STR
                else {
                    "matrix": np.reshape(coding, (-1, len(levels))).T.tolist(),
                    "names": self._column_names(given),
                }
            )
        return pd.Categorical.from_codes(np.nan_to_num(codes).astype(np.intp) - 1, levels, ordered)


def _whole_numbers(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    return np.where(missing, np.nan, values) if missing.any() else values.astype(np.int64)
