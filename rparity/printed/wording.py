"""Whether two lines say the same in their words, and whether the port prints items that R lacks."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from rparity.printed.lines import NEAR, ROW, Line, Number
from rparity.printed.numbers import Status
from rparity.printed.words import words_of

# What stands between the two sides of a contrast, a ratio or a move.
_BETWEEN = re.compile(
    r"(?<=[\w)])[-/\u2013\u2212](?=\w)| [-/\u2013\u2212] "
    r"| ?(?:[-=]>|\u2192) ?| (?:vs?\.?|versus|minus|over|to) ",
    re.IGNORECASE,
)
_BAND = re.compile(r"(?<![\w.-])(\d+)[-\u2013](\d+)(?![\w.-])")
_TOKEN = re.compile(r"\w(?:[\w.-]*\w)?")
_BIN = re.compile(r"([(\[])(-?\d+(?:\.\d+)?), ?(-?\d+(?:\.\d+)?)([)\]])")
_LONGEST_LABEL = 200
_LABEL = re.compile(r"[^\W\d_]\w*(?:[-+\u2212#]{1,3}(?![-+\w.]))?")
_CLAUSE = re.compile(r"[:=,;|]")
_SYMMETRIC = frozenset(words_of("p se sd n df cor r rho tau cov distance kappa overlap abs"))
_INTERVALS = frozenset(words_of("ci pi confidence prediction credible interval limits"))
_NUMBERED = frozenset(words_of("table figure step model section part"))
_DIRECTED = frozenset(words_of("diff estimate ratio or hr rr change effect contrast"))


def conflict(r: Line, port: Line) -> str:
    """A sentence, if each of two lines has a word from the data where the other has a different one."""

    def own(line: Line, other: Line) -> list[str]:
        known = other.words | other.around
        return [
            word
            for word in line.choices
            if word not in other.choices and (word not in known or _is_phrase(word, other))
        ]

    if r.stars is not None and port.stars is not None and r.stars != port.stars:
        return "The marks of significance differ."
    if r.symbols is not None and port.symbols is not None and r.symbols != port.symbols:
        return "The symbols differ."
    theirs, ours = own(r, port), own(port, r)
    ours = ours or [word for word in port.group if word not in r.words | r.around]
    # The 50 of "LC50" is not another word for the p of "p = 0.5".
    are_alike = {word[0].isdecimal() for word in theirs} & {word[0].isdecimal() for word in ours}
    return f"R has {' '.join(theirs)!r} where the port has {' '.join(ours)!r}." if are_alike else ""


def lacks_a_word(r: Line, partners: Sequence[Line]) -> bool:
    """Whether the port's lines are R's but for a word from the data, with nothing in its place."""
    said = {word for line in partners for word in line.words}
    implied = {word for line in partners for number in line.numbers for word in number.labels}
    is_begun = bool(r.is_text and said & _typed(r)) or not said.isdisjoint(r.choices)
    own = {word for word in said - r.words - r.around if not word[0].isdecimal()}
    lost = {word for choice in r.choices for word in choice.split()} - said - implied
    is_list = len(said.intersection(r.choices)) > 1 and bool(lost & _items(r))
    return is_list or (is_begun and not own and bool(lost))


def _items(line: Line) -> set[str]:
    """The words from the data that a line lists between commas, with no number among them."""
    items = line.text.rpartition(":")[2].split(",")
    listed = [words_of(item) for item in items if not re.search(r"(?<![\w-])\d", item)]
    return {word for words in listed for word in words if word in line.choices} if len(listed) > 1 else set()


def lists_more(r: Line, port: Line) -> str:
    """A sentence, if the port's line lists R's items and others."""
    theirs, ours = _items(r) or set(r.choices), _items(port)
    more = ours - r.words - r.around
    return f"Only the port has {' '.join(sorted(more))!r}." if more and theirs and theirs <= ours else ""


def _spellings(line: Line) -> dict[tuple[str, ...], set[str]]:
    """A line's labels as they are written, by their words."""
    found = defaultdict(set)
    for label in _LABEL.findall(line.text[:_LONGEST_LABEL]):
        found[words_of(label)].add(label.replace("\u2212", "-"))
    return found


def look_alikes(lines: Iterable[Line]) -> frozenset[tuple[str, ...]]:
    """The words of the labels in the data that only their case or signs tell apart, as AA and Aa."""
    seen: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for line in {line.text: line for line in lines if line.choices}.values():
        for words, labels in _spellings(line).items():
            seen[words] |= labels if words and set(words) <= set(line.choices) else set()
    return frozenset(
        words
        for words, labels in seen.items()
        if len(labels) > 1 or any(label.endswith(("+", "-")) for label in labels)
    )


def respelled(r: Line, port: Line, alike: frozenset[tuple[str, ...]]) -> str:
    """A sentence, if the port has another of the labels that look ``alike``."""
    ours = _spellings(port) if alike else {}
    for words, labels in _spellings(r).items() if alike else ():
        if words in alike and ours[words] and (lost := labels - ours[words]):
            return f"R has {min(lost)!r} where the port has {min(ours[words] - labels or ours[words])!r}."
    return ""


def turned(r: Number, port: Number) -> str:
    """A sentence, if the same value stands for "a - b" in R and for "b - a" in the port."""
    nearest = {word for word, weight in r.labels.items() if weight >= NEAR}
    if nearest & _SYMMETRIC or (_SYMMETRIC & r.labels.keys() and not _DIRECTED & r.labels.keys()):
        return ""
    theirs, ours = _directions(r.line), _directions(port.line)
    found = sorted((a, b) for a, b in theirs - ours if (b, a) in ours - theirs)
    return "R has {0!r} against {1!r}, and the port {1!r} against {0!r}.".format(*found[0]) if found else ""


def _directions(line: Line) -> set[tuple[str, str]]:
    found, label = set(), line.text[:_LONGEST_LABEL]
    for between in _BETWEEN.finditer(label):
        left = words_of(_CLAUSE.split(label[: between.start()])[-1])[-3:]
        right = words_of(_CLAUSE.split(label[between.end() :])[0])[:3]
        found |= {(a, b) for a in left for b in right if a not in right and b not in left}
    return found


def renumbered(taken: Mapping[Number, Number]) -> Iterator[tuple[Number, str]]:
    """R's numbers that the port prints under another numeric label, such as grade 4 for grade 5.

    A number beside a value is known to be its label if the port has R's label beside another value of the
    same object, or if all its labels are R's moved by one step.
    """
    axes: dict[tuple[int, int], list[tuple[Number, float, set[float]]]] = defaultdict(list)
    for port, r in taken.items():
        for axis, key in enumerate(r.keys):
            if key is not None:
                words = (
                    word for word, weight in port.labels.items() if weight >= ROW and word[0].isdecimal()
                )
                values = {other.value for other in port.line.numbers if other in taken}
                axes[r.owner, axis].append((r, key, set(map(float, words)) - (values - {key})))
    for entries in axes.values():
        # The 2 of "D2" stands beside every value, and so labels none.
        keys = {key for _, key, _ in entries}
        everywhere = set.intersection(*(labels for _, _, labels in entries)) - keys
        for _, _, labels in entries if len(keys) > 1 else ():
            labels -= everywhere
        steps = set.intersection(*({label - key for label in labels} for _, key, labels in entries))
        is_moved = steps and len(keys) > 1
        if is_moved or any(key in labels for _, key, labels in entries):
            for r, key, labels in entries:
                if key not in labels and labels - set(r.keys):
                    yield r, f"R labels it {key:g}, and the port {min(labels - set(r.keys)):g}."


def _label(line: Line, cell: Number | None = None) -> frozenset[str]:
    values = {word for number in line.numbers if not number.fixed for word in words_of(number.text)}
    return line.words - values if line.is_text else frozenset((*line.row, *(cell.name if cell else ())))


def relabelled(partners: Mapping[Number, Number]) -> Iterator[tuple[Number, str]]:
    """R's numbers that the port has under the label of another of R's rows, which it so uses twice."""
    alike: dict[object, dict[Line, tuple[Number, Line]]] = defaultdict(dict)
    for r, port in partners.items():
        ours = port.line
        key = r.line.statement or r.owner, ours.statement or ours.owner, _label(ours), ours.around
        alike[key].setdefault(ours, (r, ours))
    for pairs in (list(found.values()) for found in alike.values() if len(found) > 1):
        said = _label(pairs[0][1])
        meant = max((_label(r.line, r) for r, _ in pairs), key=lambda label: len(label & said))
        for r, ours in pairs:
            own = _label(r.line, r)
            taken, lost = (meant - own) & said, own - meant - said - ours.around
            if taken and lost:
                yield r, f"R has {' '.join(sorted(lost))!r} where the port has {' '.join(sorted(taken))!r}."


def _bins(line: Line) -> Iterator[tuple[str, float, float]]:
    return (
        (left + right, float(a), float(b))
        for left, a, b, right in _BIN.findall(line.text)
        if left + right in ("(]", "[)")
    )


def redated(r: Line, port: Line, unexplained: Container[Number]) -> str:
    """A sentence, if the port has another number in a label such as "2024 Q1", "Week 12" or "18-39"."""
    theirs, ours = (set(_BAND.findall(line.text)) for line in (r, port))
    if r.row and len(theirs) == len(ours) == 1 and theirs != ours and set(*theirs) & set(*ours):
        return f"R's label has {'-'.join(*theirs)} where the port's has {'-'.join(*ours)}."
    bins, own = ({(a, b): ends for ends, a, b in _bins(line)} for line in (r, port))
    if other := next((key for key in bins if own.get(key, bins[key]) != bins[key]), None):
        return f"The bin from {other[0]:g} to {other[1]:g} is closed at other ends in the port."
    for before, word in pairwise(("", *r.row)) if len(r.row) > 1 else ():
        if word.isdecimal() and word not in port.words | port.around:
            for number in port.numbers:
                is_alike = number.name[-1:] == (before,) or len(number.text) == len(word) == 4
                if number in unexplained and number.text.isdecimal() and is_alike:
                    return f"R's label has {word} where the port's has {number.text}."
    return ""


def _is_phrase(word: str, other: Line) -> bool:
    """Whether the other line has the word only inside a longer phrase, as "not significant" has."""
    return any(word in choice.split() for choice in other.choices if " " in choice)


def match_words(
    line: Line,
    r: Sequence[Line],
    port: Sequence[Line],
    alike: frozenset[tuple[str, ...]],
    spent: Mapping[Line, frozenset[str]],
) -> tuple[Status, Line | None, str]:
    """Judge a line of R's that has no number, but words that depend on the data.

    ``spent`` are the words of the port's lines that stand for something else of R's.
    """
    typed = _typed(line)
    wanted = set(line.choices)
    best = max(
        port,
        key=lambda other: (len(typed & other.words), len(wanted & {*other.choices, *other.words})),
        default=None,
    )
    if (
        best
        and 2 * len(typed & best.words) >= len(typed)
        and (typed or wanted & {*best.words, *best.choices})
        and (why := conflict(line, best))
    ):
        return "differ", best, why
    whys = [respelled(line, other, alike) for other in port if alike and wanted <= other.words]
    if whys and all(whys):
        return "differ", best, whys[0]
    is_same_line = best and typed and _typed(best) == typed and all(number.fixed for number in best.numbers)
    if best and is_same_line and (more := [word for word in best.choices if word not in wanted | line.words]):
        return "differ", best, f"Only the port has {' '.join(more)!r}."
    if best and best in _under(typed, port) and (more := _other_items(best, line)):
        return "differ", best, f"Only the port has {' '.join(more)!r}."
    for other in (other for other in port if wanted <= other.words and not other.numbers):
        if why := _exchanged_words(line, other) or _longer_list(line, other):
            return "differ", other, why
    listed = tuple(word for word in words_of(best.text) if word in wanted) if best else ()
    if line.sort_keys and sorted(listed) == sorted(line.choices) and listed != line.choices:
        return "differ", best, "R has sorted these, and the port has them in another order."
    if own := _under(typed, port):
        printed = {word for other in own for word in (*other.words, *other.choices)}
    else:
        printed = {
            word
            for other in port
            for word in (*other.words, *other.choices, *other.around)
            if other not in spent or (word not in spent[other] and word not in other.around)
        }
    if wanted <= printed:
        return "agree", best, ""
    if best and is_same_line and wanted & best.words:
        return (
            "differ",
            best,
            f"Only R has {' '.join(word for word in line.choices if word not in printed)!r}.",
        )
    # A sentence that R chose is missing, and the port has one that R could have chosen instead.
    said = {choice for other in r for choice in other.choices}
    others = (
        other for other in port if other.choices and not _typed(other) and said.isdisjoint(other.choices)
    )
    if not typed and (instead := next((o for o in others if all(" " in c for c in o.choices)), None)):
        return "differ", instead, "The port chose another sentence."
    return "missing", None, ""


def _exchanged_words(r: Line, port: Line) -> str:
    """A sentence, if two of R's words from the data stand after each other's labels."""

    def labels(line: Line) -> dict[str, str]:
        pairs = pairwise(words_of(line.text))
        return {label: word for label, word in pairs if word in r.choices and label not in r.choices}

    theirs, ours = labels(r), labels(port)
    wrong = [label for label in theirs if ours.get(label, theirs[label]) != theirs[label]]
    return (
        f"R has {theirs[wrong[0]]!r} after {wrong[0]!r}, and the port {ours[wrong[0]]!r}."
        if wrong[1:]
        else ""
    )


def _longer_list(r: Line, port: Line) -> str:
    """A sentence, if the port lists R's items and, right beside them, others from the data."""
    tokens = [(found, {*words_of(found[0])}) for found in _TOKEN.finditer(port.text)]
    is_item = [words <= r.words and not words.isdisjoint(r.choices) for _, words in tokens]
    for i, ((first, one), (second, other)) in enumerate(pairwise(tokens)):
        between = port.text[first.end() : second.start()].strip("'\"")
        if is_item[i] != is_item[i + 1] and (
            between.startswith(",") or (between == " " and sum(is_item) > 1)
        ):
            token, words = (second, other) if is_item[i] else (first, one)
            if (own := words - r.words - r.around) and own <= {*port.choices}:
                return f"Only the port has {token[0]!r}."
    return ""


def _other_items(port: Line, r: Line) -> list[str]:
    """What the port lists between commas, beside R's items, that R does not."""
    items = {item: set(words_of(item)) for item in port.text.rpartition(":")[2].split(",")}
    if port.numbers or all(words.isdisjoint(r.choices) for words in items.values()):
        return []
    known = r.words | r.around
    return [item.strip() for item, words in items.items() if words & set(port.choices) and not words & known]


def _under(title: frozenset[str], port: Sequence[Line]) -> list[Line]:
    """The port's lines that have most of a title's words, each with the bare list that may follow it."""
    shared = [len(title & line.words) for line in port]
    most, found, is_open = max(shared, default=0), [], False
    for line, count in zip(port, shared, strict=True) if 2 * most > len(title) else ():
        is_open = count == most or (
            is_open and bool(line.is_text and line.choices) and not _typed(line) - line.around
        )
        found += [line] * is_open
    return found if any(line.words - title for line in found if not line.numbers or line.choices) else []


def _typed(line: Line) -> frozenset[str]:
    """The words of a line that stand in the code."""
    chosen = {word for choice in line.choices for word in choice.split()}
    return frozenset(word for word in line.words - chosen if not word[0].isdecimal())


def restated(r: Sequence[Line], port: Sequence[Line]) -> Iterator[tuple[Line, Line, str]]:
    """Two lines that state different constants in the same words, such as the level of an interval."""
    theirs, ours = _constants(r), _constants(port)
    for key in theirs.keys() & ours.keys():
        only_r, only_port = theirs[key].keys() - ours[key].keys(), ours[key].keys() - theirs[key].keys()
        if only_r and only_port:
            a, b = theirs[key][min(only_r)], ours[key][min(only_port)]
            yield a.line, b.line, f"R states {a.text} where the port states {b.text}."


def _constants(lines: Sequence[Line]) -> dict[tuple[object, ...], dict[Any, Number]]:
    found: dict[tuple[object, ...], dict[Any, Number]] = defaultdict(dict)
    for number in (number for line in lines for number in line.numbers if number.fixed):
        after = words_of(number.unit)
        if number.bound and number.name[-1:] not in ((), ("p",)):
            found[number.name[-1], number.bound[0]][number.value, number.bound] = number
        elif number.name[-1:] == ("per",) and after[:1] not in (("k",), ("thousand",), ("million",)):
            found["per",][number.value] = number
        elif number.percent and _INTERVALS.intersection(after):
            found["interval",][number.value] = number
        elif after and number.name and number.name[-1] not in _NUMBERED:
            found[number.name[-1], *after][number.value] = number
    return found


def unsaid(r: Sequence[Line], port: Sequence[Line], sentences: Iterable[str]) -> Iterator[Line]:
    """The port's lines that are one of the ``sentences`` which R prints on a condition, and has not."""
    left = {frozenset(words_of(text)) for text in sentences} - {line.words for line in r}
    return (line for line in port if len(line.words) > 1 and line.words in left and not line.numbers)


def filled_in(line: Line, unexplained: Sequence[Number]) -> Line | None:
    """The port's line that lists something where R's, in the same words, lists nothing."""
    if line.numbers or line.choices or not line.text.endswith(":"):
        return None
    return next((number.line for number in unexplained if _typed(number.line) == line.words), None)


def surplus(taken: Mapping[Number, Number], unexplained: Sequence[Number]) -> Iterator[tuple[Number, Number]]:
    """R's number and the port's, wherever a list of R's is longer in the port.

    That is a list of whole numbers in a line, or the lines that one statement prints for each group.
    ``taken`` gives R's partner for each of the port's numbers that has one.
    """
    lines = {port.line: r for port, r in taken.items()}
    statements = {
        (line.statement, _typed(line), len(line.numbers)): r for line, r in lines.items() if line.statement
    }
    for number in unexplained:
        line = number.line
        if r := lines.get(line):
            are_whole = all(each.value % 1 == 0 for each in line.numbers)
            if (
                number.in_list
                and are_whole
                and _typed(line)
                and _typed(line) == _typed(r.line)
                and not line.choices
            ):
                yield r, number
        elif (r := statements.get((line.statement, _typed(line), len(line.numbers)))) and r.line.statement:
            is_keyed = len(line.numbers) > 1 and line.numbers[0].value % 1 == 0
            if (line.choices and r.line.choices) or (is_keyed and _typed(line)):
                yield r, number
