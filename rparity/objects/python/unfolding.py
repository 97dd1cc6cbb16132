"""A Python script's variable as plain values that can be pickled, with tests and models unfolded."""

import datetime
import enum
import numbers
import sys
import warnings
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from importlib import import_module
from typing import Any

from rparity.compare.records import fields_of
from rparity.objects.kinds import Fit, Opaque

_MOST_DEPTH = 20
_SCALARS: tuple[tuple[Any, Callable[[Any], Any]], ...] = (
    (bool, bool),
    (enum.Enum, lambda member: unfold(member.value)),
    (str, str),
    (numbers.Integral, int),
    (numbers.Real | Decimal, float),
    (complex, complex),
)
_PLAIN = frozenset({bool, int, float, str, type(None)})
_ARRAYS = frozenset({"numpy", "pandas", "polars", "pyarrow", "xarray", "scipy"})
_READERS = frozenset({"scipy", "statsmodels", "sklearn", "lifelines", "pycal"})
_registered: dict[type, Callable[[Any], Mapping[str, Any]]] = {}


def register_parts(kind: type, parts: Callable[[Any], Mapping[str, Any]]) -> None:
    """Have ``rparity compare`` read an object of this class as the dictionary that ``parts`` makes of it.

    Call it in the port, or in a module that the port imports.
    """
    if not isinstance(kind, type) or not callable(parts):
        raise TypeError(f"register_parts takes a class and a function, got {kind!r} and {parts!r}.")
    _registered[kind] = parts


def unfold(value: Any) -> Any:
    """Numbers, text, arrays, series, frames, lists and dictionaries of those, a ``Fit``, or ``Opaque``."""
    with warnings.catch_warnings(action="ignore"):
        return _guarded(value, ())


def _guarded(value: Any, within: tuple[int, ...]) -> Any:
    if type(value) in _PLAIN:
        return value
    if len(within) > _MOST_DEPTH or id(value) in within:
        return Opaque(type(value).__name__)
    try:
        return _unfolded(value, (*within, id(value)))
    except Exception as error:
        # An object can do anything when it is read. It then stays unchecked, and the run goes on.
        return Opaque(f"{type(value).__name__}, which raised {type(error).__name__} when it was read")


def _unfolded(value: Any, within: tuple[int, ...]) -> Any:
    classes = type(value).__mro__
    packages = {kind.__module__.partition(".")[0] for kind in classes}
    if reader := next((_registered[kind] for kind in classes if kind in _registered), None):
        return _guarded(dict(reader(value)), within)
    if packages & _ARRAYS and (array := import_module(".arrays", __package__).read(value, packages)):
        return array[0]
    if isinstance(value, datetime.date | datetime.timedelta | datetime.time):
        return value
    for package in sorted(packages & _READERS):
        if (known := import_module(f".of_{package}", __package__).read(value)) is not None:
            return known if isinstance(known, Fit) else _guarded(known, within)
    for kind, plain in _SCALARS:
        if isinstance(value, kind):
            return plain(value)
    if (fields := fields_of(value)) is not None:
        if not isinstance(value, Mapping):
            fields = {name: element for name, element in fields.items() if name[:1] != "_"}
        return {_key(name): _guarded(element, within) for name, element in fields.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple | range | type({}.keys()) | type({}.values())):
        return [_guarded(element, within) for element in value]
    if (packages & _READERS or _is_own(type(value))) and not callable(value):
        own = {name: part for name, part in getattr(value, "__dict__", {}).items() if name[:1] != "_"}
        # A library's objects refer to one another, so only the values that they hold themselves are read.
        found = {
            name: _guarded(part, within)
            for name, part in own.items()
            if _is_own(type(value)) or _is_data(part)
        }
        if found := {name: part for name, part in found.items() if not isinstance(part, Opaque)}:
            return found
    return Opaque(type(value).__name__)


def _key(name: Any) -> Any:
    if isinstance(name, tuple):
        return tuple(map(_key, name))
    plain = _guarded(name, ())
    return plain if type(plain) in _PLAIN or isinstance(plain, datetime.date | numbers.Number) else str(name)


def _is_data(value: Any) -> bool:
    return type(value) in _PLAIN or type(value).__module__.partition(".")[0] in ("numpy", "pandas")


def _is_own(kind: type) -> bool:
    """Whether the script or its project defines the class."""
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names - {"__main__"}:
        return False
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return "site-packages" not in file and "dist-packages" not in file


def available(getters: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
    """The quantities that an object can give: a regularised fit, say, has no standard errors."""
    found = {}
    for name, get in getters.items():
        try:
            value = get()
        except (AttributeError, LookupError, NotImplementedError, TypeError, ValueError):
            continue
        if value is not None and not callable(value):
            found[name] = _guarded(value, ())
    return found


def attributes(value: Any, **names: str) -> dict[str, Any]:
    """The available attributes, each under the name that it is given here."""
    return available({role: partial(getattr, value, name) for role, name in names.items()})
