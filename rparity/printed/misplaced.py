"""R's numbers of a test or model that a line of the port's has in the wrong places, or at another level."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rparity.printed.confidence import other_level
from rparity.printed.lines import Match, Number
from rparity.printed.numbers import is_telling
from rparity.printed.order import is_told, is_too_large_a_share
from rparity.printed.passages import Passage
from rparity.printed.printout import Index, is_whole

_OTHER_ORDER = "The port has these two numbers in the other order."
_UNTOLD = "The port has two of R's numbers in the other order, and no word of R's labels them."
_NO_LIMIT = "The port gives it as an end of an interval, which in R it is not."
_ENDS = ("lower",), ("upper",)


def _is_estimate(r: Number) -> bool:
    return len(r.line.numbers) == 2 and r.name[:1] in (("proportion",), ("mean",))


def _are_joined(x: Number, y: Number, *, in_list: bool = False) -> bool:
    both = rf"{re.escape(x.text)}(?:, +| to ){re.escape(y.text)}"
    return bool(re.search(both if in_list else rf"[(\[]{both}[)\]]", x.line.text))


def _neighbours(a: Number, b: Number, x: Number, y: Number, *, in_list: bool) -> Iterator[Match]:
    """The port has x right before y, and they are a and b of one line of R's."""
    if a.line.numbers.index(a) > a.line.numbers.index(b):
        are_alike = (is_whole(a) and is_whole(b)) or (_is_estimate(a) and _is_estimate(b))
        # Nothing but their order tells the numbers in brackets, or in a long list, apart.
        if x.value > y.value and _are_joined(x, y, in_list=in_list):
            yield Match(b, "differ", x, _OTHER_ORDER)
        elif are_alike and x.line.is_text and not x.line.is_tabled and not is_told(b, a, y, x):
            yield Match(b, "coarse", y, _UNTOLD)
    is_lower, is_upper = (r.name[-1:] == end for r, end in zip((a, b), _ENDS, strict=True))
    if is_lower != is_upper and is_telling(a) and is_telling(b) and _are_joined(x, y):
        yield Match(b, "coarse", y, _NO_LIMIT) if is_lower else Match(a, "coarse", x, _NO_LIMIT)


def misplaced(passage: Passage, index: Index) -> Iterator[Match]:
    in_list = sum(number.in_list for number in passage.numbers) > 2
    for x, y in pairwise(passage.numbers):
        a, b = passage.sure.get(x), passage.sure.get(y)
        if a and b and is_too_large_a_share(x, y):
            yield Match(a, "coarse", x, _OTHER_ORDER)
        elif a and b and a.line is b.line:
            yield from _neighbours(a, b, x, y, in_list=in_list)
    for port, r in passage.sure.items():
        if r.name[-1:] in _ENDS and (why := other_level(index.source[r].confidence, port.line.confidence)):
            yield Match(r, "differ", port, why)
            return
