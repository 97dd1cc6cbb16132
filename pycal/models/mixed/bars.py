"""The grammar of random effects: a formula's bars, split from its fixed part."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pycal.errors import FormulaError
from pycal.formula.parser import parse_formula
from pycal.formula.syntax import Call, Chain, Name, Node, Unary
from pycal.formula.terms import formula_terms

_BARS = frozenset({"|", "||"})
_INSIDE_A_FORMULA = frozenset({"+", "-", "*", "/", ":", "^", "%in%"})


class Bar(NamedTuple):
    """``(effects | group)``, where the group is the interaction of some variables."""

    effects: str
    group: str
    variables: tuple[Node, ...]
    independent: bool = False  # whether the effects are uncorrelated

    @property
    def text(self) -> str:
        return f"({self.effects} | {self.group})"


class Split(NamedTuple):
    """A formula without its bars, the bars, and the bars as they were written."""

    fixed: str
    bars: tuple[Bar, ...]
    written: tuple[str, ...]


def _bare(node: Node) -> Node:
    while isinstance(node, Unary) and node.operator == "(":
        node = node.operand
    return node


def _is_bar(node: Node) -> bool:
    return isinstance(node, Chain) and not _BARS.isdisjoint(node.operators)


def _is_structure(node: Node) -> bool:
    """Whether this is a call such as ``ar1(time + 0 | g)``, and not ``I(a | b)``."""
    logical = ("I", "ifelse", "factor", "as.factor", "as.numeric", "as.integer", "offset")
    return isinstance(node, Call) and node.function not in logical and any(map(_is_bar, node.arguments[:1]))


def _has_bar(node: Node) -> bool:
    node = _bare(node)
    if isinstance(node, Chain) and _INSIDE_A_FORMULA.issuperset(node.operators):
        return any(map(_has_bar, node.operands))
    return _is_bar(node) or _is_structure(node) or (isinstance(node, Unary) and _has_bar(node.operand))


def _summands(node: Node) -> Iterator[tuple[str, Node]]:
    """The pieces of a sum with their signs. Brackets are opened only around random effects."""
    inner = _bare(node)
    if isinstance(inner, Chain) and {"+", "-"}.issuperset(inner.operators) and _has_bar(inner):
        for sign, operand in zip(("+", *inner.operators), inner.operands, strict=True):
            yield from _summands(operand) if sign == "+" else [(sign, operand)]
    else:
        yield "+", node


def _crossed(node: Node) -> tuple[Node, ...]:
    node = _bare(node)
    if isinstance(node, Chain) and set(node.operators) == {":"}:
        return tuple(variable for operand in node.operands for variable in _crossed(operand))
    if not isinstance(node, Name | Call):
        raise FormulaError(
            f"{node.text[:60]} is no grouping factor. After the bar write a column, a:b or a/b, "
            "and give crossed factors a term each: (1 | a) + (1 | b)."
        )
    return (node,)


def _groups(node: Node) -> list[tuple[str, tuple[Node, ...]]]:
    """The factors that ``a/b/c`` stands for, finest first, under R's labels."""
    node = _bare(node)
    nested = node.operands if isinstance(node, Chain) and set(node.operators) == {"/"} else (node,)
    groups = [(nested[0].text, _crossed(nested[0]))]
    for inner in nested[1:]:
        label, variables = groups[0]
        label = f"({label})" if len(variables) > 1 else label
        groups.insert(0, (f"{inner.text}:{label}", _crossed(inner) + variables))
    return groups


def _read(node: Node, by_term: bool) -> Iterator[Bar]:
    independent = False
    if isinstance(node, Call):
        if node.function not in ("us", "diag") or len(node.arguments) > 1:
            raise FormulaError(
                f"The covariance structure {node.function}() is not offered. Random effects may be "
                "correlated, as in (x | g), or independent, as in (x || g) and diag(x | g)."
            )
        independent = node.function == "diag"
        node = node.arguments[0]
    if not (isinstance(node, Chain) and _is_bar(node) and len(node.operands) == 2):
        raise FormulaError(
            f"Cannot read the random effect in {node.text[:60]}. Add each in its own brackets: + (1 | g)."
        )
    left, double = node.operands[0].text, node.operators == ("||",)
    effects = [left]
    if double and by_term:
        terms = formula_terms(f"~{left}")
        effects = ["1"] * terms.has_intercept + [f"0 + {term.label}" for term in terms.terms]
    for each in effects:
        for label, variables in _groups(node.operands[1]):
            yield Bar(each, label, variables, independent or (double and not by_term))


@lru_cache(maxsize=256)
def split_bars(formula: str, by_term: bool = True) -> Split:
    """Take the bars out. lme4 reads ``||`` as a bar for each term, and glmmTMB as a diagonal covariance."""
    left, right = parse_formula(formula)
    if _is_bar(right):
        raise FormulaError("Put each random effect in brackets, as in y ~ x + (1 | g).")
    fixed, written = "", []
    bars: list[Bar] = []
    for sign, node in _summands(right):
        if not _has_bar(node):
            fixed += f" {sign} {node.text}" if fixed else node.text if sign == "+" else f"-{node.text}"
        elif sign == "-":
            raise FormulaError(f"The random effect {node.text[:60]} is subtracted. Leave it out instead.")
        else:
            bars += _read(_bare(node), by_term)
            written.append(node.text)
    return Split(f"{left.text + ' ' if left else ''}~ {fixed or '1'}", tuple(bars), tuple(written))
