"""How finely a number was printed.

``0.5`` may be 0.5 to seven digits or 0.46 to one decimal, since both languages drop trailing zeros. So a
number counts as rounded only to a precision that the code asks for somewhere.
"""

import math
import re
from dataclasses import dataclass

_DEFAULT_SIGNIFICANT = 7
_FORMAT = re.compile(r"[%:][^\s%:{}.]{0,6}\.(\d+)([feEgG%])|\{\w*:,?\.(\d)\}")
_ROUNDING = re.compile(r"\b(round|around|signif|fmt|kable|formatC|format|format\.pval|print|prettyNum)\(")
_AS_ARGUMENT = re.compile(r"\b(round|signif)\s*,\s*(?:digits\s*=\s*)?(\d+)")
_OPTION = re.compile(r"\b(digits|precision|decimals|nsmall)[\"']?\s*[=,]\s*(\d+)")
_FOR_COLUMNS = re.compile(r"(?:\bdigits\s*=\s*c\(|\.round\(\{)([^)]*)")
_ACCURACY = re.compile(r"\baccuracy\s*=\s*0?\.(0*)1")
_SCALES = re.compile(r"\b(percent|comma|dollar)\(|%d|%i")


@dataclass(frozen=True)
class Declared:
    """The numbers of decimals, and of significant digits, to which some code rounds."""

    decimals: frozenset[int] = frozenset()
    significant: frozenset[int] = frozenset()

    @classmethod
    def by(cls, code: str) -> "Declared":
        decimals, significant = set(), set()
        for count, kind, bare in _FORMAT.findall(code):
            if kind in ("f", "%"):
                decimals.add(int(count))
            else:
                significant.add(int(count or bare) + (kind in ("e", "E")))
        for call in _ROUNDING.finditer(code):
            if call[1] in ("round", "around", "signif"):
                given = _last_argument(
                    code, call.end(), is_method=code[call.start() - 1 : call.start()] == "."
                )
                (significant if call[1] == "signif" else decimals).update(given)
            elif call[1] in ("formatC", "format.pval"):
                significant.add(4)
        for function, count in _AS_ARGUMENT.findall(code):
            (significant if function == "signif" else decimals).add(int(count))
        for option, count in _OPTION.findall(code):
            decimals.add(int(count))
            significant.update([int(count)] * (option == "digits"))
        for counts in _FOR_COLUMNS.findall(code):
            decimals.update(map(int, re.findall(r"(?<![\w.])\d+", counts)))
        decimals.update(len(zeros) + 1 for zeros in _ACCURACY.findall(code))
        decimals.update(range(3) if _SCALES.search(code) else ())
        return cls(frozenset(decimals), frozenset(significant))

    def __bool__(self) -> bool:
        return bool(self.decimals or self.significant)

    def last_place(self, value: float, shown: float) -> float:
        """The place to which a value was rounded, given the last place that shows."""
        size = math.floor(math.log10(abs(value))) + 1 if value and math.isfinite(value) else None
        places = [10.0**-count for count in self.decimals]
        if size is not None:
            places += [10.0 ** (size - count) for count in (*self.significant, _DEFAULT_SIGNIFICANT)]
        possible = [place for place in places if place <= shown * 1.001]
        return max(possible, default=0.0 if size is None else shown)


def _last_argument(code: str, start: int, *, is_method: bool) -> list[int]:
    """The digits that a call of ``round`` asks for. Without any it is 0; from a variable it could be any."""
    depth, comma = 1, None
    for position in range(start, min(len(code), start + 2000)):
        depth += (code[position] in "([{") - (code[position] in ")]}")
        if depth == 1 and code[position] == ",":
            comma = position + 1
        if depth == 0:
            last = code[comma or start : position].rpartition("=")[2].strip().rstrip("L")
            if last.isdecimal() and (comma or is_method or code[start:position].strip().isdecimal()):
                return [int(last)]
            return list(range(7)) if comma or (is_method and last) else [0]
    return []
