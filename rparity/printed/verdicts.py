"""Sentences and words that a script prints on a condition, where the other words its own in another way."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from rparity.printed.lines import Line, Status
from rparity.printed.opposites import contradiction
from rparity.printed.words import as_whole_words, words_of

_DENIAL = re.compile(
    r"\b(?:no|not|non|never|cannot|without|fail\w*|violated|insufficient|insignificant)\b|n't\b",
    re.IGNORECASE,
)
_NOT = re.compile(r"\b(?:no|not|non)\b|n't\b|\b(?:in|un)(?=signif|accept|stable|capab)", re.IGNORECASE)
_SCALES = [
    [re.compile(rf"\b(?:{words})", re.IGNORECASE) for words in ends]
    for ends in (
        (
            "up\\b|ris|rose|increas|gr[eo]w|gain|high|above|more|great|larg|long|over|exceed|positive",
            "down|f[ae]ll|decreas|declin|drop|shr[aiu]nk|los[st]|low|below|less|fewer|small|short|under|negative",
        ),
        ("pass|ok\\b|yes|me?et|within|accept|compl|good|stable|capab", "fail|breach|miss|outside|violat|bad"),
        ("signif", "n\\.?s\\b"),
    )
]
_AUXILIARY = re.compile(r"(?:is|are|was|were|do|does|did)(?: not|n't)?")
_STEM, _MOST_APART = 4, 500


def _likeness(one: str, other: str) -> float:
    """The words that two sentences share, and a half less if they cannot both hold."""
    stems = [{word[:_STEM] for word in words_of(_NOT.sub("", text))} for text in (one, other)]
    are_opposed = len(_DENIAL.findall(one)) % 2 != len(_DENIAL.findall(other)) % 2 or contradiction(
        one, other
    )
    return len(stems[0] & stems[1]) - bool(are_opposed) / 2


def unconfirmed(
    r: Sequence[Line], port: Sequence[Line], theirs: Collection[str], ours: Collection[str]
) -> Iterator[tuple[Line, str]]:
    """R's sentences that the port has a choice for too, and may have chosen otherwise.

    ``theirs`` and ``ours`` are all the sentences that either side prints on a condition.
    """
    own = [text for text in ours if text not in theirs and len(words_of(text)) > 1]
    printed = [text for text in own if any(line.words == {*words_of(text)} for line in port)]
    for line in r:
        scores = {text: _likeness(line.text, text) for text in own}
        best = [text for text in own if scores[text] == max(scores.values())]
        if best and scores[best[0]] > 0:
            is_sure = scores[best[0]] % 1 == 0 and set(best) <= set(printed)
            if not is_sure:
                yield line, "The port has a like sentence, and may have chosen otherwise."
        elif printed:
            yield line, "The port chose a sentence of its own."


def _picked(line: Line, options: Iterable[Collection[str]]) -> Iterator[tuple[str, Collection[str]]]:
    """Of each of a script's choices, the one phrase that the line has, with the others."""
    for phrases in options:
        said = [text for text in phrases if re.search(as_whole_words(text), line.text)]
        longest = max(said, key=len, default="")
        if said and all(text in longest for text in said):
            yield longest, [text for text in phrases if text != longest]


def _leaning(phrase: str) -> tuple[int, bool] | None:
    """On which scale a phrase lies, and at which end."""
    is_denied, rest = bool(_NOT.search(phrase)), _NOT.sub("", phrase)
    ends = ((i, end) for i, scale in enumerate(_SCALES) for end in (0, 1) if scale[end].search(rest))
    return next(((i, bool(end) != is_denied) for i, end in ends), None)


def _means(r: str, others: Collection[str], port: str) -> bool | None:
    """Whether the port's phrase means R's and not one of its ``others``, if the words show that."""
    own, rival = _likeness(r, port), max(_likeness(other, port) for other in others)
    if max(own, rival) >= 1 and own != rival:
        return own > rival
    if _AUXILIARY.fullmatch(port) and any(map(_NOT.search, (r, *others))):
        return bool(_NOT.search(r)) == bool(_NOT.search(port))
    theirs, ours = _leaning(r), _leaning(port)
    return theirs == ours if theirs and ours and theirs[0] == ours[0] else None


def _rivals(phrase: str, options: Iterable[Collection[str]]) -> set[str]:
    return {text for phrases in options if phrase in phrases for text in phrases}


def apart(
    r: Sequence[Line],
    port: Sequence[Line],
    pairs: Collection[tuple[Line, Line]],
    theirs: Collection[Collection[str]],
    ours: Collection[Collection[str]],
) -> Iterator[tuple[Line, Line]]:
    """The lines in which each side picks a phrase, where no number ``pairs`` them.

    They pair by the names of their groups, or else in their order.
    """
    picking = (
        [
            [line for line in side if line.is_text and any(_picked(line, options))]
            for side, options in ((r, theirs), (port, ours))
        ]
        if theirs and ours
        else [[], []]
    )
    in_r, in_port = map(set, picking)
    done = {line for pair in pairs if pair[0] in in_r and pair[1] in in_port for line in pair}
    wanted, offered = ([line for line in side if line not in done] for side in picking)
    for position, line in enumerate(wanted[:_MOST_APART]):
        names = set(line.from_data)
        named = [other for other in offered if names and names <= other.words | other.around]
        in_place = offered[position : position + 1] * (len(wanted) == len(offered))
        yield from ((line, other) for other in (named if len(named) == 1 else in_place))


def rechosen(
    pairs: Iterable[tuple[Line, Line]], theirs: Collection[Collection[str]], ours: Collection[Collection[str]]
) -> Iterator[tuple[Line, Status, Line, str]]:
    """Lines in which each side picks a phrase by a condition, and the port's are other phrases than R's.

    ``theirs`` and ``ours`` are the phrases that each choice in the code is between.
    """
    found = []
    for r, port in dict.fromkeys(pairs) if theirs and ours else ():
        mine = [pick for pick in _picked(r, theirs) if " ".join(words_of(pick[0])) not in port.chosen]
        for used, _ in _picked(port, ours) if mine else ():
            if " ".join(words_of(used)) not in r.chosen:
                # Of several phrases in R's line, it answers to the one that its words are about.
                meant = [(said, _means(said, others, used)) for said, others in mine]
                said, means = min(meant, key=lambda each: (each[1] is None, not each[1]))
                found.append((r, port, said, used, means))
    # Of two phrases a side, one that is known to be R's shows what the other means.
    known = {(said, used) for _, _, said, used, means in found if means}
    for r, port, said, used, means in found:
        why = f"R chose {said!r}, and the port {used!r}."
        if means is False or (
            means is None and any((a == said) != (b == used) for a, b in known if a in _rivals(said, theirs))
        ):
            yield r, "differ" if means is False else "coarse", port, why
        elif means is None and not any(a in _rivals(said, theirs) for a, _ in known):
            yield r, "coarse", port, f"{why} Use R's words."


def reflagged(
    pairs: Iterable[tuple[Line, Line]], port: Sequence[Line], theirs: Collection[str], ours: Collection[str]
) -> Iterator[tuple[Line, Status, Line, str]]:
    """Lines to which only one side adds a remark. ``theirs`` and ``ours`` are the remarks in the code."""
    partners: dict[Line, list[Line]] = defaultdict(list)
    for line, other in pairs if theirs else ():
        partners[line].append(other)
    flagged = {line: flag for line in port for flag in ours if flag in line.text}
    for line, others in partners.items():
        flag = next((flag for flag in theirs if flag in line.text), "")
        own = next((flagged[other] for other in others if other in flagged), "")
        if flag and not own and all(set(words_of(flag)).isdisjoint(other.words) for other in others):
            # The port may make the remark in a line of its own.
            names = set(line.from_data)
            if not (names and any(names <= other.words and not other.numbers for other in port)):
                yield line, "coarse", others[0], f"Only R adds {flag!r}."
        elif own and not flag and any(each in line.statement for each in theirs):
            yield line, "coarse", others[0], f"Only the port adds {own!r}."
