"""Any run of values as one of a few kinds, and two such runs brought to the same kind."""

import numbers
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.compare.labels import as_label
from rparity.values.carriers import origin_of
from rparity.values.node import Node

Kind = Literal["numbers", "text", "times", "durations", "objects"]

_SECONDS = {"secs": 1.0, "mins": 60.0, "hours": 3600.0, "days": 86400.0, "weeks": 604800.0}
_TRUTH = {"TRUE": "1", "True": "1", "true": "1", "FALSE": "0", "False": "0", "false": "0"}
# A leading zero or a sign of plus makes a code, and no number.
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]\d+)?|-?Inf")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?")
_NUMERIC = ("integer", "floating", "mixed-integer-float", "boolean", "decimal", "complex")


@dataclass(frozen=True)
class Vector:
    """Values of one kind. Times are microseconds in UTC, and durations are seconds.

    Text is ``spelled`` if it is the only form that its values could take, as in a factor, a row name or
    a CSV file, so that it may stand for numbers. ``unit`` is the seconds in the unit that R shows a
    duration in, and ``zone`` is that of times which have one. ``labels`` are those that haven gives to codes.
    """

    kind: Kind
    values: Any
    spelled: bool = False
    unit: float = 0.0
    zone: Any = None
    labels: Mapping[float, str] | None = None

    @classmethod
    def of(cls, values: Any, attributes: Mapping[str, Node] | None = None) -> "Vector":
        """``values`` has one dimension. ``attributes`` are R's, where the values do not carry them."""
        if attributes is None:
            # A column that was taken from a frame carries the frame's origin.
            origin = origin_of(values)
            origin = origin.columns.get(getattr(values, "name", None), origin) if origin else None
            attributes = origin.attributes if origin else {}
        if isinstance(values, pd.Series | pd.Index):
            values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
        return _with_class(_typed(values), attributes) if attributes else _typed(values)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, positions: np.ndarray | slice | None) -> "Vector":
        return self if positions is None else replace(self, values=self.values[positions])

    @property
    def missing(self) -> np.ndarray:
        return np.asarray(pd.isna(self.values))

    @property
    def is_whole(self) -> bool:
        if self.kind != "numbers" or self.values.dtype.kind != "f":
            return self.kind == "numbers" and self.values.dtype.kind == "i"
        with np.errstate(invalid="ignore"):
            parts = (self.values[:100], self.values)
            return not any(np.any(np.abs(part - np.rint(part)) > 1e-9) for part in parts)

    def item(self, position: int) -> Any:
        """One element as it reads in a message, or None if it is missing."""
        value = self.values[position]
        if pd.isna(value) is True or (self.kind == "times" and np.isnat(value)):
            return None
        if self.kind == "times":
            return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
        value = value.item() if isinstance(value, np.generic) else value
        return None if isinstance(value, float) and np.isnan(value) else value


def _typed(values: Any) -> Vector:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = Vector.of(dtype.categories)
        if levels.kind in ("text", "objects"):
            codes, labels = pd.factorize(np.array(list(map(as_label, dtype.categories)), dtype=object))
            relabelled = np.append(codes, -1)[values.codes]
            return Vector(
                "text", pd.Categorical.from_codes(relabelled, pd.Index(labels, object), dtype.ordered), True
            )
        return _typed(np.asarray(values))
    if isinstance(dtype, pd.IntervalDtype | pd.PeriodDtype):
        return Vector("text", pd.Categorical(values).rename_categories(str), spelled=True)
    if dtype.kind == "M":
        return _times(values)
    if dtype.kind == "m":
        return Vector("durations", np.asarray(pd.TimedeltaIndex(values) / pd.Timedelta(seconds=1)))
    if dtype.kind in "biufc":
        return _numbers(values)
    if dtype.kind in "UT" or isinstance(dtype, pd.StringDtype):
        return Vector("text", values.astype(object) if isinstance(values, np.ndarray) else values)
    return _inferred(np.asarray(values, dtype=object))


def _numbers(values: Any) -> Vector:
    kind = values.dtype.kind
    if not isinstance(values, np.ndarray):
        missing = np.asarray(values.isna())
        if kind in "iu" and missing.any() and np.abs(values[~missing].to_numpy(float)).max(initial=0) > 2**53:
            return Vector("objects", values.to_numpy(object, na_value=None))
        values = values.to_numpy(float, na_value=np.nan) if missing.any() else np.asarray(values)
        kind = values.dtype.kind
    if kind == "u" and values.max(initial=0) >= 2**63:
        return Vector("objects", values.astype(object))
    return Vector("numbers", np.asarray(values, {"f": float, "c": complex}.get(kind, np.int64)))


def _times(values: Any) -> Vector:
    if isinstance(values, np.ndarray):
        return Vector("times", np.asarray(values, "M8[us]"))
    times = pd.DatetimeIndex(values)
    return Vector("times", np.asarray(times.tz_convert(None) if times.tz else times, "M8[us]"), zone=times.tz)


def _inferred(values: np.ndarray) -> Vector:
    inferred = pd.api.types.infer_dtype(values, skipna=True)
    if inferred == "string":
        return Vector("text", values)
    missing = pd.isna(values)
    present, values = values[~missing], values.copy()
    values[missing] = None
    inferred = pd.api.types.infer_dtype(present)
    if inferred in ("date", "datetime", "datetime64"):
        zones = {getattr(value, "tzinfo", None) for value in present}
        if zones == {None}:
            # Before version 3, pandas cannot hold 9999-12-31, which stands for "no end" in many tables.
            return _times(values.astype("M8[us]"))
        times = _times(pd.to_datetime(values, utc=True))
        return replace(times, zone=zones.pop() if len(zones) == 1 else times.zone)
    if inferred in ("timedelta", "timedelta64"):
        return _typed(pd.to_timedelta(values).to_numpy())
    if inferred in ("interval", "period"):
        return _typed(pd.array(values))
    if inferred == "string":
        return Vector("text", values)
    if inferred == "time":
        seconds = (
            time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6 for time in present
        )
        durations = np.full(len(values), np.nan)
        durations[~missing] = list(seconds)
        return Vector("durations", durations)
    if inferred in _NUMERIC or all(isinstance(x, numbers.Number | Decimal | np.bool_) for x in present):
        largest = max((abs(int(x)) for x in present if isinstance(x, numbers.Integral)), default=0)
        if inferred == "integer" and not missing.any() and largest < 2**63:
            return Vector("numbers", values.astype(np.int64))
        if largest <= 2**53:
            kind = complex if any(isinstance(x, complex) for x in present) else float
            return Vector("numbers", np.where(missing, np.nan, values).astype(kind))
    return Vector("objects", values)


@np.errstate(invalid="ignore")
def _with_class(vector: Vector, attributes: Mapping[str, Node]) -> Vector:
    """R's classes of numbers, which the values do not show by themselves."""
    classes = attributes["class"].values if "class" in attributes else []
    if "difftime" in classes:
        unit = _SECONDS[attributes["units"].values[0]]
        return Vector("durations", vector.values * (unit if vector.kind == "numbers" else 1), unit=unit)
    if vector.kind != "numbers":
        return vector
    if "Date" in classes or "POSIXct" in classes:
        ticks = np.rint(vector.values * (86400e6 if "Date" in classes else 1e6))
        known = np.abs(ticks) < 2**62
        times = np.where(known, ticks, 0).astype(np.int64).view("M8[us]")
        return Vector("times", np.where(known, times, np.datetime64("NaT")))
    if "factor" in classes:
        levels = np.array([None, *attributes["levels"].values], dtype=object)
        return Vector("text", levels[np.nan_to_num(vector.values).astype(int)], spelled=True)
    if (codes := attributes.get("labels")) and "names" in codes.attributes:
        return replace(vector, labels=dict(zip(codes.values, codes.attributes["names"].values, strict=True)))
    if "integer64" in classes and vector.values.dtype == float:
        integers = vector.values.view(np.int64)
        return _numbers(pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min))
    return vector


def alike(port: Vector, r: Vector) -> tuple[Vector, Vector] | None:
    """Both as one kind, or None if they are unlike things, such as text and numbers."""
    if port.kind == r.kind == "times" and (port.zone is None) != (r.zone is None):
        # A time without a zone is a reading of the other side's clock.
        return _on_the_clock(port), _on_the_clock(r)
    if port.kind == r.kind:
        return port, r
    if (ours := _converted(port, r)) is not None:
        return alike(ours, r)
    if (theirs := _converted(r, port)) is not None:
        return alike(port, theirs)
    return None


def _on_the_clock(times: Vector) -> Vector:
    if times.zone is None:
        return times
    return _times(pd.DatetimeIndex(times.values, tz="UTC").tz_convert(times.zone).tz_localize(None))


def _converted(vector: Vector, other: Vector) -> Vector | None:
    if vector.kind == "durations" and other.kind == "numbers" and vector.unit:
        return Vector("numbers", vector.values / vector.unit)
    if vector.labels and other.kind == "text":
        labelled = pd.Series(vector.values).map(vector.labels).to_numpy(object)
        return as_text(Vector("objects", np.where(pd.isna(labelled), vector.values, labelled)))
    if vector.kind != "text" or other.kind == "objects":
        return None
    codes, levels = pd.factorize(vector.values)
    texts = [str(level) for level in levels]
    if other.kind == "times":
        # A month stands for its first day, as it does in floor_date.
        texts = [f"{text}-01" if vector.spelled and len(text) == 7 else text for text in texts]
        if not all(map(_ISO_TIME.fullmatch, texts)):
            return None
        times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if times.hasnans:
            return None
        zoned = any(re.search(r"(Z|:\d\d[.\d]*[-+][\d:]+)$", text) for text in texts[:1])
        values = np.append(_times(times).values, np.datetime64("NaT"))
        return Vector("times", values[codes], zone=times.tz if zoned else None)
    texts = [_TRUTH.get(text, text) for text in texts]
    if (
        other.kind == "numbers"
        and vector.spelled
        and all(map(_NUMBER.fullmatch, texts))
        and not _are_codes(texts)
    ):
        parsed = [int(text) if text.lstrip("-").isdecimal() else float(text) for text in texts]
        converted = _inferred(np.array([*parsed, None] if -1 in codes else parsed, dtype=object))
        return converted.take(codes) if converted.kind == "numbers" else None
    return None


def _are_codes(texts: list[str]) -> bool:
    """No format for numbers gives 1.10 beside 1.2, so the zero is part of a name."""
    places = {text: len(text.partition(".")[2]) for text in texts if "e" not in text}
    padded = max((count for text, count in places.items() if count > 1 and text.endswith("0")), default=0)
    sizes = {len(text.replace(".", "").lstrip("-0")) for text in texts}
    return min(places.values(), default=0) < padded and len(sizes) > 1


def as_text(vector: Vector) -> Vector:
    """The values as R would write them in a name."""
    if vector.kind == "text":
        return vector
    items = map(vector.item, range(len(vector)))
    labels = [None if item is None else as_label(item) for item in items]
    return Vector("text", np.array(labels, dtype=object), spelled=True)
