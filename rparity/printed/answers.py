"""R's TRUE and FALSE, where the port's line says yes and no."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from rparity.printed.lines import Line, Match, Number

_ANSWER = re.compile(r"(?<!\S)(?:yes|no)(?= *(?:$|[,;|)]| \S*\d| yes\b| no\b))", re.IGNORECASE)


def answered(partners: Mapping[Line, Sequence[Line]], paired: Container[Number]) -> Iterator[Match]:
    """They pair in their order. The port's heading may ask the opposite, so another answer is only unsure."""
    for line, others in partners.items():
        theirs = [r for r in line.numbers if r.text in ("TRUE", "FALSE") and r not in paired]
        ours = _ANSWER.findall(others[0].text) if theirs and len(others) == 1 else []
        for r, word in zip(theirs, ours, strict=True) if len(theirs) == len(ours) else ():
            port = replace(
                r, value=float(word.lower() == "yes"), text=word, line=others[0], owner=others[0].owner
            )
            why = "" if port.value == r.value else f"R has {r.text}, and the port {word!r}."
            yield Match(r, "coarse" if why else "agree", port, why)
