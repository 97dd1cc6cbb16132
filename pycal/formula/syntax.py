"""The tree of a parsed R expression. Each node's ``text`` is what R's deparse gives for it."""

from collections.abc import Iterator
from dataclasses import dataclass

from pycal.formula.labels import name_label


@dataclass(frozen=True, slots=True)
class Name:
    """A column, or a constant such as ``pi``."""

    text: str
    name: str


@dataclass(frozen=True, slots=True)
class Constant:
    """A number, string or logical value; NaN stands for NA, and None for NULL."""

    text: str
    value: float | bool | str | None


@dataclass(frozen=True, slots=True)
class Call:
    """A function call. ``keywords`` has one entry per argument, empty for those given by position."""

    text: str
    function: str
    arguments: tuple["Node", ...]
    keywords: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Unary:
    """A prefix operator, or parentheses, whose operator is ``(``."""

    text: str
    operator: str
    operand: "Node"


@dataclass(frozen=True, slots=True)
class Chain:
    """Operators of equal precedence, applied from the left. It is flat, so that long sums need no depth."""

    text: str
    operators: tuple[str, ...]
    operands: tuple["Node", ...]


Node = Name | Constant | Call | Unary | Chain

_UNSPACED = frozenset({"/", "^", ":", "%%", "%/%"})


def make_name(name: str) -> Name:
    return Name(name_label(name), name)


def make_call(function: str, arguments: list[Node], keywords: list[str]) -> Call:
    written = (
        f"{name_label(keyword)} = {argument.text}" if keyword else argument.text
        for keyword, argument in zip(keywords, arguments, strict=True)
    )
    return Call(f"{function}({', '.join(written)})", function, tuple(arguments), tuple(keywords))


def make_unary(operator: str, operand: Node) -> Unary:
    return Unary(f"({operand.text})" if operator == "(" else operator + operand.text, operator, operand)


def make_chain(operators: list[str], operands: list[Node]) -> Chain:
    pieces = [operands[0].text]
    for operator, operand in zip(operators, operands[1:], strict=True):
        pieces += operator if operator in _UNSPACED else f" {operator} ", operand.text
    return Chain("".join(pieces), tuple(operators), tuple(operands))


def names_in(node: Node) -> Iterator[str]:
    """Every name that an expression mentions, from left to right."""
    match node:
        case Name():
            yield node.name
        case Unary():
            yield from names_in(node.operand)
        case Call(arguments=children) | Chain(operands=children):
            for child in children:
                yield from names_in(child)
