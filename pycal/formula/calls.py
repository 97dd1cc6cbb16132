"""An R call given as an argument's text, such as ``loess.control(surface = "direct")``."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pycal.checks import hint
from pycal.errors import DataError, FormulaError
from pycal.formula.data import Table
from pycal.formula.evaluate import evaluate
from pycal.formula.parser import parse_expression
from pycal.formula.syntax import Call, Chain, Constant, Name, Node
from pycal.formula.values import Factor, Matrix


def read_call(
    text: str, signatures: Mapping[str, Sequence[str]], argument: str
) -> tuple[str, dict[str, Any]]:
    """The function that ``text`` names or calls, and its arguments under their names in ``signatures``.

    They match as in R: by name, by the start of a name, then by position. Numbers, logicals and strings
    become Python's. Anything else, such as a link's bare name or a formula, stays text.
    """
    node = parse_expression(text)
    name = (node.function if isinstance(node, Call) else node.text).rpartition("::")[2]
    if name not in signatures:
        raise DataError(f"{argument} cannot be {text[:80]!r}. {hint(name, signatures)}")
    if not isinstance(node, Call):
        return name, {}
    given: dict[str, Node] = {}
    for keyword, value in sorted(
        zip(node.keywords, node.arguments, strict=True), key=lambda pair: not pair[0]
    ):
        free = [parameter for parameter in signatures[name] if parameter not in given]
        matches = [keyword] if keyword in free else [each for each in free if each.startswith(keyword)]
        if not matches or (keyword and len(matches) > 1):
            problem = (
                f"no argument {keyword!r}. {hint(keyword, free, 'It takes')}"
                if keyword
                else "fewer arguments."
            )
            raise DataError(f"In {argument}, {name}() has {problem}")
        given[matches[0]] = value
    values = {parameter: _literal(value) for parameter, value in given.items()}
    return name, {parameter: value for parameter, value in values.items() if value is not None}


def _literal(node: Node) -> Any:
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, Name):
        return {"T": True, "F": False}.get(node.name, node.name)
    if isinstance(node, Chain) and "~" in node.operators:
        return node.text
    try:
        value = evaluate(node, Table({}), {})
    except FormulaError:
        return node.text
    if isinstance(value, Factor):
        items = (value.codes > 0).tolist() if value.logical else [value.levels[code] for code in value.codes]
    else:
        items = np.ravel(value.values if isinstance(value, Matrix) else value).tolist()
    return items[0] if len(items) == 1 else items


def read_settings(control: Any, function: str, parameters: Sequence[str]) -> dict[str, Any]:
    """A ``control`` argument, which is a dict or R's call of ``function``, with its names in snake case."""
    if isinstance(control, str):
        control = read_call(control, dict.fromkeys((function, "list"), parameters), "control")[1]
    if not isinstance(control, Mapping | None):
        raise DataError(f"control must be a dict, or R's call of {function}() as text, not {control!r}.")
    known = [name.replace(".", "_") for name in parameters]
    settings = {str(name).replace(".", "_"): value for name, value in (control or {}).items()}
    for name in settings.keys() - set(known):
        raise DataError(f"control has no setting {name!r}. {hint(name, known, 'It takes')}")
    return settings
