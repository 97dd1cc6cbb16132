"""Finding each of R's printed numbers a partner among the port's.

Numbers that agree are paired first, the best labelled before the others. Then the labels may object: if
exchanging two partners suits the words of both better, the values were printed under each other's labels.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from rparity.compare.tolerance import Tolerance
from rparity.printed.answers import answered
from rparity.printed.chance import Pair, by_chance, crowded
from rparity.printed.headings import misheaded
from rparity.printed.identity import reversed_roles, unnamed, untold
from rparity.printed.keys import label_by_bins, redated, relabelled, renumbered
from rparity.printed.lines import FAR, NEAR, ROW, Line, Match, Number, Status
from rparity.printed.lists import lists_more, surplus
from rparity.printed.numbers import agreement, is_telling
from rparity.printed.opposites import opposed
from rparity.printed.order import crossed, inverted, shuffled
from rparity.printed.pool import Pool, score
from rparity.printed.spelling import respell
from rparity.printed.stated import replaced
from rparity.printed.swaps import MARGIN, is_at_home, swapped
from rparity.printed.units import exchanged_units, lone_bases
from rparity.printed.wording import conflict, lacks_a_word, look_alikes, names_in, respelled, reworded, turned

_LONG = 6
_MAY_BE_SWAPPED = "The port has R's value, but R's word for it stands closer to its {}."


class Matching:
    """``spare`` lines may supply a partner, but nothing in them needs explaining."""

    def __init__(
        self,
        r: Sequence[Line],
        port: Sequence[Line],
        spare: Sequence[Line],
        tolerances: dict[int, Tolerance],
        terms: Mapping[str, str] | None = None,
    ) -> None:
        self._tolerances = tolerances
        for line in (*r, *port, *spare):
            label_by_bins(line)
        self._wanted = [number for line in r for number in line.numbers if not number.fixed]
        self._offered = [number for line in port for number in line.numbers if not number.fixed]
        self._constants = {number.value for line in r for number in line.numbers if number.fixed}
        self._is_offered = set(self._offered)
        self._lines = [*port, *spare]
        self._pool = Pool([number for line in self._lines for number in line.numbers])
        self._words = {word for line in port for word in line.words | line.around}
        respell(r, self._lines, terms or {})
        self.found: dict[Number, Match] = {}
        self._taken: dict[Number, Number] = {}
        self._answered: dict[Number, Match] = {}
        self._crowded: set[Pair] = set()
        self._strays: set[int] = set()
        self._spoken_for: set[int] = set()
        self._run()

    @property
    def matches(self) -> list[Match]:
        matches = (self.found.get(number) or Match(number, "missing") for number in self._wanted)
        return [
            match
            for match in matches
            if not match.r.optional or match.status in ("agree", "differ") or match.why
        ]

    @property
    def unexplained(self) -> list[Number]:
        """What the port printed that stands for nothing of R's."""
        return [number for number in self._offered if number not in self._taken]

    def _status(self, r: Number, port: Number) -> Status:
        return agreement(r, port, self._tolerances[r.owner])

    def _pair(self, r: Number, port: Number, why: str = "") -> None:
        self.found[r] = Match(r, self._status(r, port), port, why)
        self._taken[port] = r

    def _take(self, candidates: Iterable[tuple[Number, Number]]) -> None:
        for r, port in candidates:
            if r not in self.found and port not in self._taken:
                self._pair(r, port)

    def _ranked(self, pairs: Iterable[tuple[Number, Number]]) -> list[tuple[Number, Number]]:
        """The best labelled first. Among equals, the sort keeps R's order, and the port's within that."""
        return sorted(
            pairs, key=lambda pair: (pair[1] not in self._is_offered, pair in self._crowded, -score(*pair))
        )

    def _run(self) -> None:
        equal = [
            (r, port)
            for r in self._wanted
            for port in sorted(
                self._pool.near(r, self._tolerances[r.owner]), key=self._pool.order.__getitem__
            )
            if self._status(r, port) != "differ"
            and (port in self._is_offered or port.line.is_text or not conflict(r.line, port.line))
        ]
        self._crowded = crowded(equal, self._pool.order)
        equal = self._ranked(equal)
        sure = [(r, port) for r, port in equal if self._status(r, port) == "agree"]
        self._take((r, port) for r, port in sure if score(r, port) >= ROW or (is_telling(r) and not r.bound))
        # Numbers that are on one line in R are likely to be on one line in the port.
        lines = {(r.line, match.port.line) for r, match in self.found.items() if match.port}
        self._take((r, port) for r, port in equal if (r.line, port.line) in lines or score(r, port) >= ROW)
        weak = [(r, port) for r, port in equal if r not in self.found and port not in self._taken]
        self._take(
            (r, port) for r, port in weak if port in self._is_offered and not self._has_better(r, port)
        )
        self._set_strays_aside()
        self._answered = {match.r: match for match in answered(self._partner_lines(), self.found)}
        self._undo_swaps()
        likes = self._ranked((r, port) for r in self._left() for port in self._likes(r, lines))
        bonds = {(r.owner, port.owner) for port, r in self._taken.items() if is_telling(r)}
        self._take(sorted(likes, key=lambda pair: (pair[0].owner, pair[1].owner) not in bonds))
        self._pair_within_lines()
        # Of the lines of one statement, the port prints all or none for itself.
        begun = {r.line for r in self.found}
        listing = {line.statement for line in begun} - {""}
        for r, port in sure:
            is_left_out = r.line not in begun and r.line.statement in listing and r.line.choices
            if r not in self.found and port in self._taken and not is_left_out and self._repeats(r, port):
                self.found[r] = Match(r, "agree", port)
        for r in self._left():
            # A key may be a number on one side and a row's or column's label on the other.
            others = (self.found.get(other) for other in r.line.numbers if other is not r)
            beside = {word for match in others if match and match.port for word in match.port.labels}
            if r.clock:
                continue
            if f"{r.value:.15g}" in beside or (
                not beside and _is_header(r.line) and f"{r.value:.15g}" in self._words
            ):
                self.found[r] = Match(r, "agree")
        if len(left := [r for r in self._left() if not r.optional]) == len(self.unexplained):
            self._take(zip(left, self.unexplained, strict=True))
        self._check_words()
        self._excuse_blanks()
        self.found |= self._answered

    def _excuse_blanks(self) -> None:
        """A table has an NA where a line of text has nothing."""
        for line, others in self._partner_lines().items():
            if not line.is_text and all(n in self._taken or n.fixed for each in others for n in each.numbers):
                blanks = (r for r in line.numbers if r not in self.found and math.isnan(r.value))
                self.found |= {r: Match(r, "agree") for r in blanks}

    def _repeats(self, r: Number, port: Number) -> bool:
        """R may print one number twice, perhaps to other places. Two equal counts of a table are not that."""
        first = self._taken[port]
        if first.value != r.value:
            return first.owner != r.owner and is_telling(port) and self._status(first, r) == "agree"
        is_count = first.owner == r.owner and first.line is not r.line and r.value % 1 == 0
        return (is_telling(r) and not is_count) or score(r, port) >= NEAR

    def _partner_lines(self) -> dict[Line, list[Line]]:
        found: dict[Line, dict[Line, None]] = defaultdict(dict)
        for r, match in self.found.items():
            if match.port:
                found[r.line][match.port.line] = None
        return {line: list(others) for line, others in found.items()}

    def _pair_within_lines(self) -> None:
        """Where two lines have as many numbers and pair in their order, so do the rest of them."""
        for line, others in self._partner_lines().items():
            theirs, ours = ([n for n in each.numbers if not n.fixed] for each in (line, others[0]))
            if len(others) > 1 or len(theirs) != len(ours) or theirs[0].optional:
                continue
            pairs = list(zip(theirs, ours, strict=True))
            if all(self._taken.get(port) is (r if r in self.found else None) for r, port in pairs):
                self._take(
                    (r, port) for r, port in pairs if port in self._is_offered and self._is_open(r, port)
                )

    def _set_strays_aside(self) -> None:
        """A long result that the port lacks must not pass for a wrong form of another result's printout."""
        sizes = Counter(r.owner for r in self._wanted if not r.optional)
        found = [(r, port) for port, r in self._taken.items() if not r.optional]
        agreeing = Counter(r.owner for r, port in found if is_telling(r) or score(r, port) >= NEAR)
        self._strays = {
            owner for owner, size in sizes.items() if size >= _LONG and 2 * agreeing[owner] < size
        }
        telling = Counter(port.owner for r, port in found if r.owner not in self._strays and is_telling(r))
        self._spoken_for = {owner for owner, count in telling.items() if count > 1}

    def _is_open(self, r: Number, port: Number) -> bool:
        return r.owner not in self._strays or port.owner not in self._spoken_for

    def _left(self) -> list[Number]:
        return [
            number for number in self._wanted if number not in self.found and number not in self._answered
        ]

    def _free(self, r: Number) -> list[Number]:
        free = (port for port in self._pool.alike(r) if port in self._is_offered and port not in self._taken)
        return sorted(free, key=self._pool.order.__getitem__)

    def _has_better(self, r: Number, port: Number) -> bool:
        return any(score(r, other) >= max(NEAR, score(r, port) + ROW) for other in self._free(r))

    def _likes(self, r: Number, lines: set[tuple[Line, Line]]) -> Iterator[Number]:
        return (
            port
            for port in self._free(r)
            if score(r, port) >= (FAR if (r.line, port.line) in lines else NEAR)
            and self._is_open(r, port)
            and (not r.optional or _has_its_label(r, port))
        )

    def _undo_swaps(self) -> None:
        for r in list(self.found):
            if (match := self.found[r]).status == "differ" or (port := match.port) is None or r.quoted:
                continue
            for other in sorted(
                self._pool.alike(r), key=lambda other: (-score(r, other), self._pool.order[other])
            ):
                if score(r, other) <= score(r, port) + MARGIN or self._undo_swap(r, port, other):
                    break

    def _undo_swap(self, r: Number, port: Number, other: Number) -> bool:
        """Whether the ``other`` number, which has more of R's words, may be the one that stands for R's."""
        rival = self._taken.get(other)
        if (
            (other not in self._is_offered and other.line is not port.line)
            or is_at_home(r, port, other, self._taken)
            or not self._is_open(r, other)
            or self._status(r, other) != "differ"
            or (rival and r.owner in self._strays and rival.owner != r.owner)
            or not (verdict := swapped(r, port, other, rival))
        ):
            return False
        # What R states as a constant, such as a limit, shares its line's words with the result.
        if verdict == "coarse" or (not rival and other.value in self._constants):
            self.found[r] = Match(r, "coarse", port, _MAY_BE_SWAPPED.format(other.text), " ".join(r.name))
            return True
        del self._taken[port]
        self._pair(r, other, f"The port has R's value under other words: {port.line.text}")
        if rival:
            self._pair(rival, port)
        return True

    def _respelled(self, r: Number, port: Number, alike: frozenset[tuple[str, ...]]) -> str:
        """Equal values under labels that look alike may have been paired across."""
        if not (why := respelled(r.line, port.line, alike)):
            return ""
        rivals = self._pool.near(r, self._tolerances[r.owner])
        equal = (other for other in rivals if self._status(r, other) == "agree")
        is_crossed = any(
            other.line.choices == port.line.choices and not respelled(r.line, other.line, alike)
            for other in equal
        )
        return "" if is_crossed else why

    def _check_words(self) -> None:
        alike = look_alikes(r.line for r in self._wanted)
        names = names_in({r.line for r in self._wanted})
        beside, unexplained = self._partner_lines(), set(self.unexplained)
        known: dict[Line, set[str]] = defaultdict(set)
        for line, others in beside.items():
            for other in others:
                known[other] |= line.words
        for r, match in list(self.found.items()):
            if not (port := match.port) or match.status != "agree":
                continue
            clash = conflict(r.line, port.line)
            label = reworded(r.line, port.line, names) if clash else ""
            words = (
                ("" if label else clash)
                or lists_more(r.line, port.line, known[port.line])
                or turned(r, port)
                or self._respelled(r, port, alike)
                or redated(r.line, port.line, unexplained)
            )
            # A spare line stands for another result, so its words say nothing against this one.
            is_own = self._is_open(r, port) and (port in self._is_offered or port.fixed or port.line.is_text)
            if words and is_own:
                self.found[r] = Match(r, "differ", port, words)
            elif clash and is_own:
                self.found[r] = Match(r, "coarse", port, clash, label)
            elif words or clash or (not r.optional and lacks_a_word(r.line, beside[r.line])):
                self.found[r] = Match(r, "missing")
            elif port in self._is_offered and (words := opposed(r, port)):
                self.found[r] = Match(r, "coarse", port, words)
        paired = (self.found.get(r) for r in self._wanted)
        agreeing = {
            match.r: match.port for match in paired if match and match.port and match.status == "agree"
        }
        order = self._pool.order
        for match in chain(
            untold(agreeing, order),
            by_chance(agreeing, self._crowded, self._lines),
            lone_bases(agreeing),
            unnamed(agreeing),
            shuffled(agreeing, order),
            replaced(agreeing, self._taken),
            *(check(agreeing) for check in (reversed_roles, misheaded, crossed, inverted, exchanged_units)),
        ):
            self.found[match.r] = match
        for r, words in (*renumbered(self._taken), *relabelled(agreeing)):
            if (match := self.found[r]).status == "agree":
                self.found[r] = Match(r, "differ", match.port, words)
        for r, more in surplus(self._taken, self.unexplained):
            if self.found[r].status != "differ":
                # R's table may be the part that it chose to show.
                status: Status = "differ" if r.line.is_text else "coarse"
                self.found[r] = Match(r, status, more, "The port lists more items than R.")


def _has_its_label(r: Number, port: Number) -> bool:
    label = (word for word, weight in r.labels.items() if weight >= NEAR)
    return not r.quoted and all(port.labels.get(word, 0) >= ROW for word in label)


def _is_header(line: Line) -> bool:
    return len(line.numbers) > 1 and all(number.value % 1 == 0 for number in line.numbers)
