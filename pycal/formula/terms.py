"""R's term algebra: which variables and interactions a formula stands for, in R's order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_

from pycal.errors import FormulaError
from pycal.formula.parser import parse_formula
from pycal.formula.syntax import Call, Chain, Constant, Name, Node, Unary, make_name, names_in

MAX_TERMS = 10_000
MAX_ORDER = 20
_MAX_WORK = 1_000_000
_OPERATORS = frozenset({"+", "-", "*", "/", ":", "^", "%in%"})


@dataclass(frozen=True, slots=True)
class Term:
    """A main effect or interaction.

    ``positions`` index the formula's variables. A factor is ``contrasted`` where an earlier term already
    spans the rest of this one; otherwise it needs an indicator for every level.
    """

    label: str
    variables: tuple[str, ...]
    positions: tuple[int, ...]
    contrasted: tuple[bool, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Terms:
    """R's ``terms`` object. The response, if any, is variable 0; ``used`` are those that give columns.

    ``sources`` pairs each name on the right side with the number of its own main effect, or with 0.
    """

    formula: str
    variables: tuple[Node, ...]
    terms: tuple[Term, ...]
    used: tuple[int, ...]
    offsets: tuple[int, ...]
    sources: tuple[tuple[str, int], ...]
    repeats_response: bool
    has_response: bool
    has_intercept: bool


class _Expansion:
    """Expands the right side into terms, each a bit set over the variables in order of appearance."""

    def __init__(self, response: Node | None, dot: list[Name]) -> None:
        self.dot = dot
        self.variables: list[Node] = []
        self.bits: dict[str, int] = {}
        self.has_intercept = True
        self.work = 0
        if response is not None:
            self.variable(response)

    def variable(self, node: Node) -> int:
        if node.text not in self.bits:
            self.bits[node.text] = 1 << len(self.variables)
            self.variables.append(node)
        return self.bits[node.text]

    def spend(self, work: int, terms: int = 0) -> None:
        self.work += work
        if self.work > _MAX_WORK or terms > MAX_TERMS:
            raise FormulaError(
                f"The formula expands too far: the limit is {MAX_TERMS:,} terms. Use fewer interactions."
            )

    def products(self, left: Iterable[int], right: Iterable[int]) -> dict[int, None]:
        left, right = list(left), list(right)
        self.spend(len(left) * len(right))
        terms = dict.fromkeys(first | second for first in left for second in right)
        self.spend(0, len(terms))
        return terms

    def expand(self, node: Node, adding: bool = True) -> dict[int, None]:
        """The terms of an expression, as an ordered set. ``adding`` is false under a minus sign."""
        match node:
            case Constant(value=None):
                return {}
            case Constant(value=0 | 1):
                self.has_intercept = bool(node.value) == adding
                return {}
            case Constant():
                raise FormulaError(
                    f"{node.text[:40]} is not a term. Put arithmetic inside I(), "
                    "and unusual names in backticks."
                )
            case Name(name="."):
                self.spend(len(self.dot), len(self.dot))
                return dict.fromkeys(map(self.variable, self.dot))
            case Unary(operator="(" | "+"):
                return self.expand(node.operand, adding)
            case Unary(operator="-"):
                self.expand(node.operand, not adding)
                return {}
            case Chain(operators=("^",)):
                return self.power(self.expand(node.operands[0], adding), node)
            case Chain() if _OPERATORS.issuperset(node.operators):
                terms = self.expand(node.operands[0], adding)
                for operator, operand in zip(node.operators, node.operands[1:], strict=True):
                    terms = self.combine(terms, operator, self.expand(operand, adding != (operator == "-")))
                    self.spend(0, len(terms))
                return terms
        return {self.variable(node): None}

    def combine(self, left: dict[int, None], operator: str, right: dict[int, None]) -> dict[int, None]:
        self.spend(len(right))
        if operator == "+":
            left.update(right)
        elif operator == "-":
            for term in right:
                left.pop(term, None)
        elif operator == ":":
            return self.products(left, right)
        elif operator == "%in%":
            return self.products(left, [reduce(or_, right, 0)])
        # R loses the right side of * and / when the left has no terms, as in 1 * x.
        elif left:
            self.spend(len(left))
            if operator == "*":
                return left | right | self.products(left, right)
            return left | self.products([reduce(or_, left)], right)
        return left

    def power(self, base: dict[int, None], node: Chain) -> dict[int, None]:
        exponent = node.operands[1]
        if not (isinstance(exponent, Constant) and isinstance(exponent.value, float)) or not (
            2 <= exponent.value < 2**31
        ):
            raise FormulaError(
                f"In {node.text[:60]}, ^ crosses terms and needs a power of 2 or more. "
                "For arithmetic, put it inside I()."
            )
        terms = base
        for _ in range(int(exponent.value) - 1):
            previous, terms = terms, self.products(base, terms)
            if list(previous) == list(terms):
                break
        return terms


def _positions(term: int) -> Iterator[int]:
    while term:
        lowest = term & -term
        yield lowest.bit_length() - 1
        term ^= lowest


def _describe(bit_sets: list[int], variables: list[Node]) -> Iterator[Term]:
    holders = [0] * len(variables)  # For each variable, the bit set of the earlier terms that hold it.
    present = {0, *bit_sets}
    for number, term in enumerate(bit_sets):
        if term.bit_count() > MAX_ORDER:
            raise FormulaError(
                f"An interaction joins {term.bit_count()} variables; the limit is {MAX_ORDER}."
            )
        positions = tuple(_positions(term))
        contrasted = tuple(
            term ^ (1 << position) in present or _held_together(positions, position, holders)
            for position in positions
        )
        for position in positions:
            holders[position] |= 1 << number
        labels = tuple(variables[position].text for position in positions)
        yield Term(":".join(labels), labels, positions, contrasted)


def _held_together(positions: tuple[int, ...], left_out: int, holders: list[int]) -> bool:
    common = -1
    for position in positions:
        if position != left_out and not (common := common & holders[position]):
            return False
    return True


@lru_cache(maxsize=256)
def has_dot(formula: str) -> bool:
    """Whether the formula's terms depend on which columns the data has."""
    return "." in names_in(parse_formula(formula)[1])


@lru_cache(maxsize=256)
def formula_terms(formula: str, columns: tuple[str, ...] = ()) -> Terms:
    """R's ``terms(formula, data)``; ``columns`` are the names that a dot stands for."""
    left, right = parse_formula(formula)
    taken = set(names_in(left)) if left else set()
    expansion = _Expansion(left, [make_name(name) for name in columns if name not in taken])
    bit_sets = expansion.expand(right)
    variables = expansion.variables
    offsets = tuple(
        position
        for position, node in enumerate(variables)
        if isinstance(node, Call) and node.function == "offset" and node is not left
    )
    offset_bits = sum(1 << position for position in offsets)
    kept = sorted((term for term in bit_sets if not term & offset_bits), key=int.bit_count)
    terms = tuple(_describe(kept, variables))
    used = tuple(_positions(reduce(or_, (term for term in kept if term > 1 or not left), 0)))
    names = dict.fromkeys(name for position in used + offsets for name in names_in(variables[position]))
    numbers = {
        term.label: number for number, term in enumerate(terms, 1) if not left or term.positions != (0,)
    }
    written = right.text
    if has_dot(formula):
        pieces = [term.label for term in terms] + [variables[position].text for position in offsets]
        written = (" + ".join(pieces) or "1") + ("" if expansion.has_intercept else " - 1")
    return Terms(
        formula=f"{left.text} ~ {written}" if left else f"~{written}",
        variables=tuple(variables),
        terms=terms,
        used=used,
        offsets=offsets,
        sources=tuple((name, numbers.get(make_name(name).text, 0)) for name in names),
        repeats_response=left is not None and 1 in kept,
        has_response=left is not None,
        has_intercept=expansion.has_intercept,
    )


@lru_cache(maxsize=256)
def names_written(formula: str) -> frozenset[str]:
    """The names on both sides of a formula."""
    left, right = parse_formula(formula)
    return frozenset([*(names_in(left) if left else ()), *names_in(right)])


def names_used(formula: str) -> frozenset[str] | None:
    """The names that a formula mentions, or None where a dot stands for every column."""
    return None if has_dot(formula) else names_written(formula)
