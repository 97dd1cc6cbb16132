"""A parser for the part of R's grammar that formulas use. It builds a tree and runs nothing."""

import math
import re
import sys
from functools import lru_cache
from typing import NamedTuple, NoReturn

from pycal.errors import FormulaError
from pycal.formula.labels import ESCAPES, NAME, RESERVED, number_label, quoted
from pycal.formula.syntax import Constant, Node, make_call, make_chain, make_name, make_unary

MAX_LENGTH = 100_000
MAX_DEPTH = 60

_TOKEN = re.compile(
    rf"""(?P<skip>\s+|\#[^\n]*)
    |(?P<number>0[xX][0-9a-fA-F]{{1,16}}L?|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)
    |(?P<name>{NAME})
    |(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<backticked>`(?:[^`\\]|\\.)+`)
    |(?P<operator>%in%|%ia%|%/%|%%|::|\|\||\*\*|[<>=!]=|<-|[-+*/^:~<>=!&|(),])
    |(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|.)", re.DOTALL)
_COMPARISON, _POWER = 4, 10
_BINARY = {
    **{"|": 1, "||": 1, "&": 2, "+": 5, "-": 5, "*": 6, "/": 6, ":": 8, "^": _POWER},
    **dict.fromkeys(("%in%", "%ia%", "%%", "%/%"), 7),
    **dict.fromkeys(("==", "!=", "<", ">", "<=", ">="), _COMPARISON),
}
_PREFIX = {"!": 3, "-": 9, "+": 9}
_CONSTANTS = {
    "TRUE": Constant("TRUE", True),
    "FALSE": Constant("FALSE", False),
    "NULL": Constant("NULL", None),
    "Inf": Constant("Inf", math.inf),
    "NaN": Constant("NaN", math.nan),
    **dict.fromkeys(("NA", "NA_real_", "NA_integer_", "NA_character_"), Constant("NA", math.nan)),
}
_NOT_GIVEN = Constant("", None)
_HINTS = {
    "$": "Name the column alone: x, not d$x.",
    "[": "Indexing is not supported: choose rows with subset, and put unusual names in backticks.",
    "<-": "To compare with a negative number, write a space: x < -1.",
    "=": "Write ~ after the response, and == to compare.",
    **dict.fromkeys("\"'`", "A quotation mark has no partner."),
}


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


class _Parser:
    def __init__(self, source: str) -> None:
        if len(source) > MAX_LENGTH:
            raise FormulaError(f"The formula has {len(source):,} characters; the limit is {MAX_LENGTH:,}.")
        self.source = source
        self.depth = 0
        self.pending = [_Token("end", "", len(source))]
        tokens = []
        for found in _TOKEN.finditer(source):
            token = _Token(str(found.lastgroup), "^" if found[0] == "**" else found[0], found.start())
            if token.kind == "stray":
                self.refuse(token)
            if token.kind != "skip":
                tokens.append(token)
        self.pending += reversed(tokens)

    def refuse(self, token: _Token) -> NoReturn:
        excerpt = self.source[max(token.position - 40, 0) : token.position + 20]
        if token.kind == "end":
            raise FormulaError(f"The formula ends too early, after {excerpt!r}.")
        hint = _HINTS.get(token.text, "Join terms with +, and put names with spaces or symbols in backticks.")
        raise FormulaError(
            f"Unexpected {token.text[:40]!r} at character {token.position + 1} of the formula, "
            f"in {excerpt!r}. {hint}"
        )

    def accept(self, text: str) -> bool:
        found = self.pending[-1].text == text
        if found:
            self.pending.pop()
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.refuse(self.pending[-1])

    def expression(self, weakest: int = 1) -> Node:
        """The longest expression whose operators bind at least as tightly as ``weakest``."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise FormulaError(f"The formula is nested more than {MAX_DEPTH} deep. Simplify it.")
        node = self.operand()
        while (strength := _BINARY.get(self.pending[-1].text, 0)) >= weakest:
            operators: list[str] = []
            operands = [node]
            while _BINARY.get(self.pending[-1].text) == strength:
                if operators and strength == _COMPARISON:
                    self.refuse(self.pending[-1])
                operators.append(self.pending.pop().text)
                operands.append(self.expression(strength if strength == _POWER else strength + 1))
            node = make_chain(operators, operands)
        self.depth -= 1
        return node

    def operand(self) -> Node:
        token = self.pending.pop()
        if token.text in _PREFIX:
            return make_unary(token.text, self.expression(_PREFIX[token.text]))
        if token.text == "(":
            inner = self.expression()
            self.expect(")")
            return make_unary("(", inner)
        if token.kind == "number":
            return _number(token.text)
        if token.kind == "string":
            text = _unquote(token.text)
            return Constant(quoted(text), text)
        if token.text in _CONSTANTS:
            return _CONSTANTS[token.text]
        name = self.name(token)
        if self.accept("::"):
            name = f"{name}::{self.name(self.pending.pop())}"
            self.expect("(")
        elif not self.accept("("):
            return make_name(name)
        return self.call(name)

    def name(self, token: _Token) -> str:
        if token.kind == "backticked":
            return _unquote(token.text)
        if token.kind != "name" or token.text in RESERVED:
            self.refuse(token)
        return token.text

    def call(self, function: str) -> Node:
        arguments: list[Node] = []
        keywords = []
        while not self.accept(")"):
            if arguments:
                self.expect(",")
            keyword = ""
            if len(self.pending) > 1 and self.pending[-2].text == "=":
                token = self.pending.pop()
                keyword = _unquote(token.text) if token.kind == "string" else self.name(token)
                self.pending.pop()
            keywords.append(keyword)
            is_empty = self.pending[-1].text in (",", ")")
            argument = _NOT_GIVEN if is_empty or self.pending[-1].text == "~" else self.expression()
            # A formula as an argument, such as a family's parallel = FALSE ~ x.
            arguments.append(
                make_chain(["~"], [argument, self.expression()]) if self.accept("~") else argument
            )
        return make_call(function, arguments, keywords)


def _number(text: str) -> Constant:
    digits = text.removesuffix("L")
    value = float(int(digits, 16) if digits[:2].lower() == "0x" else digits)
    is_integer = text.endswith("L") and value.is_integer() and value < 2**31
    return Constant(number_label(int(value) if is_integer else value), value)


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    if len(code) > 1 and 0 < int(code[1:], 16) <= sys.maxunicode:
        return chr(int(code[1:], 16))
    if code in ESCAPES or code in "\"'` ":
        return ESCAPES.get(code, code)
    raise FormulaError(f"The formula has the unknown escape {found[0]!r}. Write a backslash as two.")


def _unquote(text: str) -> str:
    return _ESCAPE.sub(_unescape, text[1:-1])


@lru_cache(maxsize=256)
def parse_expression(source: str) -> Node:
    """One R expression, such as ``log(exposure)``."""
    parser = _Parser(source)
    node = parser.expression()
    parser.expect("")
    return node


@lru_cache(maxsize=256)
def parse_formula(source: str) -> tuple[Node | None, Node]:
    """The two sides of a formula; the left is None in a one-sided formula."""
    parser = _Parser(source)
    if not any(token.text == "~" for token in parser.pending):
        raise FormulaError(f"A formula needs a ~, as in 'y ~ x'; got {source[:60]!r}.")
    left = None if parser.pending[-1].text == "~" else parser.expression()
    parser.expect("~")
    right = parser.expression()
    parser.expect("")
    return left, right
