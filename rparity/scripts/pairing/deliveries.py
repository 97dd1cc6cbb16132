"""What the port prints, displays and keeps, as lines of named numbers in the order in which it does."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.audit.findings import Place
from rparity.objects import Fit, main_parts
from rparity.printed.flatten import lines_of, size_of
from rparity.printed.lines import Line, Number
from rparity.printed.reading import Author
from rparity.printed.words import words_of
from rparity.scripts.pairing.items import Item, are_among, has_fits

_MOST_IN_AN_OBJECT = 2_000
_ROUNDED = 1e-3
_STARS = words_of("stars")


@dataclass(eq=False)
class Delivery:
    """A line of text, a row of a table, or the single numbers of a dict.

    The ``free`` numbers may stand for anything. It is ``taken`` if it stands for a result of R's.
    """

    numbers: Sequence[Number]
    free: Collection[Number]
    place: Place | None
    taken: bool = False


def _with_stars(line: Line) -> list[Number]:
    numbers = [number for number in line.numbers if not number.fixed]
    if numbers and line.stars is not None and len(line.stars) < 2:
        stars = "".join(line.stars)
        numbers.append(Number(len(stars), stars or "no stars", line, line.owner, name=_STARS))
    return numbers


def of_text(line: Line, place: Place | None, taken: Container[Number]) -> Delivery:
    numbers = _with_stars(line)
    free = [number for number in numbers if number not in taken]
    return Delivery(numbers, free, place, len(free) < len(numbers))


def of_object(
    item: Item, author: Author, partner: Item | None, taken: Container[tuple[float, tuple[str, ...]]] = ()
) -> Iterator[Delivery]:
    """``partner`` is R's result that it stands for. ``taken`` are the named values that stand for others."""
    is_open = item.final and not has_fits(item.value)
    is_open = is_open and not (partner and pd.api.types.is_scalar(item.value))
    # A table may stand for a result of R's, and have more columns that quote a model.
    theirs = partner.numbers if partner and not has_fits(partner.value) else np.empty(0)
    for numbers in list(_records(item.value, item.key or item.title, author)) or [[]]:
        free = [n for n in numbers if (n.value, n.name) not in taken and not _is_among(n, theirs)]
        yield Delivery(numbers, free * is_open, item.place, bool(partner) or len(free) < len(numbers))


def _is_among(number: Number, ordered: np.ndarray) -> bool:
    reach = number.place + _ROUNDED * abs(number.value)
    return number.name != _STARS and bool(are_among(number.value, reach, ordered))


def _numbers(lines: Iterable[Line]) -> list[Number]:
    return [number for line in lines for number in line.numbers]


def _records(value: Any, name: str, author: Author) -> Iterator[list[Number]]:
    value = main_parts(value) if isinstance(value, Fit) else value
    if size_of(value) > _MOST_IN_AN_OBJECT:
        return
    if isinstance(value, Mapping | list):
        parts = value.items() if isinstance(value, Mapping) else (("", part) for part in value)
        own: list[Number] = []
        for label, part in parts:
            if pd.api.types.is_scalar(part):
                own += _numbers(lines_of(part, 0, frozenset(), author, str(label)))
            else:
                yield from _records(part, "", author)
        yield own
    elif isinstance(value, pd.DataFrame):
        yield from map(_with_stars, lines_of(value, 0, frozenset(), author))
    else:
        yield _numbers(lines_of(value, 0, frozenset(), author, name))
