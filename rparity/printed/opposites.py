"""One value under words that say different things, such as a mean that the port calls a median."""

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


def _nearest(number: Number, words: frozenset[str]) -> set[str]:
    return {word for word in words if number.labels.get(word, 0) >= NEAR or word in number.units}


def _in_heading(number: Number, words: frozenset[str]) -> frozenset[str]:
    return frozenset() if words & number.line.words else words & number.line.around


def opposed(r: Number, port: Number) -> str:
    """A sentence, if each side has one word of a set for the number, and lacks the other's altogether."""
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
