"""Small edits to the port's code, each of which mends a slip that is common in ports of R."""

import ast
import contextlib
import copy
import inspect
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

_QUANTILES = (
    "linear",
    "hazen",
    "weibull",
    "median_unbiased",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "lower",
)
_OPTIONS: dict[str, dict[str, tuple[Any, ...]]] = {
    **{name: {"ddof": (1, 0)} for name in ("std", "var", "nanstd", "nanvar", "cov", "zscore", "sem")},
    **{name: {"method": _QUANTILES} for name in ("quantile", "percentile", "nanquantile", "nanpercentile")},
    **{name: {"method": ("average", "min", "max")} for name in ("rank", "rankdata")},
    **{name: {"skipna": (False,)} for name in ("mean", "sum", "median", "min", "max", "cumsum")},
    **{name: {"kind": ("stable",)} for name in ("argsort", "sort_values")},
    "cut": {"right": (True, False), "include_lowest": (True, False)},
    "digitize": {"right": (True, False)},
    "searchsorted": {"side": ("left", "right")},
    "groupby": {"dropna": (False,), "sort": (True, False), "observed": (False,)},
    "ewm": {"adjust": (False, True)},
    "rolling": {"center": (True, False)},
    "reshape": {"order": ("F",)},
    "ravel": {"order": ("F",)},
    "flatten": {"order": ("F",)},
    "ttest_ind": {"equal_var": (False, True)},
    "chi2_contingency": {"correction": (False, True)},
    "median_abs_deviation": {"scale": ("normal",)},
}
_SKIPPING = ("mean", "sum", "std", "var", "median", "min", "max", "quantile", "percentile", "cumsum", "prod")
_RELATIVES = [
    *((name, f"nan{name}") for name in _SKIPPING),
    ("log", "log10", "log2"),
    ("floor", "ceil", "trunc", "rint"),
    ("mean", "median"),
    ("stdev", "pstdev"),
    ("variance", "pvariance"),
    ("maximum", "fmax"),
    ("minimum", "fmin"),
    ("fmod", "mod"),
    ("cdf", "sf"),
]
_OPERATORS: dict[type, Any] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Div,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
}
_MOST_FUNCTIONS = 20


@dataclass(frozen=True)
class Edit:
    """One expression of a function, written another way."""

    function: FunctionType
    line: int
    old: str
    new: str
    code: CodeType

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        original, self.function.__code__ = self.function.__code__, self.code
        try:
            yield
        finally:
            self.function.__code__ = original


def reached_from(function: Any) -> list[FunctionType]:
    """The function, and those of the same project that it names."""
    function = getattr(function, "__init__", None) if inspect.isclass(function) else inspect.unwrap(function)
    found = [function] if isinstance(function, FunctionType) else []
    for caller in found:
        for name in caller.__code__.co_names:
            callee = caller.__globals__.get(name)
            if isinstance(callee, FunctionType) and callee not in found and len(found) < _MOST_FUNCTIONS:
                found += [callee] * (
                    Path(callee.__code__.co_filename).parent == Path(caller.__code__.co_filename).parent
                )
    return found


def edits_of(function: FunctionType) -> Iterator[Edit]:
    """Changes to calls come first, as the likelier."""
    try:
        lines, first = inspect.getsourcelines(function)
        tree = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first - 1)
    except (OSError, SyntaxError):
        return
    if not isinstance(definition := tree.body[0], ast.FunctionDef) or function.__code__.co_freevars:
        return
    nodes = [
        node for statement in definition.body for node in ast.walk(statement) if isinstance(node, ast.expr)
    ]
    for node in sorted(nodes, key=lambda node: not isinstance(node, ast.Call)):
        for other in _variants(node):
            # Copying with this memo puts the variant in the node's place.
            changed = ast.fix_missing_locations(copy.deepcopy(tree, {id(node): other}))
            with contextlib.suppress(SyntaxError, ValueError):
                constants = compile(
                    changed, function.__code__.co_filename, "exec", dont_inherit=True
                ).co_consts
                code = next(c for c in constants if isinstance(c, CodeType) and c.co_name == definition.name)
                yield Edit(function, node.lineno, ast.unparse(node), ast.unparse(other), code)


def _variants(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Call):
        yield from _calls(node)
    elif isinstance(node, ast.Compare):
        for position, operator in enumerate(node.ops):
            if other := _OPERATORS.get(type(operator)):
                yield ast.Compare(
                    node.left, [*node.ops[:position], other(), *node.ops[position + 1 :]], node.comparators
                )
    elif isinstance(node, ast.BinOp):
        if other := _OPERATORS.get(type(node.op)):
            yield ast.BinOp(node.left, other(), node.right)
        if isinstance(node.op, ast.Div):
            yield from (ast.BinOp(node.left, node.op, divisor) for divisor in _off_by_one(node.right))
        if isinstance(node.op, ast.Add | ast.Sub) and getattr(node.right, "value", None) == 1:
            yield node.left


def _off_by_one(node: ast.expr) -> list[ast.expr]:
    return [ast.BinOp(node, operator, ast.Constant(1)) for operator in (ast.Sub(), ast.Add())]


def _calls(call: ast.Call) -> Iterator[ast.expr]:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    written = {keyword.arg: getattr(keyword.value, "value", None) for keyword in call.keywords}
    flips = {option: (not value,) for option, value in written.items() if option and isinstance(value, bool)}
    for option, values in (flips | _OPTIONS.get(name, {})).items():
        others = [keyword for keyword in call.keywords if keyword.arg != option]
        yield from (
            ast.Call(call.func, call.args, [*others, ast.keyword(option, ast.Constant(v))]) for v in values
        )
    if isinstance(call.func, ast.Attribute):
        for relative in (other for names in _RELATIVES if name in names for other in names if other != name):
            yield ast.Call(ast.Attribute(call.func.value, relative, ast.Load()), call.args, call.keywords)
        if name in ("round", "around"):
            # numpy scales before it rounds, so it takes 2.675 for a tie. Python and R see that it lies below.
            each = ast.Call(
                ast.Attribute(call.func.value, "vectorize", ast.Load()), [ast.Name("round", ast.Load())], []
            )
            yield ast.Call(each, call.args, [])
    if name == "int":
        yield ast.Call(ast.Name("round", ast.Load()), call.args, [])
    if name in (
        "len",
        "argmax",
        "argmin",
        "nanargmax",
        "nanargmin",
        "flatnonzero",
        "argsort",
        "index",
        "searchsorted",
    ):
        yield from _off_by_one(call)
