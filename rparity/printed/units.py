"""Equal numbers in other units."""

import re
from collections.abc import Iterator, Mapping

from rparity.printed.lines import Match, Number
from rparity.printed.numbers import ratio_of
from rparity.printed.words import abbreviates, words_of

# What follows a number up to the end of its clause, or up to a word that is no label of the next number.
_UNIT = re.compile(
    r" ?(%|\u2030|(?:percentage|basis) points|[^\W\d_][\w/]*)(?= *(?:\.?$|[,;)\]|(])| [a-z]+(?! *[:=]))"
)
_UNIT_BEFORE = re.compile(r"[(\[]([^\W\d_]+/[\w/]+|[kmn\u00b5]?[gmLW]|h|min|ms|s|ha|[kM]Wh)[)\]] *[:=]? *$")
_IN_A_HEADING = re.compile(r"(?:[(\[]|\bin )([A-Za-z\u00b5]+)(?= *(?:[)\]:]|$))")
_SPELLED = {
    "%": "percent",
    "pct": "percent",
    "\u2030": "permille",
    "percentage points": "pp",
    "basis points": "bp",
    "\u00b5": "u",
}
_IN_ASCII = str.maketrans("\u00b5\u03bc\u00b2\u00b3", "uu23")
_NO_UNITS = frozenset(
    ["a", "an", "as", "but", "df", "if", "or", "out", "per", "vs", "has", "had", "not", "ci"]
)
# Only its case tells a milligram from a megagram, a millimetre from millimolar, and a bit from a byte.
_BY_CASE = re.compile(r"(?:M(?:g|W|Wh|J|Pa|Hz|L)|[mnu]M|[kKMGT]B)(?![^/p])")
_SHORTENED = frozenset(["s", "h", "d", "y", "w", "mo", "g", "t", "pp", "hr", "yr", "wk", "pt", "lb", "kt"])
_LONGEST_SYMBOL = 3


def _unit(number: Number) -> str:
    text = number.text.removesuffix("%").rstrip()
    starts = re.finditer(rf"(?<![\w.]){re.escape(text)}(?![\d.]\d|\d)", number.line.text)
    line = number.line.text
    stated = (
        _UNIT.match(line, start.end()) or _UNIT_BEFORE.search(line, 0, start.start()) for start in starts
    )
    units = {found[1] if found else "" for found in stated}
    unit = units.pop() if len(units) == 1 else ""
    unit = unit if _BY_CASE.match(unit) else unit.lower()
    unit = _SPELLED.get(unit, unit).translate(_IN_ASCII)
    return unit if words_of(unit) and unit not in _NO_UNITS else ""


def _is_spelled(short: str, long: str) -> bool:
    """One symbol is seldom short for another: kW is not kWh."""
    are_symbols = len(long) <= _LONGEST_SYMBOL and short not in _SHORTENED
    is_same = short == long or (short == "pp" and long in ("points", "pts"))
    return is_same or (not are_symbols and abbreviates(short.lower(), long, 1))


def _other_unit_above(r: Number, port: Number) -> str:
    """A sentence, if one side has a unit by its number, and the other another of that kind in its heading."""
    theirs, ours = (
        [each.unit] if each.unit else _IN_A_HEADING.findall(each.line.heading) for each in (r, port)
    )
    ratios = {(a, b): ratio for a in theirs for b in ours if (ratio := ratio_of(a, b))}
    if ratios and not (r.unit and port.unit) and 1 not in ratios.values():
        return "R has it in {!r}, and the port in {!r}.".format(*min(ratios))
    return ""


def other_unit(r: Number, port: Number) -> str:
    """A sentence, if two units are not spellings of one, and either is a symbol. Nouns may be synonyms."""
    if port.percent and not r.percent and abs(port.value - r.value) < abs(r.value) < 1:
        says_so = "percent" in r.labels or re.search("%(?![-+\\d.]*[dfgse])|100", r.line.statement)
        return "" if says_so else "R has a share, and the port has the same number as a percentage."
    if why := _other_unit_above(r, port):
        return why
    if r.unit == port.unit and r.units == port.units != () and r.percent == port.percent:
        return ""
    theirs, ours = _unit(r), _unit(port)
    has_symbol = any(
        len(unit) <= _LONGEST_SYMBOL or "/" in unit or unit == "percent" for unit in (theirs, ours)
    )
    parts = zip(theirs.split("/"), ours.split("/"), strict=False)
    are_alike = all(a and b and _is_spelled(*sorted((a, b), key=len)) for a, b in parts)
    # A unit may take several words: "overtime hours" is in h, and "parts per million" is ppm.
    for short, long in ((theirs, port.units), (ours, r.units)):
        are_alike |= len(long) > 1 and short == "".join(word[0] for word in long)
    for short, number in ((theirs, port), (ours, r)):
        second = re.search(rf"{re.escape(number.text)} [a-z]{{4,}} ([a-z]+)$", number.line.text)
        are_alike |= bool(short and second and _is_spelled(short, second[1]))
    is_converted = abs(port.value - r.value) > abs(r.value) / 2
    if theirs and ours and has_symbol and not (are_alike or is_converted):
        return f"R has it in {theirs!r}, and the port in {ours!r}."
    return ""


def exchanged_units(partners: Mapping[Number, Number]) -> Iterator[Match]:
    """Two numbers that the port has in each other's units."""
    units = {r: (_unit(r), _unit(port)) for r, port in partners.items() if r.unit and r.unit != port.unit}
    pairs = set(units.values())
    # In the port's line, the word that R counts one number in may follow another alone.
    moved = {(port.line, r.line, port.unit) for r, port in partners.items() if port.unit != r.unit}
    for r, (theirs, ours) in units.items():
        if theirs and ours and theirs != ours and (ours, theirs) in pairs:
            yield Match(r, "differ", partners[r], f"R has it in {theirs!r}, and the port in {ours!r}.")
        elif (partners[r].line, r.line, r.unit) in moved and words_of(r.unit) and theirs:
            yield Match(r, "coarse", partners[r], f"The port has R's {theirs!r} after another number.")


def _lone_base(number: Number, other: Number) -> str:
    """The word by which its unit goes on past the other's, if the other's line has nothing like it."""
    length = len(other.units)
    if not length or number.units[:length] != other.units:
        return ""
    said = {*other.labels, *other.line.words, *other.line.around}
    said.update(("year",) * any(word.startswith("annual") for word in said))
    for base in filter(str.isalpha, number.units[length:]):
        if not any(_is_spelled(*sorted((base, word), key=len)) for word in said):
            return base
    return ""


def lone_bases(partners: Mapping[Number, Number]) -> Iterator[Match]:
    """An amount on one side that is a rate on the other, as with m3 and m3/ha."""
    for r, port in partners.items():
        for side, base in (("R", _lone_base(r, port)), ("the port", _lone_base(port, r))):
            if base:
                yield Match(r, "coarse", port, f"Only {side} has it per {base!r}.")
