"""R's order of text, which decides each factor's reference level.

R sorts with ICU's root collation: letters first, then accents, then case with lower case first. This is exact
for ASCII and accented Latin letters; other scripts follow in Unicode's order.
"""

import unicodedata
from collections.abc import Sequence

_ORDER = (
    "\t\n\v\f\r _-\u2010\u2013\u2014,;:!¡?¿.·'\u2018\u2019\u2039\u203a\"“”«»()[]{}§¶@*/\\&#%‰`^°©®"
    "+±÷\u00d7<=>¬|~\u2212≤≥¢$£¥€0123456789abcdefghijklmnopqrstuvwxyzþ"
)
_RANKS = {ord(character): rank for rank, character in enumerate(_ORDER, start=1)}
# Letters that Unicode does not decompose, as base letters around a mark that ranks them after the accents.
_VARIANTS = str.maketrans(
    {"æ": "a\u036fe", "œ": "o\u036fe", "ß": "s\u036fs", "ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335"}
    | {"ð": "d\u036f", "ħ": "h\u0335"}
)
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335"


def _key(text: str) -> tuple[str, list[int], list[bool]]:
    letters, accents = [], []
    decomposed = unicodedata.normalize("NFKD", text)
    for character in decomposed.lower().translate(_VARIANTS):
        if unicodedata.combining(character):
            accents.append(_ACCENTS.index(character) + 1 if character in _ACCENTS else ord(character))
        else:
            letters.append(character)
            accents.append(0)
    return "".join(letters).translate(_RANKS), accents, [character.isupper() for character in decomposed]


def collation_order(strings: Sequence[str]) -> list[int]:
    """The positions that put the strings in order, as R's ``order`` does."""
    joined = "\0".join(strings)
    keys: Sequence
    if joined.isascii() and joined.count("\0") == len(strings) - 1:
        letters = joined.lower().translate(_RANKS).split("\0")
        keys = list(map("\0".join, zip(letters, joined.swapcase().split("\0"), strict=True)))
    else:
        keys = [(*_key(text), text) for text in strings]
    return sorted(range(len(strings)), key=keys.__getitem__)


def sort_levels(strings: Sequence[str]) -> list[str]:
    """The strings in the order of R's ``sort``."""
    return [strings[position] for position in collation_order(strings)]
