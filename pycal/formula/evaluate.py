"""Evaluating an expression on a table. Only the functions in a fixed table can be called."""

import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pycal.errors import FormulaError
from pycal.formula.arguments import CONSTANTS, Argument, Site
from pycal.formula.contrasts import scheme_named
from pycal.formula.data import Table, as_variable, snapshot
from pycal.formula.functions import find_function
from pycal.formula.functions.restricted import restricted_interaction
from pycal.formula.operators import binary, unary
from pycal.formula.syntax import Call, Chain, Constant, Name, Node, Unary, names_in
from pycal.formula.values import Factor, Value, logical, to_factor

_BUILT_IN: dict[str, float | bool] = {"pi": math.pi, "T": True, "F": False}


def evaluate(node: Node, table: Table, memory: dict[str, Any]) -> Value:
    """A variable's values. ``memory`` keeps what is learned from the data, and supplies it later."""
    if isinstance(node, Name):
        return table.column(node.name)
    with np.errstate(all="ignore"):
        value = _evaluate(node, table, memory)
    if value is None:
        raise FormulaError(f"{node.text} has no values.")
    if len(value) == 1 and any(names_in(node)) and Site(node, memory).is_constant(node):
        return value[np.zeros(len(table.index()), dtype=np.intp)]
    return value


def _constant(value: float | bool | str | None) -> Argument:
    if isinstance(value, str):
        return Factor(np.zeros(1, dtype=np.intp), (value,), text=True)
    if isinstance(value, bool):
        return logical(np.array([value]))
    return None if value is None else np.array([value])


def _evaluate(node: Node, table: Table, memory: dict[str, Any]) -> Argument:
    site = Site(node, memory)
    match node:
        case Constant():
            return _constant(node.value)
        case Name():
            if node.name in _BUILT_IN and node.name not in table:
                return _constant(_BUILT_IN[node.name])
            return _named(site, node.name, table)
        case Unary():
            return unary(site, node.operator, _evaluate(node.operand, table, memory))
        case Chain(operators=("%ia%",)):
            return restricted_interaction(site, *(_evaluate(side, table, memory) for side in node.operands))
        case Chain():
            value = _evaluate(node.operands[0], table, memory)
            for operator, operand in zip(node.operators, node.operands[1:], strict=True):
                value = binary(site, operator, value, _evaluate(operand, table, memory))
            return value
    function = find_function(node.function)
    values = []
    for position, argument in enumerate(node.arguments):
        # C(g, sum) names its scheme without quotation marks.
        is_scheme = position and node.function.rpartition("::")[2] == "C" and scheme_named(argument.text)
        values.append(_constant(argument.text) if is_scheme else _evaluate(argument, table, memory))
    positional, named = _match_arguments(site, node, function, values)
    return function(site, *positional, **named)


def _named(site: Site, name: str, table: Table) -> Value:
    """A column, or a constant given beside the columns. New data need not give the constant again."""
    known = site.memory.get(CONSTANTS, {})
    if name in table.constants:
        site.memory[CONSTANTS] = known = known | {name: as_variable(snapshot(table.raw(name)), name)}
    elif name in table or name not in known:
        return _as_fitted(site, table.column(name))
    return known[name]


def _as_fitted(site: Site, value: Value) -> Value:
    """A categorical column with the levels that it had in the fit, followed by any new ones."""
    if isinstance(value, np.ndarray) and site.node.text in site.memory:
        value = to_factor(value)
    if not isinstance(value, Factor) or value.logical:
        return value
    levels, ordered, text = site.learn(lambda: (value.levels, value.ordered, value.text))
    if levels is value.levels:
        return value
    aligned = value.with_levels(tuple(dict.fromkeys(levels + value.used_levels())))
    return replace(aligned, ordered=ordered, text=text)


@cache
def _parameters(function: Callable[..., Any]) -> tuple[list[str], list[str], int, bool]:
    """The positional and the keyword-only names, how many are required, and whether extras are taken."""
    found = inspect.getfullargspec(function)
    positional = found.args[1:]
    required = len(positional) - len(found.defaults or ())
    return positional, found.kwonlyargs, required, bool(found.varargs)


def _match_arguments(
    site: Site, call: Call, function: Callable[..., Any], values: list[Argument]
) -> tuple[list[Argument], dict[str, Argument]]:
    """R's matching: by full name, then by the start of a name, then by position."""
    positional, keyword_only, required, takes_more = _parameters(function)
    if not positional and not keyword_only:
        return values, {}
    known = {name.rstrip("_"): name for name in positional + keyword_only}
    named: dict[str, Argument] = {}
    unnamed = []
    for keyword, value in zip(call.keywords, values, strict=True):
        if not keyword:
            unnamed.append(value)
            continue
        spelled = keyword.lower().replace(".", "_")
        matches = [spelled] if spelled in known else [name for name in known if name.startswith(spelled)]
        if len(matches) != 1 or known[matches[0]] in named:
            accepted = ", ".join(known).replace("_", ".")
            raise site.error(f"the argument {keyword!r} is unknown or repeated; it takes {accepted}")
        named[known[matches[0]]] = value
    ordered = []
    for position, name in enumerate(positional):
        if name not in named and not unnamed and position < required:
            raise site.error(f"the argument {name.rstrip('_')!r} is missing")
        ordered.append(named.pop(name) if name in named else unnamed.pop(0) if unnamed else None)
    if unnamed and not takes_more:
        raise site.error("there are too many arguments")
    return ordered + unnamed, named
