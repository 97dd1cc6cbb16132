"""Whether two lines say the same in their words."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from rparity.printed.lines import NEAR, Line, Number, Status
from rparity.printed.lists import items_of, longer_list, lost_codes, other_items
from rparity.printed.words import SEXES, words_of

# What stands between the two sides of a contrast, a ratio or a move.
_BETWEEN = re.compile(
    r"(?<=[\w)])[-/\u2013\u2212](?=\w)| [-/\u2013\u2212] "
    r"| ?(?:[-=]>|\u2192) ?| (?:vs?\.?|versus|minus|over|to) ",
    re.IGNORECASE,
)
_THAN = re.compile(r"(.*?) (?:than|exceeds|beats|ahead of) ([^(,;]*)")
_LONGEST_LABEL = 200
_LABEL = re.compile(r"[^\W\d_]\w*(?:[-+\u2212#]{1,3}(?![-+\w.]))?")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_CLAUSE = re.compile(r"[:=,;|]")
_SYMMETRIC = frozenset(words_of("p se sd n df cor r rho tau cov distance kappa overlap abs"))
_DIRECTED = frozenset(words_of("diff estimate ratio or hr rr change effect contrast"))


def _unshared(r: Line, port: Line) -> tuple[list[str], list[str]]:
    """The words from the data that only R's line has, and those that only the port's has."""

    def own(line: Line, other: Line) -> list[str]:
        known = other.words | other.around | {SEXES[word] for word in SEXES.keys() & other.choices}
        return [
            word
            for word in line.choices
            if word not in (*other.choices, *other.group) and (word not in known or _is_phrase(word, other))
        ]

    in_heading = [word for word in port.group if word not in {*r.choices, *r.words, *r.around}]
    return own(r, port), own(port, r) or in_heading


def conflict(r: Line, port: Line) -> str:
    """A sentence, if each of two lines has a word from the data where the other has a different one."""
    if r.stars is not None and port.stars is not None and r.stars != port.stars:
        return "The marks of significance differ."
    if r.symbols is not None and port.symbols is not None and r.symbols != port.symbols:
        return "The symbols differ."
    theirs, ours = _unshared(r, port)
    # The 50 of "LC50" is not another word for the p of "p = 0.5".
    are_alike = {word[0].isdecimal() for word in theirs} & {word[0].isdecimal() for word in ours}
    return f"R has {' '.join(theirs)!r} where the port has {' '.join(ours)!r}." if are_alike else ""


def names_in(lines: Iterable[Line]) -> set[tuple[str, bool]]:
    """The words that tell the lines apart, each with whether it comes from the data."""
    return {(word, word in line.from_data) for line in lines for word in line.choices}


def reworded(r: Line, port: Line, names: Container[tuple[str, bool]]) -> str:
    """R's words in a conflict, if the port's may mean the same, since a script made up one or the other.

    They cannot if R has them among its ``names`` for other lines.
    """
    theirs, ours = _unshared(r, port)
    is_data = not {*theirs}.isdisjoint(r.from_data)
    are_data = is_data and not {*ours}.isdisjoint((*port.from_data, *port.group))
    is_chosen = {*theirs} & {*r.chosen} or {*ours} & {*port.chosen}
    is_taken = any((word, is_data) in names for word in ours)
    return " ".join(theirs) if ours and not (are_data or is_chosen or is_taken) else ""


def chosen_apart(r: Sequence[Line], port: Sequence[Line]) -> Iterator[tuple[Line, Line, str]]:
    """R's line about a group, and a line under that group's heading where the port chose another phrase."""
    under = defaultdict(list)
    for line in (line for line in port if line.chosen):
        for word in line.around:
            under[word].append(line)
    phrases: dict[str, set[str]] = defaultdict(set)
    for line in r:
        phrases[line.statement].update(line.chosen)
    for line in (line for line in r if line.numbers and len(line.chosen) == 1):
        group = set(line.choices) - set(line.chosen)
        own = [other for other in under.get(min(group, default=""), ()) if group <= other.around]
        bare = (other for other in own if not other.numbers and {*other.choices} <= {*other.chosen})
        rivals = [other for other in bare if phrases[line.statement] & {*other.chosen}]
        if rivals and not any(line.chosen[0] in other.chosen for other in own):
            yield line, rivals[0], f"R has {line.chosen[0]!r} where the port has {rivals[0].chosen[0]!r}."


def lacks_a_word(r: Line, partners: Sequence[Line]) -> bool:
    """Whether the port's lines are R's but for a word from the data, with nothing in its place."""
    said = {word for line in partners for word in line.words}
    implied = {word for line in partners for number in line.numbers for word in number.labels}
    is_begun = bool(r.is_text and said & r.typed) or not said.isdisjoint(r.choices)
    own = {word for word in said - r.words - r.around if not word[0].isdecimal()}
    lost = {word for choice in r.choices for word in choice.split()} - said - implied
    is_list = len(said.intersection(r.choices)) > 1 and bool(lost & items_of(r))
    return is_list or bool(lost_codes(r, partners) and r.is_text) or (is_begun and not own and bool(lost))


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


def _compared_otherwise(r: Line, port: Line) -> str:
    """A sentence, if a is more than b in R, and b more than a in the port."""
    if (one := _THAN.match(r.text)) and (other := _THAN.match(port.text)):
        more, less, left, right = ({*words_of(side)} for side in (*one.groups(), *other.groups()))
        lost, gained = (more - less) & (right - left), (less - more) & (left - right)
        if any(map(str.isalpha, lost)) and any(map(str.isalpha, gained)):
            return f"R has {max(lost)!r} against {max(gained)!r}, and the port has them the other way round."
    return ""


def is_symmetric(number: Number) -> bool:
    """Whether its words say that it is the same for two groups in either order."""
    words = number.labels.keys()
    is_named = any(number.labels[word] >= NEAR for word in _SYMMETRIC & words)
    return is_named or bool(_SYMMETRIC & words and not _DIRECTED & words)


def turned(r: Number, port: Number) -> str:
    """A sentence, if the same value stands for "a - b" in R and for "b - a" in the port."""
    if why := _compared_otherwise(r.line, port.line):
        return why
    if is_symmetric(r):
        return ""
    theirs, ours = _directions(r.line), _directions(port.line)
    found = sorted((a, b) for a, b in theirs - ours if (b, a) in ours - theirs)
    return "R has {0!r} against {1!r}, and the port {1!r} against {0!r}.".format(*found[0]) if found else ""


def _directions(line: Line) -> set[tuple[str, str]]:
    found, label = set(), _DATE.sub(",", line.text[:_LONGEST_LABEL])
    for between in _BETWEEN.finditer(label):
        left = words_of(_CLAUSE.split(label[: between.start()])[-1])[-3:]
        right = words_of(_CLAUSE.split(label[between.end() :])[0])[:3]
        found |= {(a, b) for a in left for b in right if a not in right and b not in left}
    return {(SEXES.get(a, a), SEXES.get(b, b)) for a, b in found}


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
    typed = line.typed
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
        and not (line.from_data and reworded(line, best, ()))
    ):
        return "differ", best, why
    if best and wanted <= best.words and (why := _compared_otherwise(line, best)):
        return "differ", best, why
    whys = [respelled(line, other, alike) for other in port if alike and wanted <= other.words]
    if whys and all(whys):
        return "differ", best, whys[0]
    is_same_line = best and typed and best.typed == typed and all(number.fixed for number in best.numbers)
    if best and is_same_line and (more := [word for word in best.choices if word not in wanted | line.words]):
        return "differ", best, f"Only the port has {' '.join(more)!r}."
    if best and best in _under(typed, port) and (more := other_items(best, line)):
        return "differ", best, f"Only the port has {' '.join(more)!r}."
    for other in (other for other in port if wanted <= other.words and not other.numbers):
        if why := _exchanged_words(line, other) or longer_list(line, other):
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
    if lost := lost_codes(line, own or [other for other in port if other not in spent] or port):
        return "differ" if is_same_line else "missing", best, f"Only R has {lost[0]!r}."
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
    others = (other for other in port if other.choices and not other.typed and said.isdisjoint(other.choices))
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


def _under(title: frozenset[str], port: Sequence[Line]) -> list[Line]:
    """The port's lines that have most of a title's words, each with the bare list that may follow it."""
    shared = [len(title & line.words) for line in port]
    most, found, is_open = max(shared, default=0), [], False
    for line, count in zip(port, shared, strict=True) if 2 * most > len(title) else ():
        is_open = count == most or (
            is_open and bool(line.is_text and line.choices) and not line.typed - line.around
        )
        found += [line] * is_open
    return found if any(line.words - title for line in found if not line.numbers or line.choices) else []
