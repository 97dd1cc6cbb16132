"""What tells whose a number is, where the nearest word may mislead, as it does in a sentence."""

import re

from rparity.printed.lines import NEAR, Number
from rparity.printed.words import words_of

_LINKS = re.compile(
    r"\b(?:is|are|was|were|has|have|had|and|of|with|the|its|to|for|as|at|after|between|against|than)\b"
)


def _is_in_a_sentence(number: Number) -> bool:
    is_assigned = re.search(rf"[:=] *{re.escape(number.text)}", number.line.text)
    return number.line.is_text and len(_LINKS.findall(number.line.text)) > 1 and not is_assigned


def is_known_by_its_form(r: Number, port: Number, other: Number) -> bool:
    """Whether the port's equal number is R's, although R's words stand closer to the ``other``."""
    if r.percent == port.percent != other.percent:
        return True
    counted = words_of(r.unit)
    if counted and counted == words_of(port.unit) != words_of(other.unit) and other.line is port.line:
        return True
    return _is_in_a_sentence(other) and ("." in other.text) != ("." in port.text)


def is_named_as(r: Number, other: Number) -> bool:
    """Whether the port's number has R's name for another, and no word besides that may make it its own."""
    theirs = {word for word, weight in r.labels.items() if weight >= NEAR}
    return (
        not _is_in_a_sentence(other)
        and {*filter(str.isalpha, other.name)} <= theirs | r.line.words | r.line.around
    )
