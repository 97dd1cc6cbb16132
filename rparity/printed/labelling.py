"""Which words of a line, and of the headings above it, label each of its numbers."""

import re
from collections import defaultdict
from itertools import pairwise

from rparity.printed.lines import FAR, NEAR, ROW, Line, Number
from rparity.printed.words import words_of

_CELL = re.compile(r"\||\t|[\u2502\u2506]")
_ASSIGNED = re.compile(r"[:=] *\S")
_RANGE = re.compile(r" (?:from \S+ to|between \S+ and) \S+")
_STRAIGHT_LINE = re.compile(
    r"= -?[\d.,]+(?P<first> ?\*? ?[A-Za-z]\w*)? [-+] [\d.,]+(?(first)(?![\d.,]* ?[*\w])| ?\*? ?[A-Za-z])"
)
_LONGEST_FACTOR = 4
_ON_AVERAGE = re.compile(r"(?: [a-z]+){0,3} (?:on|at the) (average|mean|median)\b")
_ASIDE = re.compile(r"\(| of ")
_SENTENCE = re.compile(r": .*[(\[]")
_CLOSED = re.compile(
    r" ?/?[^\W\d][^,;:()]*(?:[,;] |\)| and $)|[ -]?[a-z]+: | [a-zA-Z][\w/]* (?=(?:at|with|from|for|on) )"
)


def is_in_columns(text: str) -> bool:
    return "  " in text.strip() or len(_CELL.findall(text)) > 1


def are_column_keys(line: Line, text: str) -> bool:
    """Whether a line is the headings of a table whose columns are years, or other evenly spaced numbers."""
    values = [number.value for number in line.numbers]
    steps = {after - before for before, after in pairwise(values)}
    are_years = len(values) > 1 and all(1800 < value < 2200 for value in values)
    is_even = len(values) > 2 and len(steps) == 1 and min(steps) > 0
    return (
        is_in_columns(text)
        and all(number.text.isdecimal() for number in line.numbers)
        and (are_years or is_even)
    )


def label_numbers(line: Line, text: str, spans: list[tuple[int, int]], header: str) -> bool:
    """Label a line's numbers, and say whether they stand in columns under the header."""
    own = [(number, span) for number, span in zip(line.numbers, spans, strict=True) if not number.fixed]
    if not own:
        return False
    starts = [0, *(end for _, (_, end) in own)]
    before = [words_of(text[start:begin]) for start, (_, (begin, _)) in zip(starts, own, strict=False)]
    everything = {word for words in before for word in words} | set(words_of(text[starts[-1] :]))
    after: list[tuple[str, ...]] = [()] * len(own)
    # In "12 cards, exposure 75.3", each clause labels its own number.
    for position, (start, (_, (begin, _))) in enumerate(zip(starts[1:], own[1:], strict=False)):
        if closed := _CLOSED.match(text, start, begin):
            after[position], before[position + 1] = words_of(closed[0]), words_of(text[closed.end() : begin])
    following = [
        words_of(text[end:begin])
        for end, begin in zip(starts[1:], [*(a for _, (a, _) in own[1:]), None], strict=True)
    ]
    if (
        not text[: own[0][1][0]].strip()
        and all(following)
        and len(following[-1][0]) > 2
        and not any(word and rest for word, rest in zip(after, before[1:], strict=False))
        and not (is_in_columns(text) or _ASSIGNED.search(text))
    ):
        # In "3 lines, 500 policies", every number comes before its words.
        for (number, _), words in zip(own, following, strict=True):
            number.label([*line.around, *everything], FAR)
            number.label(words[:3], NEAR)
            number.name = words[:3]
        return False
    is_row = not all(before) or len(_CELL.findall(text)) > 1
    header = "" if _SENTENCE.search(text) and not is_in_columns(text) else header
    runs: dict[int, list[Number]] = defaultdict(list)
    leader = 0
    for position, ((number, (start, end)), words) in enumerate(zip(own, before, strict=True)):
        leader = position if words else leader
        if ":" in text[starts[position] : start]:
            runs[leader].clear()
        runs[leader].append(number)
        number.label(line.around, FAR)
        number.label(everything, FAR)
        number.label(before[0], ROW)
        # In a table the row's words belong to every column alike.
        is_aside = not words and bool(_ASIDE.search(text, starts[leader + 1], start))
        nearest = before[leader][-3:]
        if len(own) > 1 and words and number.name and (position or all(before)):
            # In "dose  b=1.2 mg  se=0.3", neither the row's word nor a unit names the number after it.
            nearest = tuple(word for word in nearest if word in number.name) or nearest
        number.label(() if position and words else before[leader][-3:], ROW)
        number.label(nearest, NEAR if words or (is_row and not is_aside) else ROW)
        number.label(after[position][:1], NEAR)
        if average := _ON_AVERAGE.match(text, end):
            number.label(words_of(average[1]), NEAR)
        if position == len(own) - 1:
            is_own = _CLOSED.match(text, end) or not (words or is_in_columns(text))
            number.label(words_of(text[end:].partition(",")[0])[:1], NEAR if is_own else ROW)
        # A row often starts with its key, such as a week or a dose.
        for key, _ in own[: min(position, 2)]:
            if key.value % 1 == 0 or (key is own[0][0] and len(key.text) < 5):
                number.label([f"{key.value:.15g}"], ROW if key is own[0][0] else FAR)
        if is_row and header:
            number.label(heading := _above(header, text, start, end), NEAR + ROW)
            number.name = heading if heading and len(own) > 1 and not any(before[1:]) else number.name
    for leader, numbers in runs.items():
        for position, number in enumerate(numbers * (len(numbers) > 1)):
            number.label([f"@{position}"], FAR)
        if len(numbers) == 2 and {"ci", "interval", "range", "limit"} & set(before[leader]):
            numbers[0].label(["lower", "min"], NEAR)
            numbers[1].label(["upper", "max"], NEAR)
            numbers[0].name, numbers[1].name = ("lower",), ("upper",)
    _name_limits(text, own)
    _name_a_line(text, own)
    return is_row and len(header.split()) > 1 and (": " not in header or is_in_columns(header))


def _name_limits(text: str, own: list[tuple[Number, tuple[int, int]]]) -> None:
    """In "1.2 (0.9, 1.5)" and "1.2, from 0.9 to 1.5", the two are the limits of the number before them."""
    for (centre, (_, end)), (low, (start, _)), (high, (_, stop)) in zip(own, own[1:], own[2:], strict=False):
        brackets = (text[end:start].strip() + text[stop : stop + 1])[-2:]
        is_range = brackets in ("()", "[]") or _RANGE.fullmatch(
            text[:stop], max(end, text.rfind(" ", 0, start - 1))
        )
        if is_range and (low.value - centre.value) * (high.value - centre.value) < 0:
            low.name, high.name = ("lower",), ("upper",)
            low.percent, high.percent = (centre.percent or limit.percent for limit in (low, high))


def _name_a_line(text: str, own: list[tuple[Number, tuple[int, int]]]) -> None:
    """In "y = 0.4 + 2.1 x", the number that multiplies is the slope."""
    for (one, (start, _)), (other, (_, end)) in pairwise(own):
        if found := _STRAIGHT_LINE.match(text, start - 2, end + _LONGEST_FACTOR):
            slope, intercept = (one, other) if found["first"] else (other, one)
            slope.label(["slope"], NEAR)
            intercept.label(["intercept"], NEAR)


def _above(header: str, text: str, start: int, end: int) -> tuple[str, ...]:
    """The heading of the column in which a number stands."""
    for separator in (_CELL, re.compile(",")):
        cells = separator.split(header)
        if len(cells) > 2 and len(cells) == len(separator.split(text)):
            return words_of(cells[len(separator.findall(text[:start]))])
    headings = [found for found in re.finditer(r"\S+", header) if found.end() > start]
    over = [found[0] for found in headings if found.start() < end]
    # A short number that is aligned by its decimal point ends before its heading begins.
    over = over or [found[0] for found in headings[:1] if not text[end : found.end()].strip()]
    return words_of(" ".join(over))
