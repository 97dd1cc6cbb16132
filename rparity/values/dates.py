"""R's Date and POSIXct, which count days and seconds in doubles, against numpy's and pandas' times."""

from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from rparity.values.node import NA_INTEGER, NA_REAL, Node, is_na, strings

_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def _doubles(times: np.ndarray, ticks: int) -> np.ndarray:
    whole, part = np.divmod(times.view("i8"), ticks)
    return np.where(np.isnat(times), NA_REAL, whole + part / ticks)


def days_node(times: np.ndarray) -> Node:
    return Node("double", _doubles(times.astype("M8[D]"), 1), {"class": strings("Date")})


def times_node(times: pd.DatetimeIndex) -> Node:
    attributes = {"class": strings("POSIXct", "POSIXt")}
    if times.tz is not None:
        # R knows zones by name alone, so a fixed offset becomes the same instant in UTC.
        attributes["tzone"] = strings(getattr(times.tz, "key", None) or getattr(times.tz, "zone", "UTC"))
        times = times.tz_convert(None)
    return Node("double", _doubles(times.to_numpy(), _TICKS[times.unit]), attributes)


def durations_node(spans: pd.TimedeltaIndex) -> Node:
    seconds = _doubles(spans.to_numpy(), _TICKS[spans.unit])
    return Node("double", seconds, {"class": strings("difftime"), "units": strings("secs")})


def _exact_times(node: Node, unit: str, ticks: int) -> np.ndarray | None:
    missing = node.values == NA_INTEGER if node.type == "integer" else is_na(node.values)
    counts = np.where(missing, 0.0, node.values)
    if not np.all(np.abs(counts) < 2**62 / ticks):
        return None
    whole = np.floor(counts)
    times = (whole.astype("i8") * ticks + np.rint((counts - whole) * ticks).astype("i8")).view(f"M8[{unit}]")
    if not np.array_equal(_doubles(times, ticks), counts):
        return None
    times[missing] = np.datetime64("NaT")
    return times


def to_times(node: Node) -> Any:
    """Dates or times for a Date or POSIXct node, or None where they would not be exact."""
    if "Date" in node.classes:
        return _exact_times(node, "D", 1)
    zone = node.attributes["tzone"].values[0] if "tzone" in node.attributes else ""
    for unit in ("us", "ns"):
        if (times := _exact_times(node, unit, _TICKS[unit])) is not None:
            index = pd.DatetimeIndex(times)
            return (index.tz_localize("UTC").tz_convert(_zone(zone)) if zone else index).array
    return None


def _zone(name: str) -> tzinfo:
    """UTC stands in for a name outside the time zone database: pandas reads "UTC+3" with the other sign."""
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC
