"""How R writes numbers, names and strings inside labels."""

import math
import re

RESERVED = frozenset(
    {"if", "else", "repeat", "while", "function", "for", "next", "break", "in", "TRUE", "FALSE", "NULL"}
    | {"Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"}
)
NAME = r"(?:[^\W\d_]|\.(?![0-9]))[\w.]*"
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", "\\": "\\"}

_ESCAPED = str.maketrans({character: f"\\{letter}" for letter, character in ESCAPES.items()})


def number_label(value: float) -> str:
    """R's ``as.character``: 15 significant digits, in scientific notation where that is shorter."""
    if isinstance(value, int):
        return str(value)
    if 1e-3 <= abs(value) < 99999:
        return f"{value:.15g}"
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(len(mantissa.partition(".")[2]) - int(exponent), 0)
    return min(f"{value:.{decimals}f}", f"{mantissa}e{exponent}", key=len)


def quoted(text: str, mark: str = '"') -> str:
    """Text between quotation marks, with R's escapes."""
    return mark + text.translate(_ESCAPED).replace(mark, f"\\{mark}") + mark


def name_label(name: str) -> str:
    """A name as R's deparse gives it: in backticks unless it is syntactic."""
    return name if re.fullmatch(NAME, name) and name not in RESERVED else quoted(name, "`")
