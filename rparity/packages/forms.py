"""R's arguments as a Python author expects them."""

import collections.abc
import datetime
import enum
import inspect
import numbers
import types
import typing
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.values import Node, to_python
from rparity.values.carriers import CODE_CLASS
from rparity.values.dates import to_times
from rparity.values.node import NA_INTEGER

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}
_SCALARS = (str, numbers.Number, np.generic, datetime.date, datetime.timedelta, enum.Enum)
_HOLDERS: tuple[tuple[Any, str], ...] = (
    (np.ndarray, "array"),
    ((pd.Series, pd.DataFrame), "pandas"),
    ((pd.Index, pd.Categorical), "usual"),
    (collections.abc.Mapping, "dict"),
    (tuple, "tuple"),
    (collections.abc.Iterable, "list"),
)
# The attributes that a value shows in Python.
_SHOWN = {"names", "dim", "dimnames", "levels", "class", "row.names", "tzone", "units"}


@dataclass(frozen=True)
class Form:
    """How one parameter gets R's vectors.

    A vector of one is a ``scalar`` or not. A longer one comes in the "usual" holder for its kind, or as an
    "array", "list", "tuple", "dict" or "pandas" object. ``whole`` doubles are ints in "scalars", "everywhere"
    or "nowhere"; in the last case R's integers are floats too. ``settled`` names the fields that an
    annotation fixed, and ``kinds`` are its classes.
    """

    scalar: bool = True
    holder: str = "usual"
    whole: str = "scalars"
    none: bool = False
    settled: frozenset[str] = frozenset()
    kinds: tuple[type, ...] = ()

    def others(self) -> Iterator["Form"]:
        """The forms that an author might expect instead, where no annotation says."""
        choices: dict[str, Sequence[Any]] = {
            "scalar": (True, False),
            "whole": ("scalars", "everywhere", "nowhere"),
            "holder": ("array", "list", "pandas", "dict"),
        }
        for name, values in choices.items():
            if name not in self.settled:
                yield from (replace(self, **{name: v}) for v in values if v != getattr(self, name))
        if self.scalar and not self.settled:
            yield from (replace(self, scalar=False, holder=holder) for holder in ("list", "pandas"))

    def __str__(self) -> str:
        holder = {"usual": "", "pandas": "a pandas object", "array": "an array"}.get(
            self.holder, f"a {self.holder}"
        )
        whole = {"everywhere": "ints for whole numbers", "nowhere": "floats for whole numbers"}.get(
            self.whole
        )
        return ", ".join(
            filter(None, (holder, whole, f"a {'scalar' if self.scalar else 'vector'} for one value"))
        )


def form_for(annotation: Any, seen: Sequence[Node]) -> Form:
    """What the annotation says and, where it is silent, what all the values that R's callers gave suggest."""
    vectors = [node for node in seen if node.type not in ("list", "NULL")]
    scalar = all(len(node.values) == 1 for node in vectors)
    fractions = scalar and any(
        node.type == "double" and node.values[0] % 1 > 0 for node in vectors if _is_finite(node)
    )
    form = Form(scalar, whole="nowhere" if fractions else "scalars")
    members = list(_members(annotation))
    kinds = tuple(kind for member in members if isinstance(kind := typing.get_origin(member) or member, type))
    if not kinds or object in kinds or Any in members:
        return form
    scalars = [kind for kind in kinds if issubclass(kind, _SCALARS)]
    holders = [
        name for base, name in _HOLDERS for kind in kinds if issubclass(kind, base) and kind not in scalars
    ]
    changes: dict[str, Any] = {}
    if bool(scalars) != bool(holders):
        changes["scalar"] = bool(scalars)
    # numpy's ArrayLike lists bytes and buffers among its members, and means an array.
    if holders and "_SupportsArray" not in repr(annotation):
        changes["holder"] = holders[0]
    inner = [
        part for member in members for argument in typing.get_args(member) for part in _members(argument)
    ]
    inner += [part for member in inner for part in typing.get_args(member)]
    numeric = [kind for kind in (*kinds, *inner) if isinstance(kind, type) and kind is not bool]
    ints, floats = (
        any(issubclass(kind, base) for kind in numeric) for base in ((int, np.integer), (float, np.floating))
    )
    if ints != floats:
        changes["whole"] = "everywhere" if ints else "nowhere"
    none = types.NoneType in inner
    return replace(form, **changes, none=none, settled=frozenset(changes), kinds=kinds)


def _is_finite(node: Node) -> bool:
    return node.type == "double" and bool(np.isfinite(node.values).all())


def _members(annotation: Any) -> Iterator[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        yield from (member for argument in arguments for member in _members(argument))
    elif origin is typing.Literal:
        yield from map(type, arguments)
    elif origin is typing.Annotated:
        yield from _members(arguments[0])
    elif (alias := getattr(annotation, "__value__", None)) is not None:
        yield from _members(alias)
    elif annotation is not inspect.Parameter.empty:
        yield annotation


class Record(dict[str, Any]):
    """An R list with a class, for a port that has no class of its own for it.

    Its fields are attributes too.
    """

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __missing__(self, name: str) -> Any:
        for key, value in self.items():
            if isinstance(name, str) and key.replace(".", "_") == name:
                return value
        raise KeyError(name)


def lost_attributes(node: Node) -> list[str]:
    return [] if node.type == "list" else sorted(node.attributes.keys() - _SHOWN)


def convert(node: Node, form: Form, instance: Callable[[Node, Form], Any]) -> Any:
    """``instance`` gives the port's own object for one of R's that has a class, or None."""
    if node.type == "NULL":
        return None
    if node.classes == [CODE_CLASS]:
        return node.values[0]
    if node.classes and (own := instance(node, form)) is not None:
        return own
    if node.type == "list":
        return _list(node, form, instance)
    if node.type == "raw":
        return node.values.tobytes()
    if "dim" in node.attributes and len(node.attributes["dim"].values) > 1:
        return _matrix(node, form)
    values = _elements(node, form)
    if len(values) == 1 and form.scalar:
        return _scalar(values[0], node, form)
    names = node.attributes.get("names") or next(
        iter(node.attributes.get("dimnames", Node("NULL")).values), None
    )
    labels = names.values if names and names.values else None
    if form.holder == "pandas" or (form.holder == "usual" and labels):
        return pd.Series(values, index=labels)
    if form.holder == "usual" or (form.holder == "dict" and not labels):
        return values
    if form.holder == "array":
        return np.asarray(values, "M8[D]" if "Date" in node.classes else None)
    elements = [_element(value, node, form) for value in values]
    if form.holder == "dict":
        return dict(zip(labels or (), elements, strict=True))
    return tuple(elements) if form.holder == "tuple" else elements


def _elements(node: Node, form: Form) -> Any:
    values = node.values
    if node.type == "character":
        return np.array(values, dtype=object)
    if node.type == "complex":
        return values.copy()
    if node.type == "double":
        # R's NA is a signalling NaN, on which numpy warns.
        values = np.where(np.isnan(values), np.nan, values)
    elif (missing := values == NA_INTEGER).any() or (form.whole == "nowhere" and node.type == "integer"):
        values = np.where(missing, np.nan, values)
    else:
        values = values.astype(bool if node.type == "logical" else np.int64)
    if classes := node.classes:
        if "factor" in classes and isinstance(
            factor := to_python(_with_only(node, "levels")), pd.Categorical
        ):
            return factor
        if "Date" in classes or "POSIXct" in classes:
            times = to_times(node)
            unit = "D" if "Date" in classes else "s"
            return (
                pd.to_datetime(values, unit=unit, errors="coerce")
                if times is None
                else pd.DatetimeIndex(times)
            )
        if "difftime" in classes:
            return pd.to_timedelta(values * _SECONDS[node.attributes["units"].values[0]], unit="s")
    if (
        form.whole == "everywhere"
        and node.type == "double"
        and np.all((np.abs(values) < 2**53) & (values == np.rint(values)))
    ):
        return values.astype(np.int64)
    return values


def _with_only(node: Node, *kept: str) -> Node:
    classes = Node("character", [name for name in node.classes if name in ("ordered", "factor")])
    return Node(node.type, node.values, {"class": classes, **{name: node.attributes[name] for name in kept}})


def _element(value: Any, node: Node, form: Form) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is pd.NaT or (
        value != value and (form.none or node.type == "logical" or "factor" in node.classes)
    ):
        return None
    if isinstance(value, pd.Timestamp) and form.holder != "pandas" and pd.Timestamp not in form.kinds:
        is_day = "Date" in node.classes and datetime.datetime not in form.kinds
        return value.date() if is_day else value.to_pydatetime(warn=False)
    return value


def _scalar(value: Any, node: Node, form: Form) -> Any:
    value = _element(value, node, replace(form, none=types.NoneType in form.kinds) if form.kinds else form)
    if value is None and node.type == "logical" and not {bool, str, types.NoneType} & set(form.kinds):
        # A bare NA is logical, whatever it stands for.
        return np.nan
    if isinstance(value, float) and form.whole != "nowhere" and value.is_integer() and abs(value) < 2**53:
        return int(value)
    for kind in form.kinds:
        if issubclass(kind, enum.Enum):
            return next((member for member in kind if value in (member.value, member.name.lower())), value)
    return value


def _matrix(node: Node, form: Form) -> Any:
    shape = tuple(node.attributes["dim"].values)
    array = np.asarray(_elements(node, form)).reshape(shape, order="F").copy()
    if form.holder == "pandas" and len(shape) == 2:
        labels = node.attributes.get("dimnames")
        return pd.DataFrame(array, *([axis.values or None for axis in labels.values] if labels else ()))
    return array.tolist() if form.holder == "list" else array


def part_form(node: Node) -> Form:
    return Form(len(node.values) == 1)


def _list(node: Node, form: Form, instance: Callable[[Node, Form], Any]) -> Any:
    names = node.attributes["names"].values if "names" in node.attributes else []
    if "data.frame" in node.classes and isinstance(shown := to_python(node), pd.DataFrame):
        columns = (
            pd.Series(convert(Node(c.type, c.values, _unnamed(c)), Form(False), instance), dtype=_dtype(c))
            for c in node.values
        )
        frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(shown))).set_axis(
            names, axis=1
        )
        if form.holder in ("dict", "list"):
            return frame.to_dict("list" if form.holder == "dict" else "records")
        return frame if shown.index.dtype.kind in "iu" else frame.set_axis(shown.index)
    elements = [convert(element, part_form(element), instance) for element in node.values]
    if names and all(names) and form.holder not in ("list", "tuple"):
        return (Record if node.classes else dict)(zip(names, elements, strict=True))
    return {} if form.holder == "dict" and not elements else elements


def _unnamed(column: Node) -> dict[str, Node]:
    return {name: value for name, value in column.attributes.items() if name != "names"}


def _dtype(column: Node) -> Any:
    return object if column.type == "list" else None
