"""Printed text as lines of numbers, each with the words that label it."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate

import pandas as pd

from rparity.printed.confidence import mark_levels
from rparity.printed.labelling import are_column_keys, is_in_columns, label_numbers
from rparity.printed.lines import NEAR, ROW, Line, Number
from rparity.printed.precision import Declared
from rparity.printed.words import CALENDAR, as_whole_words, words_of

_MONTH = (
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?"
    "|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_NUMBER = re.compile(
    r"""(?:(?<![\w.])|(?=[<>\u2264\u2265]))(?:
        (?P<date>\d{4}-\d\d-\d\d|(?:DAY\ MONTH|MONTH\ DAY,)\ (?:19|20)\d\d(?!\d|\.\d))
        (?:[ T](?P<time>\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?))?
      | (?P<word>-?(?:Inf|inf)|NaN|nan|NA|<NA>|TRUE|FALSE|True|False)(?!\w)
      | (?P<bound>(?:(?:<|(?<![-=])>)=?|[\u2264\u2265])\s*)?
        (?P<sign>(?<![%)\]])[-\u2212+])?[$\u20ac\u00a3]?(?P<after>(?<=[$\u20ac\u00a3])-)?
        (?P<digits>[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)(?:[eE](?P<power>[-+]?\d+))?
        (?![\d_]|\.\d|(?:st|nd|rd|th)\b)(?P<percent>\s?%)?
    )""".replace("MONTH", _MONTH).replace("DAY", r"(?:0?[1-9]|[12]\d|3[01])"),
    re.VERBOSE,
)
# What R, pandas and numpy print around a value, and what a log puts before it.
_FURNITURE = re.compile(
    r"^ *\[\d+,?\]|\[,\d+\]|\[\[\d+\]\]|\x1b\[[\d;]*m|\b(?:np\.)?u?(?:float|int)\d+\b|^Name: .*, dtype: .*"
    r"|^attr\(,"
    r"|\[\d+ rows x \d+ columns\]|^shape: \(.*|^Signif\. codes:.*|^# A tibble.*|\S*/\S+\.[A-Za-z]\w{0,6}\b"
)
_AFTER_NAME = re.compile(r" ?(?:\([^()]*\))?['\"]? *[=:]? *$")
_BEFORE_NAME = re.compile(r".*(?:[,;:=|({]|  |\d\.\d+)")
_BEFORE_DF = re.compile(r"(?<!\w)(?:[tFHr]|[Cc]hi-?(?:2|sq\w*)|\u03c7[2\u00b2])\($")
_MULTIPLIES = re.compile(r" ?\* ?[^\W\d]")
_AS_DF = re.compile(r" (?:DF|df|dof|degrees of freedom)\b(?! *[=:(]| +\d)")
_PLUS_MINUS = re.compile(r" ?(?:\+/?-|\u00b1) ?")
_JOINING = re.compile(r" ?(?:\+/?-|\u00b1|to|[-\u2013]) ?")
# In code, the text in quotes and the names of functions, which may print them as a title.
_TYPED = re.compile(r"\"[^\"]*\"?|'[^']*'?|[\w.]+\(")
_TEXTS = re.compile(r"""\b(?:c|list)\(((?:\s*(?:[\w.]+ ?= ?)?(?:"[^"]*"|'[^']*'),?){2,})\s*\)""")
_FORMAT = re.compile(r"(?:[:%][-+<>^]?\d*,?|^)\.\d+[efg%]")
_PLACEHOLDER = re.compile(r"%[-+\d.]*[a-z]")
_LIMIT = re.compile(r"(?:[pP](?:[- ]value)?)? ?([<>] ?0?\.0\d+)")
_ASSIGNED = re.compile(r"(\w+) ?= ?-?\d")
_SYMBOLS_OF_R = frozenset("pnk")
_UNIT = re.compile(r"\s?([A-Za-z\u00b5]+(?:/[A-Za-z\u00b5]+)*)\b")
_STARS = re.compile(r"(?<![\w*])\*{1,4}(?![\w*])|(?<=\d)\*{1,4}(?![\w*])")
_BRACKET = re.compile(r"[$\u20ac\u00a3]?\([$\u20ac\u00a3]?(?:%[\d.,]*[a-z]\)|\{.*\}\))?")
# Arrows, triangles, ticks, crosses and daggers.
_SYMBOLS = re.compile("[\u2020\u2021\u2191\u2193\u2197\u2198\u25b2-\u25bf\u26a0\u2705\u2713-\u2718\u274c]")
_BOLD = re.compile(r"(?<![\w*])\*+\w")
_RELATIONS = {0x2264: "<=", 0x2265: ">="}
_SIGNS = {"$": "usd", "\u20ac": "eur", "\u00a3": "gbp"}
_IN_UNITS = re.compile(r" ?\u00b0?[A-Za-z][\w/]*(?: (?:per|an?|each) [A-Za-z]+)?| ?/ ?[A-Za-z]+")
_NAMED_THING = re.compile(r"[A-Z][\w'-]*(?: [A-Z][\w'-]*)*|[^\W\d]\w*")
_NAMED = {"true": 1.0, "false": 0.0, "inf": math.inf, "-inf": -math.inf}
# A library prints to a precision of its own choosing, so its digits are taken as they are shown.
_OWN_TEXT = re.compile(r"\b(?:cat|message|paste0?|sprintf|glue|writeLines|inline|print)\(")
_ONLY_PRINTS = re.compile(r"print\([\w.:]+\([\w.$, =]*\)\)")
_LIBRARY_TEXT = re.compile(r"capture\.output|kable|summary|tabulate|\.to_\w+\(|toString|format\.pval|xtable")
_TAKEN_AS_SHOWN = 5
_LONGEST_NAME = 60
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Piece:
    """Text, the code that printed it, and the caller's number for it."""

    text: str
    code: str
    owner: int


class Author:
    """What one side's code says of its printout.

    ``choices`` are the phrases that it picks by a condition, and ``levels`` the texts in its data, by column.
    """

    def __init__(
        self,
        code: str,
        literals: Iterable[str],
        choices: Iterable[str] = (),
        levels: Mapping[str, object] | None = None,
    ) -> None:
        self.declared = Declared.by(code)
        self._only_formats = not re.search("round|signif", code)
        self._formats: dict[str, Declared] = {}
        self.literals, self.levels = set(literals), levels or {}
        self._names = {*words_of(code)}.difference(*map(words_of, self.literals & self.levels.keys()))
        # Code may list the days and months, but the data picks one.
        self._names = self._names - CALENDAR | {"intercept"}
        self.words = {word for text in self.literals for word in _said(text)} - CALENDAR
        self.data = {word for text in (*self.levels, *_TEXTS.findall(code)) for word in words_of(text)}
        self.choices = set(choices)
        limits = (_LIMIT.fullmatch(text) for text in self.choices)
        self.limits = {found[1].replace(" ", "") for found in limits if found}
        # In a file, whose lines come from no statement, only a colon shows that a word was typed.
        typed = (line for text in self.literals - self.choices for line in text.splitlines())
        self.labels = [frozenset(_said(_PLACEHOLDER.sub(" ", line))) for line in typed if ":" in line]
        self._sentences = "\n".join(self.choices)
        self.symbols = set(_SYMBOLS.findall("".join(self.literals)))
        self.brackets_losses = "parens" in code or bool(
            re.search(r"[<>]=?\s*0\b(?!\.\d*[1-9])", code) and any(map(_BRACKET.fullmatch, self.choices))
        )
        self.fixed = {key for text in self.literals for key in _neighbours(_PLACEHOLDER.sub("?", text))}

    def declared_in(self, statement: str) -> Declared:
        """Where no value is ever rounded, a statement's own formats say how finely it prints."""
        if statement not in self._formats:
            self._formats[statement] = Declared.by(statement) if self._only_formats else self.declared
        return own if (own := self._formats[statement]).significant else self.declared

    def from_data(self, words: Iterable[str]) -> tuple[str, ...]:
        return tuple(word for word in words if word not in self._names)

    def peers_in(self, text: str) -> tuple[str, ...]:
        """The two values of one column of the data that a text names, if there are just two, in its order."""
        columns = defaultdict(list)
        for name in dict.fromkeys(_NAMED_THING.findall(text)):
            for part in self.levels.keys() & {name} or filter(self.levels.__contains__, name.split()):
                columns[self.levels[part]].append(part)
        return next((tuple(names) for names in columns.values() if len(names) == 2), ())

    def says(self, phrase: str) -> bool:
        """Whether the code has the phrase, by itself or within a sentence that it may choose."""
        return phrase in self.literals or bool(re.search(as_whole_words(phrase), self._sentences))


def _said(literal: str) -> tuple[str, ...]:
    return words_of(_FORMAT.sub(" ", literal))


def _sides(text: str, start: int, end: int) -> tuple[tuple[str, str, str], ...]:
    before, after = text[:start].split()[-1:], text[end:].split()[:1]
    number = text[start:end].strip("% ")
    return (*((word, number, "") for word in before), *(("", number, word) for word in after))


def _neighbours(text: str) -> Iterator[tuple[str, str, str]]:
    text = text.replace("%%", "%")
    for found in _NUMBER.finditer(text):
        yield from (key for key in _sides(text, *found.span()) if re.search(r"[^\W\d]", key[0] + key[2]))


def _lines(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """Several calls of cat may print one line."""
    current: list[Piece] = []
    for piece in pieces:
        *ended, rest = piece.text.replace("\r", "\n").split("\n")
        for text in ended:
            yield [*current, Piece(text, piece.code, piece.owner)]
            current = []
        current += [Piece(rest, piece.code, piece.owner)] * bool(rest)
    if current:
        yield current


def _is_bracketed(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start] == "(" and text[end : end + 1] == ")"


def _clock(time: str) -> tuple[float, float]:
    hours, minutes, *seconds = map(float, time.replace(",", ".").split(":"))
    return 3600 * hours + 60 * minutes + sum(seconds), 1.0 if seconds else 60.0


def _number(found: re.Match[str], line: Line, piece: Piece, author: Author) -> Number | None:
    text = found[0].strip()
    if found["word"]:
        return Number(_NAMED.get(text.lower(), math.nan), text, line, piece.owner)
    if found["date"]:
        try:
            day = pd.Timestamp(found["date"]).date()
        except ValueError:
            return None
        # Today's date tells when the script ran.
        is_stamp = abs((day - date.today()).days) <= 1
        clock = _clock(found["time"]) if found["time"] else None
        return None if is_stamp else Number((day - _EPOCH).days, text, line, piece.owner, clock=clock)
    digits, power = found["digits"].replace(",", ""), max(-400, min(400, int(found["power"] or 0)))
    value = float(f"{digits}e{power}") * (-1 if (found["sign"] or found["after"] or "+") != "+" else 1)
    shown = float(f"1e{power - len(digits.partition('.')[2])}")
    # A trailing zero was printed on purpose.
    is_padded = "." in digits and digits.endswith("0") and not digits.endswith(".0")
    is_long = len(digits.replace(".", "").strip("0")) >= _TAKEN_AS_SHOWN
    is_plain = _OWN_TEXT.search(piece.code) and not _LIBRARY_TEXT.search(piece.code)
    # Columns that the code has no text of its own for were laid out by a library.
    is_plain = is_plain and not (is_in_columns(found.string) and _ONLY_PRINTS.fullmatch(piece.code))
    is_doubtful = not (is_padded or is_long) and (is_plain or "." not in digits)
    place = author.declared_in(piece.code).last_place(value, shown) if is_doubtful else shown
    bound = (found["bound"] or "").strip().translate(_RELATIONS)
    return Number(value, text, line, piece.owner, place, {}, bound, bool(found["percent"]))


def stars_of(text: str) -> tuple[str, ...]:
    return tuple(_STARS.findall(text))


def _name(text: str, found: re.Match[str]) -> tuple[str, ...]:
    if _MULTIPLIES.match(text, found.end()):
        return ()
    lead = text[max(0, found.start() - _LONGEST_NAME) : found.start()]
    words = words_of(_BEFORE_NAME.sub("", _AFTER_NAME.sub("", lead, 1), 1))
    return (
        ("df",)
        if _AS_DF.match(text, found.end()) and lead.endswith((" on ", " and ", " with ", "(", ", "))
        else words
    )


def _read_numbers(
    text: str, parts: Sequence[Piece], line: Line, author: Author
) -> Iterator[tuple[Number, tuple[int, int]]]:
    """Each number of a text that the ``parts`` make up, with its span."""
    ends, last = list(accumulate(len(part.text) for part in parts)), None
    for found in _NUMBER.finditer(text):
        piece = parts[min(bisect(ends, found.start()), len(parts) - 1)]
        if not (number := _number(found, line, piece, author)):
            continue
        number.fixed = not author.fixed.isdisjoint(_sides(text, *found.span()))
        # A limit that the code puts in the place of a small p-value is a result.
        number.fixed &= not (number.bound and number.text.replace(" ", "") in author.limits)
        if author.brackets_losses and _is_bracketed(text, *found.span()):
            number.value = -abs(number.value)
        number.unit = unit[1] if (unit := _UNIT.match(text, found.end())) else ""
        signs = (word for sign, word in _SIGNS.items() if sign in found[0])
        after = _IN_UNITS.match(text, found.end())
        number.units = (*signs, *words_of(after[0] if after else ""))
        number.name = _name(text, found)
        if _BEFORE_DF.search(text, max(0, found.start() - _LONGEST_NAME), found.start()):
            number.name = ("df",)
            number.label(number.name, NEAR + ROW)
        if last and (between := text[last[1] : found.start()].strip()) in ("", ",", "and"):
            if between and ("df",) in (last[0].name, number.name) and () in (last[0].name, number.name):
                last[0].name, number.name = ("df", "1"), ("df", "2")
            elif "[" in text[: last[1]]:
                number.name = last[0].name
        if last and last[0].name and number.name in (("vs",), ("versus",)):
            last[0].name, number.name = (*last[0].name, "1"), (*last[0].name, "2")
        if last and not text[last[1] : found.start()].strip(", "):
            number.in_list = last[0].in_list = True
        if last and _PLUS_MINUS.fullmatch(text, last[1], found.start()):
            number.label(["se", "sd"], ROW)
        if last and last[0].unit in ("", "to") and _JOINING.fullmatch(text, last[1], found.start()):
            last[0].unit = number.unit
        last = number, found.end()
        yield number, found.span()


def numbers_in_cell(text: str, line: Line, author: Author) -> list[Number]:
    """Those of a formatted cell, such as "1.2 (0.9-1.5)". A label like "Week 12" has none."""
    found = [number for number, _ in _read_numbers(text, [Piece(text, "", line.owner)], line, author)]
    words = words_of(_NUMBER.sub("#", text))
    is_measured = any(number.percent or "." in number.text for number in found)
    has_unit_alone = len(words) == 1 and bool(found) and words == words_of(found[-1].unit)
    return found if not words or is_measured or has_unit_alone else []


def read_lines(pieces: Sequence[Piece], author: Author, other: Author) -> list[Line]:
    """The lines of a printout. ``other`` is the author of the one that it will be compared with."""
    phrases = sorted(filter(words_of, author.choices | other.choices), key=len, reverse=True)
    shared = (phrase for phrase in phrases if author.says(phrase) and other.says(phrase))
    chosen = re.compile("|".join(map(as_whole_words, shared)) or "(?!)")
    has_stars = any(
        re.search(r"\d\)?\s*\*{1,3}(?![\w*])", piece.text) and not _BOLD.search(piece.text)
        for piece in pieces
    )
    has_symbols = not author.symbols.isdisjoint(other.symbols)
    quoted_data = other.words | author.data | other.data
    lines: list[Line] = []
    header, heading, previous = "", frozenset[str](), frozenset[str]()
    above: tuple[str, ...] = ()
    depth = 0
    for parts in _lines(pieces):
        text = _FURNITURE.sub(
            lambda found: " " * len(found[0]), "".join(part.text for part in parts).expandtabs(1)
        )
        if not re.search(r"\w", text):
            header = header if text.strip() else ""
            continue
        line = Line(" ".join(text.split()), parts[-1].owner, frozenset(words_of(text)))
        line.statement, line.is_text, line.heading = parts[-1].code, True, header
        line.stars = stars_of(text) if has_stars else None
        line.symbols = frozenset(_SYMBOLS.findall(text)) if has_symbols else None
        spans: list[tuple[int, int]] = []
        for number, span in _read_numbers(text, parts, line, author):
            line.numbers.append(number)
            spans.append(span)
        typed = {word for part in parts for text in _TYPED.findall(part.code) for word in _said(text)}
        rest = words_of(_NUMBER.sub("#", chosen.sub(" ", text)))
        assigned = {word for name in _ASSIGNED.findall(text) for word in words_of(name)}
        typed |= assigned & _SYMBOLS_OF_R if line.statement else assigned & (author.words | _SYMBOLS_OF_R)
        if (
            not (line.numbers or line.statement)
            and text.strip() in author.literals
            and text.strip() not in author.choices
        ):
            # A file's title stands whole in the code.
            typed |= set(rest)
        if not line.statement:
            typed.update(*(words for words in author.labels if words <= line.words))
        # Without a number, data that only one side has in quotes is all that a line has to say.
        data = other.words if line.numbers else quoted_data
        from_data = [
            word for word in rest if word not in typed and (word not in author.words or word in data)
        ]
        # A whole sentence of the code's is no choice, though the other side may choose one of its words.
        picked = (
            x
            for x in chosen.findall(text)
            if x in author.choices or text.strip() not in author.literals or x == text.strip()
        )
        line.chosen = tuple(" ".join(words_of(phrase)) for phrase in picked)
        line.choices, line.from_data = (*line.chosen, *from_data), author.from_data(from_data)
        line.peers = author.peers_in(text) if len(from_data) > 1 else ()
        # An indented line goes on from a line that names a group and has numbers of its own.
        indent = len(text) - len(text.lstrip())
        if indent > depth + 1 and above and not is_in_columns(text):
            line.around = heading | previous | frozenset(above)
        else:
            line.around, above = heading | previous, words_of(_NUMBER.sub("#", text.partition(":")[0]))
            above, depth = above if line.numbers and ":" in text else (), indent
        if lines and line.numbers and text.startswith(" ") and not is_in_columns(text):
            line.group = lines[-1].group if lines[-1].numbers else lines[-1].choices
        has_headings = label_numbers(line, text, spans, header)
        line.is_tabled = has_headings and is_in_columns(text) and len(line.numbers) > 1
        if has_headings and lines and lines[-1].words is heading:
            # The headings of columns label their numbers, and are no result themselves.
            lines[-1].choices = ()
        if not header and are_column_keys(line, text):
            header = text
        elif all(number.fixed for number in line.numbers):
            # pandas puts the name of the index on a line of its own, under the headings.
            if header[: len(text.rstrip())].isspace() and not text[0].isspace():
                text = header
            is_second = header and all(number.fixed for number in lines[-1].numbers)
            header, heading, previous = text, line.words, heading if is_second else frozenset()
        elif lines and lines[-1].owner != line.owner and len(line.numbers) == 1 and len(rest) > 1:
            header = ""
        lines.append(line)
    mark_levels(lines)
    return lines
