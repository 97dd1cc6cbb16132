"""Finding the port's counterpart of each of R's functions, arguments and objects."""

import contextlib
import inspect
import keyword
import operator
import re
import sys
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from inspect import Parameter
from pathlib import Path
from typing import Any

from rparity.errors import RparityError
from rparity.packages.captures import MANIFEST, Captures, Signature, load
from rparity.scripts.settings import Settings, find_settings

_GENERATORS = ("rng", "generator", "random_state", "gen", "seed")
_SPECIAL = {
    "print": "str", "format": "str", "as.character": "str", "toString": "str",
    "length": "len", "as.double": "float",
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "^": "pow",
    "==": "eq", "<": "lt", ">": "gt", "<=": "le", ">=": "ge",
}  # fmt: skip


def open_port(folder: Path, port: Any, digits: float | None = None) -> "Port":
    """The port, or the module of that name, with the captures and the settings that lie nearest to them."""
    captures, settings = load(folder), find_settings(folder / MANIFEST, digits, "verify")
    return Port(_imported(port) if isinstance(port, str) else port, captures, settings)


def _imported(name: str) -> Any:
    """A module, by its name or its file, or ``module:object``."""
    module, _, attribute = name.partition(":")
    path = Path(module)
    if path.suffix == ".py" or path.name != module:
        module = path.stem
    # As with ``python -m``, a module in the current folder is found.
    sys.path.insert(0, str(path.parent.resolve()))
    try:
        return operator.attrgetter(attribute)(import_module(module)) if attribute else import_module(module)
    except (Exception, SystemExit) as error:
        raise RparityError(f"The port {name!r} did not load: {type(error).__name__}: {error}") from error


def as_python(name: str) -> str:
    """The name that a Python author would choose."""
    name = re.sub(r"(.+)<-$", r"set_\1", name)
    snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])|\.", "_", name)
    snake = snake.lower() if "_" in snake else snake
    return snake + "_" * keyword.iskeyword(snake)


def _is_written(method: Any) -> bool:
    """As opposed to inherited from ``object``, or made by ``dataclass``."""
    code = getattr(inspect.unwrap(method), "__code__", None)
    return code is not None and code.co_filename.endswith(".py") and code.co_name == "__repr__"


def _folded(name: str) -> str:
    return re.sub(r"[._]", "", as_python(name)).lower()


def pair(theirs: Iterable[str], ours: Iterable[str]) -> dict[str, str]:
    """The port's name for each of R's, from the closest spelling to the loosest. No name is paired twice."""
    theirs, free = list(theirs), list(ours)
    pairs: dict[str, str] = {}
    spellings: list[Callable[[str], str]] = [
        str,
        lambda name: name.replace(".", "_").rstrip("_"),
        as_python,
        _folded,
    ]
    for spelling in spellings:
        spelled: dict[str, list[str]] = {}
        for name in free:
            spelled.setdefault(spelling(name), []).append(name)
        for name in theirs:
            # Of schedule and Schedule, the first is the function.
            found = sorted(spelled.get(spelling(name), ()), key=lambda own: own[:1].isupper())
            if name not in pairs and found and found[0] in free:
                pairs[name] = found[0]
                free.remove(found[0])
    return pairs


@dataclass(frozen=True)
class Partner:
    """The port's function for one of R's. ``method`` is its name, if it belongs to a class."""

    name: str
    function: Callable[..., Any]
    theirs: Signature
    renamed: Mapping[str, str] = field(default_factory=dict)
    method: str = ""

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        try:
            return dict(inspect.signature(self.function).parameters)
        except (ValueError, TypeError):
            # A compiled function may not say what it takes.
            kinds = {"args": Parameter.VAR_POSITIONAL, "kwargs": Parameter.VAR_KEYWORD}
            return {name: Parameter(name, kind) for name, kind in kinds.items()}

    @cached_property
    def named(self) -> list[str]:
        return [n for n, p in self.parameters.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]

    def has(self, kind: Any) -> str | None:
        return next((name for name, parameter in self.parameters.items() if parameter.kind == kind), None)

    def annotation(self, name: str) -> Any:
        annotation = self.parameters[name].annotation if name in self.parameters else Parameter.empty
        if not isinstance(annotation, str):
            return annotation
        module = sys.modules.get(getattr(self.function, "__module__", ""))
        names = {
            "np": sys.modules["numpy"],
            "pd": sys.modules["pandas"],
            **vars(typing),
            **vars(module or typing),
        }
        # A name may be imported only for type checkers.
        with contextlib.suppress(Exception):
            return eval(annotation, names)
        return Parameter.empty

    @cached_property
    def _by_name(self) -> dict[str, str]:
        theirs = [name for name in self.theirs.parameters if name != "..." and name not in self.renamed]
        return {
            **pair(theirs, (name for name in self.named if name not in self.renamed.values())),
            **self.renamed,
        }

    @cached_property
    def generator(self) -> str | None:
        """The parameter that takes R's random stream, which R's function has no counterpart of."""
        free = [name for name in self.named if name not in self._by_name.values()]
        annotated = (name for name in free if "Rng" in str(self.parameters[name].annotation))
        return next(annotated, None) or next((name for name in _GENERATORS if name in free), None)

    @cached_property
    def by_position(self) -> dict[str, str]:
        """The pairs of parameters whose names say nothing, and which stand in the same place."""
        theirs = [name for name in self.theirs.parameters if name != "..."]
        ours = [name for name in self.named if name != self.generator]
        return {
            their: our
            for their, our in zip(theirs, ours, strict=False)
            if their not in self._by_name and our not in self._by_name.values()
        }

    @cached_property
    def pairs(self) -> dict[str, str]:
        return self._by_name | self.by_position

    def places(self, names: Sequence[str]) -> list[str | None]:
        """The port's parameter for each argument: "*" for a further position, None if it has none.

        What R's ``...`` takes without a name fills the parameters that are left, or one of them as a list.
        """
        free = [name for name in self.named if name not in self.pairs.values() and name != self.generator]
        extra = pair((name for name in names if name and name not in self.pairs), free) | self.pairs
        free = [name for name in free if name not in extra.values()]
        unnamed = sum(not name for name in names)
        places: list[str | None] = []
        for name in names:
            if name:
                places.append(
                    extra.get(name) or (as_python(name) if self.has(Parameter.VAR_KEYWORD) else None)
                )
            elif self.has(Parameter.VAR_POSITIONAL):
                places.append("*")
            else:
                places.append(
                    None if not free else free.pop(0) if unnamed <= len(free) + places.count("") else free[0]
                )
                unnamed -= 1
        return places


@dataclass
class Port:
    """A module, or any object with functions as its attributes."""

    module: Any
    captures: Captures
    settings: Settings

    def __post_init__(self) -> None:
        self.partner = cache(self._partner)

    @cached_property
    def _callables(self) -> list[str]:
        return [
            name
            for name in dir(self.module)
            if name[:1] != "_" and callable(getattr(self.module, name, None))
        ]

    @cached_property
    def _names(self) -> dict[str, str]:
        return pair(self.captures.signatures, self._callables)

    def class_for(self, classes: Iterable[str]) -> type | None:
        own = [name for name in self._callables if inspect.isclass(getattr(self.module, name))]
        return next(
            (getattr(self.module, found[name]) for name in classes if (found := pair([name], own))), None
        )

    def _partner(self, function: str, method: str) -> Partner | None:
        """A function of the name comes first, then a method of the class, then the generic's function."""
        theirs = self.captures.signatures[method]
        renamed = {
            name: rule.port
            for name in theirs.parameters
            if (rule := self._rule(f"{function}({name})") or self._rule(f"*({name})"))
        }
        if rule := self._rule(method) or self._rule(function):
            try:
                return Partner(rule.port, operator.attrgetter(rule.port)(self.module), theirs, renamed)
            except AttributeError:
                raise RparityError(
                    f"{self.settings.file} pairs {function} with {rule.port}, which the port lacks."
                ) from None
        generic = theirs.generic or ""
        shared = self._names.get(generic) or pair([generic], self._callables).get(generic)
        own = self._names.get(method)
        if name := (shared or own) if function == generic else own:
            return Partner(name, getattr(self.module, name), theirs, renamed)
        if generic and (kind := self.class_for([theirs.of_class or ""])):
            public = (name for name in dir(kind) if name[:1] != "_")
            attribute = pair([generic], public).get(generic) or f"__{_SPECIAL.get(generic)}__"
            found = getattr(kind, attribute, None)
            if attribute == "__str__" and not inspect.isfunction(found) and _is_written(kind.__repr__):
                attribute, found = "__repr__", kind.__repr__
            found = found.fget if isinstance(found, property) else found
            if inspect.isfunction(found):
                return Partner(f"{kind.__name__}.{attribute}", found, theirs, renamed, attribute)
        # What the port merely imports, such as numpy's mean, is not its method.
        home = getattr(self.module, "__name__", "").partition(".")[0]
        if shared and getattr(getattr(self.module, shared), "__module__", "").partition(".")[0] == home:
            return Partner(shared, getattr(self.module, shared), theirs, renamed)
        return None

    def _rule(self, name: str) -> Any:
        rule = next(
            (rule for rule in self.settings.rules if (rule.table, rule.pattern) == ("pairs", name)), None
        )
        self.settings.used.update(filter(None, [rule]))
        return rule
