"""Equal numbers in other units."""

import re
from collections.abc import Iterator, Mapping

from rparity.printed.lines import Number
from rparity.printed.numbers import Status
from rparity.printed.words import abbreviates, words_of

# What follows a number up to the end of its clause, or up to a word that is no label of the next number.
_UNIT = re.compile(r" ?(%|\u2030|percentage points|[^\W\d_][\w/]*)(?= *(?:$|[,;)\]|(])| [a-z]+(?! *[:=]))")
_SPELLED = {"%": "percent", "pct": "percent", "\u2030": "permille", "percentage points": "pp", "\u00b5": "u"}
_NO_UNITS = frozenset(
    ["a", "an", "as", "but", "df", "if", "or", "out", "per", "vs", "has", "had", "not", "ci"]
)
_LONGEST_SYMBOL = 3


def _unit(number: Number) -> str:
    text = number.text.removesuffix("%").rstrip()
    starts = re.finditer(rf"(?<![\w.]){re.escape(text)}(?![\d.]\d|\d)", number.line.text)
    units = {found[1] if (found := _UNIT.match(number.line.text, start.end())) else "" for start in starts}
    unit = units.pop().lower() if len(units) == 1 else ""
    unit = _SPELLED.get(unit, unit).replace("\u00b5", "u").replace("\u03bc", "u")
    return unit if words_of(unit) and unit not in _NO_UNITS else ""


def other_unit(r: Number, port: Number) -> str:
    """A sentence, if two units are not spellings of one, and either is a symbol. Nouns may be synonyms."""
    if port.percent and not r.percent and abs(port.value - r.value) < abs(r.value) < 1:
        says_so = "percent" in r.labels or re.search("%(?![-+\\d.]*[dfgse])|100", r.line.statement)
        return "" if says_so else "R has a share, and the port has the same number as a percentage."
    if r.units == port.units != () and r.percent == port.percent:
        return ""
    theirs, ours = _unit(r), _unit(port)
    has_symbol = any(
        len(unit) <= _LONGEST_SYMBOL or "/" in unit or unit == "percent" for unit in (theirs, ours)
    )
    parts = zip(theirs.split("/"), ours.split("/"), strict=False)
    are_alike = all(a and b and abbreviates(min(a, b, key=len), max(b, a, key=len), 1) for a, b in parts)
    is_converted = abs(port.value - r.value) > abs(r.value) / 2
    if theirs and ours and has_symbol and not (are_alike or is_converted):
        return f"R has it in {theirs!r}, and the port in {ours!r}."
    return ""


def exchanged_units(partners: Mapping[Number, Number]) -> Iterator[tuple[Number, Status, str]]:
    """Two numbers that the port has in each other's units."""
    units = {r: (_unit(r), _unit(port)) for r, port in partners.items() if r.unit and r.unit != port.unit}
    pairs = set(units.values())
    for r, (theirs, ours) in units.items():
        if theirs and ours and theirs != ours and (ours, theirs) in pairs:
            yield r, "differ", f"R has it in {theirs!r}, and the port in {ours!r}."
