"""Judging R's printed numbers and words against the port's, and wording the findings."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from rparity.audit.findings import Finding, Place, Verdict
from rparity.compare.digits import to_digits
from rparity.compare.tolerance import ALL_DIGITS, Tolerance
from rparity.printed.copies import miscopied
from rparity.printed.lines import Line, Match
from rparity.printed.matching import Matching
from rparity.printed.numbers import LEAST_SIGNIFICANT, agreement
from rparity.printed.order import count_keys, reranked
from rparity.printed.reading import Piece, read_lines
from rparity.printed.spelling import has_phrase, rename
from rparity.printed.verdicts import apart, rechosen, reflagged
from rparity.printed.wording import look_alikes, match_words
from rparity.printed.words import words_of
from rparity.scripts.outcome import Outcome, Shown
from rparity.scripts.pairing.authors import author_of, flags_of, options_of
from rparity.scripts.pairing.judge import AS_ROUNDED, Judge

# One of R's lines, its status, the port's line and the reason for a difference.
Worded = tuple[Line, str, Line | None, str]
MOST_NUMBERS = 50_000
_MOST_DETAILS, _MOST_DOUBTS = 5, 3
_FEWEST_ABSENT, _MOST_LEVELS = 6, 2_000
_NAME_LENGTH = 40
_DIGITS = re.compile(r"(?<![A-Za-z_])[-+]?\d[\d.,]*(?:e[-+]?\d+)?")


def name_of(line: Line) -> str:
    """A line's words, which stay the same when its numbers change."""
    text = _DIGITS.sub("#", line.text)
    return f'"{text if len(text) <= _NAME_LENGTH else text[: _NAME_LENGTH - 3] + "..."}"'


def _terms_of(r: Outcome) -> dict[str, str]:
    """The level in each one-word term that a factor of R's data may give: "beach" for "zonebeach"."""
    spelled = (
        (words_of(f"{column}{level}"), words_of(level))
        for level, column in islice(r.levels.items(), _MOST_LEVELS)
    )
    return {term[-1]: level[0] for term, level in spelled if len(level) == 1 and term[-1:] not in ((), level)}


class Printouts:
    def __init__(self, judge: Judge, r: Outcome, port: Outcome) -> None:
        self._judge = judge
        self.authors = author_of(r), author_of(port)
        self._options = options_of(r), options_of(port)
        self._flags = flags_of(r), flags_of(port)
        self._terms = _terms_of(r)
        for author in self.authors:
            author.brackets_losses = any(each.brackets_losses for each in self.authors)

    def lines(self, side: int, shown: Iterable[tuple[int, Shown]]) -> list[Line]:
        shown = list(shown)
        pieces = [Piece(one.text, one.code, owner) for owner, one in shown]
        found = read_lines(pieces, self.authors[side], self.authors[1 - side])
        keys = {owner: count_keys(one.sorted_by) for owner, one in shown}
        for line in found:
            line.sort_keys = keys[line.owner]
        return found

    def match(
        self, r: Sequence[Line], port: Sequence[Line], spare: Sequence[Line], tolerances: dict[int, Tolerance]
    ) -> Matching:
        """The partners of R's numbers, with the user's pairs of labels taken as one."""
        settings, ours = self._judge.settings, [*port, *spare]
        pairs = [rule for rule in settings.rules if rule.table == "pairs"]
        in_r = (rule.pattern for rule in pairs if any(has_phrase(line, rule.pattern) for line in r))
        in_port = (rule.port for rule in pairs if any(has_phrase(line, rule.port) for line in ours))
        for phrase, label in settings.renaming(in_r, in_port).items():
            rename(ours, phrase, label)
        return Matching(r, port, spare, tolerances, self._terms)

    def tolerance_of(self, name: str) -> Tolerance:
        settings = self._judge.settings
        rule = settings.rule("tolerances", name) or settings.rule("deviations", name)
        return rule.tolerance if rule and rule.tolerance else settings.tolerance

    def judge_text(
        self, name: str, r: Sequence[Shown], port: Sequence[Shown], how: str, place: Place | None
    ) -> None:
        """Two files of text."""
        theirs, ours = (self.lines(side, ((0, one) for one in shown)) for side, shown in enumerate((r, port)))
        if sum(len(line.numbers) for line in theirs) > MOST_NUMBERS:
            self._judge.leave(
                name, r[0].place, f"It holds more than {MOST_NUMBERS:,} numbers. Write them as a table."
            )
        elif not any(line.choices or any(not number.fixed for number in line.numbers) for line in theirs):
            if {word for line in theirs for word in line.words} == {
                word for line in ours for word in line.words
            }:
                self.record_same(name, r[0].place, place, how)
            else:
                self._judge.leave(name, r[0].place, "It holds no numbers, and the port's has other words.")
        else:
            matching = self.match(theirs, ours, [], {0: self.tolerance_of(name)})
            matches = matching.matches
            words = self.words(theirs, ours, [], matches)
            # A file's lines come from no statement, so one too many shows by its likeness to the others.
            known = {word for line in theirs for word in line.words}
            shapes = {(len(line.words), len(line.numbers)) for line in theirs if line.choices}
            more = (
                line
                for line in ours
                if (len(line.words), len(line.numbers)) in shapes
                and set(" ".join(line.choices).split()) - known
            )
            used = {match.port.line.text for match in matches if match.port}
            again = (number.line for number in matching.unexplained if number.line.text in used)
            twice = (line for line in again if sum(other.text == line.text for other in ours) > 1)
            if len(ours) > len(theirs) and (extra := next(chain(more, twice), None)):
                words.append((theirs[-1], "differ", extra, "The port lists more items than R."))
            self.record(name, r[0].place, matches, words, lambda owner: place, how)

    def judge_title(self, name: str, r: Sequence[Shown], port: Sequence[Shown], how: str) -> None:
        """The text above a table is a result if something in it comes from the data."""
        lines = self.lines(0, ((0, one) for one in r))
        if any(line.choices or not all(number.fixed for number in line.numbers) for line in lines):
            self.judge_text(name, r, port, how, port[0].place)

    def record_same(self, name: str, r: Place | None, port: Place | None, how: str) -> None:
        self._judge.findings.append(
            Finding(name, "agree", ALL_DIGITS, pairing=how, size=1, r_place=r, port_place=port)
        )

    def words(
        self, theirs: Sequence[Line], ours: Sequence[Line], spare: Sequence[Line], matches: Sequence[Match]
    ) -> list[Worded]:
        """The judgement of each of R's lines that has words from the data and no number, and of rankings."""
        wordy = (line for line in theirs if line.choices and all(number.fixed for number in line.numbers))
        alike = look_alikes(theirs)
        # A word that the port prints for another of R's lines does not stand for this one too.
        spent = {line: line.words for line in spare}
        for match in matches:
            if match.port:
                spent[match.port.line] = spent.get(match.port.line, frozenset()) | match.r.line.words
        judged: list[Worded] = [
            (line, *match_words(line, theirs, [*ours, *spare], alike, spent)) for line in wordy
        ]
        partners = {
            match.r.line: match.port.line for match in matches if match.port and match.status == "agree"
        }
        partners |= {
            line: other for line, _, other, _ in judged if other and other.words >= set(line.choices)
        }
        first = {match.r.line: match.port for match in reversed(matches) if match.port}
        places = {line: place for place, line in enumerate(ours)}
        in_order = {
            line: (places[other], other.numbers.index(first[line]) if first.get(line) in other.numbers else 0)
            for line in theirs
            if (other := partners.get(line)) in places and other
        }
        why = "R has sorted these lines, and the port has them in another order."
        judged += [(line, "differ", partners[line], why) for line in reranked(in_order)]
        agreeing = ((m.r.line, m.port.line) for m in matches if m.port and m.status == "agree")
        pairs = [pair for pair in agreeing if pair[0].is_text and pair[1].is_text]
        judged += rechosen([*pairs, *apart(theirs, ours, pairs, *self._options)], *self._options)
        judged += reflagged(pairs, ours, *self._flags)
        faulty = {match.r.line for match in matches if match.status != "agree"}
        faulty |= {line for line, status, _, _ in judged if status != "agree"}
        slips = miscopied(*([line for line in side if line.is_text] for side in (theirs, ours)))
        return judged + [(line, "coarse", other, why) for line, other, why in slips if line not in faulty]

    def record(
        self,
        name: str,
        place: Place | None,
        matches: Sequence[Match],
        words: Sequence[Worded],
        place_of: Callable[[int], Place | None],
        how: str = "printed words",
    ) -> None:
        """One finding for all that a statement printed."""
        judge = self._judge
        if judge.settings.rule("ignore", name):
            judge.leave(name, place, "")
            return
        wrong = [_difference(name, match) for match in matches if match.status == "differ"]
        wrong += [
            f"{name}   {why}\n  R    {line.text or '(nothing)'}\n  port {other.text}"
            for line, status, other, why in words
            if status == "differ" and other
        ]
        missing = [match.r.line.text for match in matches if match.status == "missing"]
        missing += [line.text for line, status, _, _ in words if status == "missing"]
        # Of a long result that the port lacks, a few numbers find chance partners.
        is_absent = len(missing) >= _FEWEST_ABSENT and 2 * len(missing) > len(matches) + len(words)
        if missing and (is_absent or not wrong):
            judge.leave(name, place, f"The port prints nothing that stands for: {missing[0]}", missing[0])
            return
        unsure = [_too_coarse(match) for match in matches if match.status == "coarse"]
        unsure += [
            f"{why}\n  R    {line.text}\n  port {other.text}"
            for line, status, other, why in words
            if status == "coarse" and other
        ]
        if unsure and not wrong:
            label = next((match.label for match in matches if match.status == "coarse"), "")
            judge.leave(name, place, "\n".join(list(dict.fromkeys(unsure))[:_MOST_DOUBTS]), key=label)
            return
        paired = [match for match in matches if match.port]
        first = next((match for match in paired if match.status == "differ"), paired[0] if paired else None)
        owner = (
            first.port.owner
            if first and first.port
            else next((other.owner for _, _, other, _ in words if other), None)
        )
        more = [f"  ({len(wrong)} of {len(matches) + len(words)} printed values differ)"] * (
            len(wrong) > _MOST_DETAILS
        )
        # Where the numbers are right, nothing about them can be the cause.
        only_words = bool(wrong) and all(
            agreement(match.r, match.port, self.tolerance_of(name)) != "differ"
            for match in paired
            if match.port
        )
        rule = judge.settings.rule("deviations", name)
        finding = Finding(
            name,
            "differ" if wrong else "agree",
            min(
                _digits([match for match in paired if match.status == "differ"] if wrong else paired),
                default=0.0 if wrong else ALL_DIGITS,
            ),
            self.tolerance_of(name),
            "\n".join(wrong[:_MOST_DETAILS] + more),
            AS_ROUNDED,
            port_value=None if only_words else [match.port.value for match in paired if match.port] or None,
            r_value=None if only_words else [match.r.value for match in paired] or None,
            pairing=how,
            size=len(matches) + len(words),
            r_place=place,
            port_place=None if owner is None else place_of(owner),
        )
        if rule and (wrong or rule.tolerance):
            verdict: Verdict = "differ" if wrong and rule.tolerance else "agree"
            finding = replace(finding, verdict=verdict, reason=rule.reason, deviation=True)
        judge.findings.append(finding)


def _digits(matches: Iterable[Match]) -> Iterator[float]:
    """The digits that two numbers share, and no more than both show."""
    for match in matches:
        if match.port:
            r, port = match.r, match.port
            shown = min(r.significant, port.significant, ALL_DIGITS)
            if match.status == "agree":
                yield shown if r.value % 1 else ALL_DIGITS
            else:
                error = abs(port.value - r.value) / abs(r.value) if r.value else math.inf
                yield min(shown, to_digits(error if math.isfinite(error) else math.inf))


def _too_coarse(match: Match) -> str:
    assert match.port is not None
    if match.why:
        return f"{match.why}\n  R    {match.r.line.text}\n  port {match.port.line.text}"
    return (
        f"Only the port's {match.port.text} could stand for R's {match.r.text}, in: {match.port.line.text}\n"
        f"If it does, print at least {LEAST_SIGNIFICANT} significant digits."
    )


def _difference(name: str, match: Match) -> str:
    r, port = match.r, match.port
    assert port is not None
    lines = [f"{name}   R {r.text}   port {port.text}", f"  R    {r.line.text}", f"  port {port.line.text}"]
    return "\n".join(lines + [f"  {match.why}"] * bool(match.why))


def by_owner(matches: Iterable[Match]) -> dict[int, list[Match]]:
    groups: dict[int, list[Match]] = defaultdict(list)
    for match in matches:
        groups[match.r.owner].append(match)
    return groups
