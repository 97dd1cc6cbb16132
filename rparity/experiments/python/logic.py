"""Small changes to a port's logic: an operator, a sibling function, a constant, a step too many."""

import ast
import re
from collections.abc import Iterator

from rparity.experiments.arguments import POSSIBLE, SUGGESTED, UNLIKELY, USUAL, are_alike
from rparity.experiments.calls import Change, Edit, Source
from rparity.experiments.python.usual import SIBLINGS

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPERATORS = {
    **{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "!=", "!=": "==", "&": "|", "|": "&"},
    **{"and": "or", "or": "and", "+": "-", "-": "+", "*": "/", "/": "// *", "//": "/", "^": "**"},
}
_STEPS = re.compile(
    r"drop\w*|fill\w+|round|abs|astype|clip|unique|sort\w*|[fb]fill|head|shift|replace|sqrt|exp|log|int"
)
_RUNNING = re.compile(r"shift|diff|pct_change|rank|cum\w+|[fb]fill")
_COUNTING = re.compile(r"a?range|(log)?(cdf|sf)")
_MOST_CONSTANTS = 8


def span_of(node: ast.AST, source: Source) -> tuple[int, int]:
    """Python counts columns in bytes."""

    def offset(line: int, column: int) -> int:
        start = source.line_starts[line - 1]
        return start + len(source.text[start : start + column].encode()[:column].decode(errors="ignore"))

    return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)  # type: ignore[attr-defined]


class Logic:
    """``theirs`` is R's code near the difference, and ``ours`` the port's statement."""

    def __init__(self, source: Source, ours: str, theirs: str) -> None:
        self._source, self._theirs = source, theirs
        self._words = set(re.findall(r"[A-Za-z]\w*", theirs))
        self._numbers = [n for n in _numbers(theirs) if float(n) not in map(float, _numbers(ours))]
        self._texts = [text for text in _texts(theirs) if text not in ours]
        self._columns = [
            word for word in dict.fromkeys(re.findall(r"[A-Za-z]\w*+(?!\()", theirs)) if word not in ours
        ]

    def _text(self, node: ast.AST) -> str:
        return self._source.text[slice(*span_of(node, self._source))]

    def _put(
        self, span: tuple[int, int], text: str, around: ast.AST, rank: float, *, free: bool = False
    ) -> Change:
        old = " ".join(self._source.text[slice(*span)].split())
        note = f"in place of {old}" if text else f"without {old}"
        return Change((Edit(self._source, *span, text),), span_of(around, self._source), rank, note, free)

    def changes(self, node: ast.AST, parent: ast.AST) -> Iterator[Change]:
        if isinstance(node, ast.Compare):
            for left, right in zip([node.left, *node.comparators], node.comparators, strict=False):
                yield from self._operators(left, right, node)
        elif isinstance(node, ast.BoolOp):
            yield from self._operators(node.values[0], node.values[1], node)
        elif isinstance(node, ast.BinOp):
            yield from self._operators(node.left, node.right, node)
            yield from self._operands(node)
        elif isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not):
            start = span_of(node, self._source)[0]
            yield self._put((start, start + 1), "", parent, POSSIBLE)
        elif (
            isinstance(node, ast.Subscript)
            and isinstance(node.slice, ast.Compare)
            and isinstance(node.ctx, ast.Load)
        ):
            yield self._put(
                (span_of(node.value, self._source)[1], span_of(node, self._source)[1]), "", node, POSSIBLE
            )
        elif isinstance(node, ast.Attribute):
            end = span_of(node, self._source)[1]
            yield from self._siblings(
                node.attr, end, parent if getattr(parent, "func", None) is node else node
            )
        elif isinstance(node, ast.Call):
            yield from self._calls(node, parent)
        elif isinstance(node, ast.Constant) and not isinstance(parent, ast.JoinedStr):
            yield from self._constants(node, parent)

    def _operators(self, left: ast.AST, right: ast.AST, whole: ast.AST) -> Iterator[Change]:
        start, end = span_of(left, self._source)[1], span_of(right, self._source)[0]
        if not (found := re.compile(r"[^\s()\\]+").search(self._source.text, start, end)):
            return
        if other := _BOUNDARIES.get(found[0]):
            is_theirs = re.search(rf"(?<![%|]){other}(?![-=%])", self._theirs)
            yield self._put(found.span(), other, whole, SUGGESTED + 0.3 if is_theirs else USUAL)
        for other in _OPERATORS.get(found[0], "").split():
            yield self._put(found.span(), other, whole, POSSIBLE + 0.5, free=other not in self._theirs)

    def _swapped(self, one: ast.AST, other: ast.AST, whole: ast.AST, rank: float) -> Change:
        edits = (
            Edit(self._source, *span_of(a, self._source), self._text(b))
            for a, b in ((one, other), (other, one))
        )
        return Change(tuple(edits), span_of(whole, self._source), rank, "the other way round")

    def _operands(self, node: ast.BinOp) -> Iterator[Change]:
        if isinstance(node.op, ast.Sub | ast.Div):
            yield self._swapped(node.left, node.right, node, POSSIBLE)
        for kept, other in ((node.left, node.right), (node.right, node.left)):
            if isinstance(other, ast.Constant) or isinstance(node.op, ast.BitAnd):
                yield self._put(span_of(node, self._source), self._text(kept), node, UNLIKELY, free=True)
        if isinstance(node.op, ast.Mult) and isinstance(getattr(node.left, "op", None), ast.Div):
            start, end = span_of(node.left.right, self._source)[0], span_of(node, self._source)[1]  # type: ignore[attr-defined]
            brackets = Edit(self._source, start, start, "("), Edit(self._source, end, end, ")")
            yield Change(brackets, span_of(node, self._source), POSSIBLE)
        if isinstance(node.op, ast.Div):
            for step in "-+":
                divisor = f"({self._text(node.right)} {step} 1)"
                is_theirs = bool(re.search(rf"\{step} ?1\b", self._theirs))
                yield self._put(
                    span_of(node.right, self._source), divisor, node, UNLIKELY - is_theirs, free=True
                )

    def _siblings(self, name: str, end: int, whole: ast.AST) -> Iterator[Change]:
        for other in dict.fromkeys(o for group in SIBLINGS if name in group for o in group if o != name):
            is_theirs = any(are_alike(other, word) and not are_alike(name, word) for word in self._words)
            yield self._put(
                (end - len(name), end), other, whole, SUGGESTED + 0.6 if is_theirs else USUAL + 0.8
            )

    def _calls(self, node: ast.Call, parent: ast.AST) -> Iterator[Change]:
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        if isinstance(node.func, ast.Name):
            yield from self._siblings(name, span_of(node.func, self._source)[1], node)
        if len(node.args) > 1 and not any(
            isinstance(one, ast.Constant | ast.Starred) for one in node.args[:2]
        ):
            yield self._swapped(node.args[0], node.args[1], node, POSSIBLE)
        yield from self._rescaled(node, name)
        column = getattr(node.func, "value", None)
        if _RUNNING.fullmatch(name) and isinstance(getattr(column, "value", None), ast.Name):
            end = span_of(column.value, self._source)[1]  # type: ignore[union-attr]
            for keys in re.findall(
                r"(?:group_by\(|\bby = |\bave\([^,]+, \w+\$(?=\w+, FUN))(\w+(?:, \w+\b(?! =))*)", self._theirs
            ):
                grouping = f".groupby({re.findall(r'[A-Za-z0-9_]+', keys)})".replace("'", '"')
                yield Change((Edit(self._source, end, end, grouping),), span_of(node, self._source), USUAL)
        if _STEPS.fullmatch(name):
            start, end = span_of(node, self._source)
            if isinstance(node.func, ast.Attribute):
                dot = self._source.text.rfind(".", start, span_of(node.func, self._source)[1])
                yield self._put((len(self._source.text[:dot].rstrip()), end), "", node, USUAL + 0.9)
            if node.args and not isinstance(node.args[0], ast.Constant):
                yield self._put((start, end), self._text(node.args[0]), node, POSSIBLE + 0.5)

    def _rescaled(self, node: ast.Call, name: str) -> Iterator[Change]:
        """An end that one side includes, and a scale that the other takes as a rate or a variance."""
        if _COUNTING.fullmatch(name):
            for given in (one for one in node.args[:2] if not isinstance(one, ast.Constant | ast.Starred)):
                end = span_of(given, self._source)[1]
                for step in (" + 1", " - 1"):
                    edits = (Edit(self._source, end, end, step),)
                    yield Change(edits, span_of(node, self._source), POSSIBLE - 0.1, free=True)
        for keyword in (
            keyword for keyword in node.keywords if keyword.arg in ("scale", "weights", "w", "sigma")
        ):
            text = self._text(keyword.value)
            text = f"({text})" if isinstance(keyword.value, ast.BinOp) else text
            for form in ("1 / {}", "{} ** 0.5", "{} ** 2", "{} ** -0.5"):
                yield self._put(
                    span_of(keyword.value, self._source), form.format(text), node, POSSIBLE - 0.1, free=True
                )

    def _constants(self, node: ast.Constant, parent: ast.AST) -> Iterator[Change]:
        """Only what R's code spells out is offered, never what it computed."""
        start, end = span_of(node, self._source)
        whole = parent if hasattr(parent, "lineno") else node
        if isinstance(node.value, bool):
            if not isinstance(parent, ast.keyword):
                yield self._put((start, end), str(not node.value), whole, POSSIBLE)
        elif isinstance(node.value, int | float):
            is_theirs = float(node.value) in map(float, _numbers(self._theirs))
            for number in sorted(self._numbers, key=lambda n: abs(float(n) - node.value))[:_MOST_CONSTANTS]:  # type: ignore[operator]
                yield self._put((start, end), number, whole, UNLIKELY if is_theirs else USUAL + 0.5)
            for step in (1, -1) if isinstance(node.value, int) else ():
                yield self._put((start, end), str(node.value + step), whole, POSSIBLE + 0.7, free=True)
        elif isinstance(node.value, str) and self._source.text[start + 1 : end - 1] == node.value:
            yield from self._siblings(node.value, end - 1, whole)
            inside = start + 1, end - 1
            if "~" in node.value:
                for formula in re.findall(r"\b\w+ *~(?:[^,()\n]|\([^()]*\))+", self._theirs)[
                    :_MOST_CONSTANTS
                ]:
                    formula = re.sub(r"\b(as\.)?factor\(", "C(", formula.strip()).replace("^", "**")
                    yield self._put(inside, formula, node, USUAL + 0.7)
            elif node.value not in self._theirs and not re.search(r"[/\\]|\.\w{2,7}$", node.value):
                known = [word for word in self._columns if re.search(rf"[\"'.]{word}\b", self._source.text)]
                known *= not isinstance(parent, ast.Compare)
                for text in [*self._texts[:_MOST_CONSTANTS], *known[:_MOST_CONSTANTS]]:
                    yield self._put(inside, text, whole, POSSIBLE + 0.6)
            if " " in node.value:
                # A query holds its comparisons as text.
                for found in re.compile(r"[<>]=?").finditer(self._source.text, *inside):
                    yield self._put(found.span(), _BOUNDARIES[found[0]], node, USUAL)


def _numbers(code: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"(?<![\w.])\d*\.?\d+(?:e-?\d+)?(?=L?\b)", code)))


def _texts(code: str) -> list[str]:
    return list(dict.fromkeys(text for _, text in re.findall(r"""(["'])([\w %:<>=+-]+)\1""", code)))
