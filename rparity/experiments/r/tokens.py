"""R code as the tree that R's own parser gives, with each piece's place in the text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rparity.experiments.calls import Source

_PIPES = ("|>", "%>%")
_CONTROL = ("IF", "FOR", "WHILE", "REPEAT", "'{'")


@dataclass(eq=False)
class Token:
    """``kind`` is as in ``getParseData``."""

    source: Source
    kind: str
    start: int
    end: int
    parent: "Token | None" = field(default=None, repr=False)
    parts: list["Token"] = field(default_factory=list, repr=False)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.line_of(self.start)

    def walk(self) -> Iterator["Token"]:
        pending = [self]
        while pending:
            yield (token := pending.pop())
            pending += reversed(token.parts)

    def is_infix(self, *operators: str) -> bool:
        return len(self.parts) == 3 and not self.parts[1].parts and self.parts[1].text in operators

    @property
    def is_pipe(self) -> bool:
        return self.is_infix(*_PIPES)

    @property
    def function(self) -> str:
        """What a call calls, with its package where that is written. Anything else gives nothing."""
        head = self.parts[0].parts if len(self.parts) > 2 and self.parts[1].kind == "'('" else []
        return self.parts[0].text if head and head[-1].kind == "SYMBOL_FUNCTION_CALL" else ""

    def statements(self) -> Iterator["Token"]:
        """The statements in it that stand alone, in braces or as a branch or loop's body, at any depth."""
        for token in self.walk():
            if token.parts and (token is self or token.parts[0].kind in _CONTROL):
                is_block = token is self or token.parts[0].kind == "'{'"
                before = [None, *token.parts]
                for earlier, part in zip(before, token.parts, strict=False):
                    is_body = is_block or (earlier and earlier.kind in ("')'", "ELSE", "forcond"))
                    if is_body and part.parts and part.parts[0].kind not in (*_CONTROL, "NEXT", "BREAK"):
                        yield part


def plain(source: Source) -> str:
    """The text as R is to parse it, so that its columns count characters."""
    return "".join(" " if c == "\t" else c if c.isascii() else "x" for c in source.text)


def tree_of(source: Source, table: Mapping[str, Sequence[Any]]) -> Token:
    top, starts = Token(source, "file", 0, len(source.text)), source.line_starts
    rows = [row for row in zip(*table.values(), strict=True) if row[-1] != "COMMENT"]
    tokens = {
        number: Token(source, kind, int(starts[line - 1] + column - 1), int(starts[last - 1] + end))
        for line, column, last, end, number, _, kind in rows
    }
    for *_, number, parent, _ in rows:
        tokens[number].parent = owner = tokens.get(parent, top)
        owner.parts.append(tokens[number])
    return top
