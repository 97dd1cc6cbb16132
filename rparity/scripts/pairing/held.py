"""The port's variables as partners for what R prints and the port does not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from rparity.compare.tolerance import Tolerance
from rparity.printed.flatten import lines_of, size_of
from rparity.printed.lines import ROW, Line, Match
from rparity.printed.matching import Matching, score
from rparity.printed.numbers import is_telling
from rparity.printed.reading import Author
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.partners import Paired, Partners
from rparity.scripts.pairing.shown import unfolded
from rparity.scripts.pairing.variables import Variables

_MOST_IN_A_VARIABLE = 200


def _partners_of_results(variables: Variables) -> set[Item]:
    return {port for name, (port, _) in variables.named.items() if variables.r[name].final}


def held_objects(
    judge: Judge, lost: Sequence[Item], variables: Variables, *, by_value: bool
) -> Mapping[Item, Paired]:
    partners = Partners(judge, lost, list(variables.port.values()))
    for item in lost:
        if (named := variables.named.get(item.key)) and judge.are_comparable(item, named[0]):
            partners.pair(item, *named)
    partners.taken |= _partners_of_results(variables)
    if by_value:
        partners.by_value()
        partners.as_leftovers()
    for paired in partners.paired.values():
        paired.port.final = False
    return partners.paired


def held_numbers(
    matches: list[Match],
    variables: Variables,
    tolerances: dict[int, Tolerance],
    printed: Collection[str] | None,
) -> list[Match]:
    """The matches, with a variable's number in place of each that is missing, where one suits.

    ``printed`` are the variables from which the port prints its other results, or None if it prints none.
    It has then not delivered what it leaves out of those, nor a value that it only passes on the way.
    """
    # What the port prints in part, it has meant to deliver that way.
    begun = {match.r.owner for match in matches if match.status != "missing"}
    wanted = {match.r: None for match in matches if match.r.owner not in begun}
    if not wanted:
        return matches
    results = _partners_of_results(variables)
    lines: dict[bool, list[Line]] = {True: [], False: []}
    for item in variables.port.values():
        if size_of(value := unfolded(item.value, needed=False)) <= _MOST_IN_A_VARIABLE:
            is_final = (
                item.final and item not in results and bool(item.sources) and item.name not in (printed or ())
            )
            lines[is_final] += lines_of(value, -1, frozenset(), Author("", ()), item.name)
    theirs = [
        replace(line, numbers=[number for number in line.numbers if number in wanted])
        for line in dict.fromkeys(number.line for number in wanted)
    ]
    found = {
        match.r: match
        for match in Matching(
            theirs, lines[True], lines[False] if printed is None else [], tolerances
        ).matches
        if match.port
        and (score(match.r, match.port) >= ROW or (match.status == "agree" and is_telling(match.r)))
    }
    return [found.get(match.r, match) for match in matches]
