"""What a script's code says of its printout: which words it types, and which it picks by a condition."""

import re
from collections import defaultdict

from rparity.printed.reading import Author
from rparity.printed.words import alternatives
from rparity.scripts.outcome import Outcome, Statement

_CHOOSING = {"if", "ifelse", "if_else", "case_when", "switch", "fifelse", "where"}
_LOOKED_UP = re.compile(r"""['"][\]})]\[""")
_PHRASE = re.compile(r" *[^\W\d_][\w'.-]+(?:[,:;]? [\w'-]+){0,14}[.!]?\s*")
_ASSIGNS_TEXT = re.compile(r"""[\w.]+ *(?:<-|=) *(["']).*\1""")
_OR_NOTHING = re.compile(r"""(?:\belse |, )(?:""|'')(?:\)|}|,|\s*$)|(?:""|'') (?:if|else)\b""")
_MOST_OPTIONS = 5


def _chooses(each: Statement) -> bool:
    return not _CHOOSING.isdisjoint(each.calls) or " else " in each.text or bool(_LOOKED_UP.search(each.text))


def author_of(outcome: Outcome) -> Author:
    conditional = {(s.place.file, s.unit) for s in outcome.statements if s.kind == "control"}
    choices: list[str] = []
    branches: dict[tuple[str, str], set[str]] = defaultdict(set)
    for s in outcome.statements:
        chooses = _chooses(s)
        if chooses or (s.place.file, s.unit) in conditional:
            branches[s.place.file, s.unit].update(s.strings)
            choices += map(str.strip, s.strings) if chooses or len(s.strings) < 3 else ()
    choices += (phrase for texts in branches.values() for phrase in alternatives(texts))
    return Author(
        "\n".join(outcome.sources.values()),
        (text.strip() for statement in outcome.statements for text in statement.strings),
        choices,
        outcome.levels,
    )


def _is_a_branch(text: str, statement: Statement) -> bool:
    """Whether a statement picks the text, and does not just print it beside what it picks."""
    quoted = rf"""["']{re.escape(text)}["']"""
    forms = rf"{quoted}\s+(?:if|else)\b|\belse\s+{quoted}"
    if not {"ifelse", "if_else", "fifelse", "where"}.isdisjoint(statement.calls):
        forms += rf"""|(?:else|where)\(.*(?:{quoted},\s*(?:["'][^"']*["']\)|ifelse)|["'],\s*{quoted}\))"""
    return bool(re.search(forms, statement.text))


def flags_of(outcome: Outcome) -> set[str]:
    """The remarks that the code either adds to a line or not."""
    return {
        text.strip()
        for each in outcome.statements
        if _chooses(each) and _OR_NOTHING.search(each.text)
        for text in each.strings
        if len(text.strip()) > 1 and re.search(r"[^\W\d]", text) and _is_a_branch(text, each)
    }


def options_of(outcome: Outcome) -> set[frozenset[str]]:
    """For each choice in the code, the phrases that it is between."""
    choosing: dict[object, set[str]] = defaultdict(set)
    conditional = {(s.place.file, s.unit) for s in outcome.statements if s.kind == "control"}
    for each in outcome.statements:
        texts = list(filter(_PHRASE.fullmatch, each.strings))
        if _chooses(each):
            choosing[each].update(text.strip() for text in texts if _is_a_branch(text, each))
        elif (each.place.file, each.unit) in conditional and _ASSIGNS_TEXT.fullmatch(each.text):
            # Each branch gives one variable its own phrase.
            choosing[each.place.file, each.unit, each.targets].update(map(str.strip, texts))
    return {frozenset(phrases) for phrases in choosing.values() if 1 < len(phrases) <= _MOST_OPTIONS}
