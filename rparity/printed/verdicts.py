"""Sentences that a script prints on a condition, where the other words its own in another way."""

import re
from collections.abc import Collection, Iterator, Sequence

from rparity.printed.lines import Line
from rparity.printed.opposites import contradiction
from rparity.printed.words import words_of

_DENIAL = re.compile(
    r"\b(?:no|not|non|never|cannot|without|fail\w*|violated|insufficient|insignificant)\b|n't\b",
    re.IGNORECASE,
)
_STEM = 5


def _likeness(one: str, other: str) -> float:
    """The words that two sentences share, and a half less if they cannot both hold."""
    stems = [{word[:_STEM] for word in words_of(_DENIAL.sub("", text))} for text in (one, other)]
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
