"""One value under words that say different things, such as a mean that the port calls a median."""

import re

from rparity.objects.names import OPPOSED
from rparity.printed.lines import NEAR, Number
from rparity.printed.numbers import is_telling
from rparity.printed.words import words_of

_IN_SENTENCES = ("hr rr", "percent pp")
# A test is no word for a sample in a sentence, and an interval's ends are judged by their values.
_ASIDE = {"train", "lower"}
_SETS = [
    frozenset(words_of(words))
    for words in (*(" ".join(each) for each in OPPOSED if _ASIDE.isdisjoint(each)), *_IN_SENTENCES)
]
# The spread of residuals or of resamples goes by either name.
_EITHER = frozenset(words_of("residual resid sigma bootstrap boot"))


# Two findings, each in the ways that people word it. The first that matches counts.
_FINDINGS = [
    [re.compile(rf"\b(?:{words})(?!\w)", re.IGNORECASE) for words in pair]
    for pair in (
        (r"not significant|non-?significant|insignificant|n\.s\.?", "significant"),
        ("(?:fail(?:ed|s)? to|do not|cannot|not) reject(?:ed)?|retain(?:ed)?", "reject(?:ed)?"),
        ("increase[ds]?|rose|rise|grew|up by", "decrease[ds]?|fell|fall|dropped|declined?|down by"),
        ("higher|above|high", "below|low"),
    )
]


def _finding(text: str, wordings: list[re.Pattern[str]]) -> tuple[int, str] | None:
    """Which of two findings a line states, and in what words, unless it has both."""
    found = []
    for which, wording in enumerate(wordings):
        found += [(which, words) for words in wording.findall(text)[:1]]
        text = wording.sub("", text)
    return found[0] if len(found) == 1 else None


def _nearest(number: Number, words: frozenset[str]) -> set[str]:
    return {word for word in words if number.labels.get(word, 0) >= NEAR or word in number.units}


def _in_heading(number: Number, words: frozenset[str]) -> frozenset[str]:
    return frozenset() if words & number.line.words else words & number.line.around


def opposed(r: Number, port: Number) -> str:
    """A sentence, if each side has one word of a set for the number, and lacks the other's altogether."""
    for wordings in _FINDINGS if r.line.is_text and port.line.is_text else ():
        one, other = (_finding(number.line.text, wordings) for number in (r, port))
        if one and other and one[0] != other[0]:
            return f"R says {one[1]!r}, and the port {other[1]!r}."
    for words in _SETS if is_telling(r) and is_telling(port) else ():
        theirs, ours = _nearest(r, words), _nearest(port, words)
        if not theirs:
            theirs, ours = set(_in_heading(r, words)), ours or set(_in_heading(port, words))
        is_apart = theirs.isdisjoint(port.line.words | port.labels.keys()) and ours.isdisjoint(r.line.words)
        is_either = "se" in words and not _EITHER.isdisjoint(r.labels.keys() | port.labels.keys())
        if (
            len(theirs) == len(ours) == 1
            and theirs != ours
            and is_apart
            and ours.isdisjoint(r.labels)
            and not is_either
        ):
            return f"R calls it {min(theirs)!r}, and the port {min(ours)!r}."
    return ""
