"""A line of the port's that speaks of a test or model, and which of R's numbers one of its own resembles."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Sequence

from rparity.printed.lines import Line, Number
from rparity.printed.numbers import is_telling
from rparity.printed.printout import (
    RECOGNISED,
    Index,
    Printout,
    are_equal,
    is_a_row,
    is_whole,
    subject_of,
)
from rparity.printed.words import words_of

# By what factor two numbers may differ that a shared number or word makes alike, and those that less does.
_FAR, _CLOSE = 3.0, 1.5
_RARER = 3  # so much nearer must a number be whose name says another kind
_FEW_LACKING = 0.25
_LEAST_TYING = 10  # a smaller whole number ties no lines by itself
_IDLE = frozenset(words_of("test statistic value chisq model 95 0.95"))
# These say too little by themselves, so another number of the two lines must agree.
_COMMON = frozenset(
    words_of("p df n se sd t z f estimate mean median min max lower upper error variance total")
)
# With one of these in its name, a number is only like those of R's that have the word too.
_KINDS = frozenset(
    words_of(
        "p df n se sd mean median min max lower upper variance total or odds hr hazard rr irr risk rate "
        "ratio exp log d g r v phi eta omega epsilon cohen hedges cramer cliff effect biserial cles auc "
        "power skew skewness kurtosis iqr mad cv rsquared aic bic rmse mae mse vif dispersion dw durbin "
        "cook leverage difference lift uplift percent accuracy margin width alpha critical crit pooled "
        "trimmed pseudo standardized standardised robust bootstrap permutation"
    )
)
_OF_AN_INTERVAL = frozenset(words_of("lower upper ci"))


def _name(number: Number) -> set[str]:
    """The "number of events" is the "events"."""
    words = set(number.name) - _IDLE
    return words - {"n"} or words


def factor(r: Number, port: Number) -> float:
    if math.isnan(port.value):
        return _CLOSE
    small, large = sorted((abs(r.value), abs(port.value) / (100 if port.percent else 1)))
    return large / small if small else math.inf


def _are_of_a_kind(r: Number, port: Number) -> bool:
    known = r.labels.keys() | r.name
    known |= _OF_AN_INTERVAL if known & _OF_AN_INTERVAL else set()
    known |= {"rate", "risk"} if "proportion" in known else set()
    known |= {"sd"} if "residual" in known else set()
    known |= {"n", "total"} if "df" not in r.name else set()
    # R prints a large number without its decimals.
    is_alike = is_whole(r) == is_whole(port) or abs(r.value) > 10**RECOGNISED.digits
    is_alike = port.line.is_text if math.isnan(port.value) else is_alike
    return is_alike and not r.bound and _KINDS.intersection(port.name) <= known


def _share_words(r: Number, port: Number) -> bool:
    """Whether one's name holds the other's, or the two lines speak of one thing and have as many numbers."""
    theirs = _name(r) - _COMMON
    names = _name(port) - _COMMON, set(words_of(port.unit)) - _COMMON
    sizes = {sum(not number.fixed for number in line.numbers) for line in (r.line, port.line)}
    return (
        any(theirs and ours and (theirs <= ours or ours <= theirs) for ours in names)
        or (len(port.name) > 1 and {*port.name} <= r.labels.keys() | r.line.words)
        or ("group" in theirs and theirs - {"group"} <= port.labels.keys())
        or (len(sizes) == 1 and bool(subject_of(r.line) & port.line.words - _COMMON - _IDLE))
    )


class Passage:
    """The ``strays`` among its numbers stand for nothing yet. It is ``about`` some of R's printouts.

    ``quotes`` are R's numbers that it has, each with its own, and ``sure`` those that can be no other.
    ``ties`` are R's lines that it quotes, each with the factor by which their other numbers may be off.
    """

    def __init__(
        self, numbers: Sequence[Number], strays: Sequence[Number], about: Collection[Printout], index: Index
    ) -> None:
        self.numbers, self.about = numbers, about
        self.strays = [number for number in strays if number in number.line.numbers]
        bounds = [r for printout in about for r in printout.bounds]
        self.quotes = [
            (r, port)
            for port in (numbers if about else ())
            for r in (*index.equal_to(port), *(r for r in bounds if 0 <= port.value < r.value))
            if index.source[r] in about
        ]
        counts = Counter(port for _, port in self.quotes)
        self.sure = {port: r for r, port in self.quotes if counts[port] == 1}
        # A p-value that stands for nothing of R's is that of a test which only the port makes.
        self._is_apart = any(number.is_p for number in self.strays)
        self.ties = self._ties()

    def _ties(self) -> dict[Line, float]:
        lines: dict[Line, set[Number]] = defaultdict(set)
        for r, _ in self.quotes:
            lines[r.line].add(r)
        has_p = any(port.is_p for _, port in self.quotes)
        telling = {r for r, _ in self.quotes if is_telling(r) and not (is_whole(r) or r.bound)}
        found = {}
        for line, own in lines.items():
            if own & telling or (len(own) > 1 and (has_p or not self._is_apart)):
                lacks_one = 2 <= len(own) == len(line.numbers) - 1
                found[line] = _CLOSE if is_a_row(line) else math.inf if lacks_one else _FAR
            elif any(abs(r.value) >= _LEAST_TYING for r in own) and not self._is_apart:
                found[line] = _CLOSE
        # It quotes one row of a table, though others may have some of its numbers.
        most = max((len(lines[line]) for line in found if is_a_row(line)), default=0)
        only = {r.line for r in telling.intersection(self.sure.values())}
        return {
            line: reach
            for line, reach in found.items()
            if not is_a_row(line) or 2 * len(lines[line]) > most or line in only
        }

    def misstated(self, port: Number) -> Number | None:
        """R's number that has the words of the port's, but not its value."""
        name = _name(port)
        if not (any(map(str.isalpha, name)) and math.isfinite(port.value)):
            return None
        alike = [
            r for each in self.about if name.isdisjoint(each.terms) for r in each.numbers if _name(r) == name
        ]
        before = self.sure.get(self.numbers[max(self.numbers.index(port) - 1, 0)])
        if port.unit and before and (own := [r for r in alike if r.line is before.line]):
            # In "12.3 on 68 df", the count belongs to the number before it.
            alike = own
        meant = [r for r in alike if r.line in self.ties]
        meant = meant or [r for r in alike if name - _COMMON and not is_a_row(r.line)]
        if not meant or any(are_equal(r, x) for r in meant for x in self.numbers if _name(x) == name):
            return None
        fuller = (r for each in self.about for r in each.numbers if name < _name(r))
        if name <= _COMMON and is_a_row(meant[0].line) and any(are_equal(r, port) for r in fuller):
            return None
        # A heading of several words may reach over the next column, so a number's name is then unsure.
        rivals = alike
        if is_a_row(meant[0].line):
            rivals = [r for r in meant[0].line.numbers if len(r.name) != 1 or len(meant[0].name) != 1]
        return None if any(are_equal(other, port) for other in rivals) else meant[0]

    def in_place_of_a_repeat(self, port: Number) -> list[Number]:
        """The counts of R's line, if this is one of them that the port's line has once more than R's."""
        for r in (r for r, x in self.quotes if x is port and is_whole(r) and "df" not in r.name):
            ours = [x for own, x in self.quotes if own is r and x.line is port.line]
            if port in ours[sum(other.value == r.value for other in r.line.numbers) :]:
                return list(filter(is_whole, r.line.numbers))
        return []

    def explains(self, port: Number, upright: Container[Printout]) -> bool:
        """The port takes the contrasts of the ``upright`` printouts in R's direction."""
        is_quoted = any(
            x is port and (is_telling(r) or r.line in self.ties or (bool(r.name) and r.name == x.name))
            for r, x in self.quotes
        )
        return is_quoted or any(each.implies(port, is_turned=each not in upright) for each in self.about)

    def likes(
        self, port: Number, printout: Printout, lacking: Container[Number], listed: Iterable[Line]
    ) -> list[Number]:
        """Which of R's ``lacking`` numbers it may stand for. The lines beside it quote those ``listed``."""
        ties = dict.fromkeys(listed, _CLOSE) | self.ties
        has_own_word = any(len(word) > 2 and word.isalpha() for word in _name(port) - printout.words)
        is_nameless = not has_own_word and port.line.is_text and not is_a_row(port.line)
        is_quoted = any(r.line in ties for r in printout.numbers)

        def reach(r: Number) -> float:
            found = ties.get(r.line, _CLOSE * (is_quoted and not (has_own_word or is_a_row(r.line))))
            if found < _FAR and not self._is_apart and _share_words(r, port):
                found = _FAR
            # A line that lacks one number is seldom given another count, or one without a name, in its place.
            is_only = r.line in self.ties and sum(x in lacking for x in r.line.numbers) == 1
            if is_only and ((is_a_row(r.line) and is_whole(r)) or (is_nameless and len(r.line.numbers) > 1)):
                return math.inf
            return min(found, _CLOSE) if has_own_word else found

        open_ = [
            r
            for r in printout.numbers
            if r in lacking and not any(math.isclose(r.value, x, rel_tol=1e-3) for x in printout.rivals)
        ]
        # A port that gives nearly all R's numbers has meant to give the last ones too.
        is_thorough = len(open_) <= len(printout.numbers) * _FEW_LACKING
        by_chance = (_CLOSE - 1) / max(1, len(open_) - 2)

        def is_close(r: Number) -> bool:
            """Whatever its words, which are the port's own, it is nearer than one would be by chance."""
            share = by_chance if _are_of_a_kind(r, port) else by_chance / _RARER
            if not (self.ties or (port.line.is_text and not port.line.is_tabled)):
                return False
            if is_thorough and _are_of_a_kind(r, port) and not self._is_apart:
                return factor(r, port) <= _FAR
            are_fractions = not (is_whole(r) or is_whole(port) or r.bound or self._is_apart)
            return are_fractions and r.value * port.value > 0 and factor(r, port) <= 1 + share

        return [r for r in open_ if (_are_of_a_kind(r, port) and factor(r, port) <= reach(r)) or is_close(r)]
