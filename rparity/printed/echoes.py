"""A number of the port's that has the words of one in R's printout, but not its value."""

import re
from collections.abc import Collection, Sequence

from rparity.compare.tolerance import Tolerance
from rparity.printed.lines import Number
from rparity.printed.numbers import agreement, is_telling
from rparity.printed.words import words_of

_IDLE = frozenset(words_of("test statistic value chisq"))
# These say too little by themselves, so another number of the two lines must agree.
_COMMON = frozenset(
    words_of("p df n se sd t z f estimate mean median min max lower upper error variance total")
)
# Each solver has its own, and a fixed dispersion is not the one that people estimate.
_NO_RESULTS = frozenset(words_of("iterations convergence tolerance deriv dispersion taken percent"))


def _words(number: Number) -> set[str]:
    """The "number of events" is the "events"."""
    words = set(number.name) - _IDLE
    return words - {"n"} or words


def misstated(
    port: Number,
    beside: Sequence[Number],
    printed: Sequence[Number],
    terms: Collection[str],
    digits: Tolerance,
) -> Number | None:
    """R's number that the port's should have been. ``terms`` are the words that name the model's rows."""
    name = _words(port)
    if not any(map(str.isalpha, name)) or not name.isdisjoint(terms):
        return None

    def equal(theirs: Number, ours: Number) -> bool:
        return agreement(theirs, ours, digits) != "differ"

    def shares_a_line(r: Number) -> bool:
        others = (other for other in r.line.numbers if other is not r and is_telling(other))
        return any(equal(theirs, ours) for theirs in others for ours in beside if is_telling(ours))

    alike = (r for r in printed if _words(r) == name)
    meant = (
        r for r in alike if _NO_RESULTS.isdisjoint(r.line.words) and (name - _COMMON or shares_a_line(r))
    )
    r = next(meant, None)
    # The headings of R's columns have spaces in them, so the name of a number in a table is unsure.
    is_sure = r is not None and bool(re.search(rf"[=:] *{re.escape(r.text)}", r.line.text))
    rivals = (other for other in printed if not is_sure or _words(other) == name)
    return None if any(equal(other, port) for other in rivals) else r
