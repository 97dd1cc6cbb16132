"""Values written as R code, and filled into its templates."""

import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import numpy as np

from pycal.formula.values import Factor, Matrix


def r_string(text: str) -> str:
    """Text as an R string, which stays one string on one line whatever it holds."""
    escaped = (
        "\\" + letter if letter in '\\"' else letter if letter.isprintable() else f"\\U{{{ord(letter):x}}}"
        for letter in text
    )
    return f'"{"".join(escaped)}"'


def r_value(value: Any) -> str:
    if isinstance(value, Factor):
        labels = [value.levels[code] for code in value.codes]
        return f"c({', '.join(labels)})" if value.logical else r_strings(labels)
    return r_matrix(value.values) if isinstance(value, Matrix) else r_numbers(value)


def r_strings(texts: Iterable[str]) -> str:
    return f"c({', '.join(map(r_string, texts))})"


def r_numbers(values: np.ndarray) -> str:
    return f"c({', '.join(map(repr, np.ravel(values).tolist()))})".replace("inf", "Inf").replace("nan", "NA")


def r_matrix(values: np.ndarray, names: Iterable[str] | None = None) -> str:
    labels = "" if names is None else f", dimnames = list(NULL, {r_strings(names)})"
    return f"matrix({r_numbers(values.T)}, {len(values)}{labels})"


def template(name: str, **parts: Any) -> str:
    """An R file of ours, with its words in capitals filled in."""
    code = files("pycal.report").joinpath(f"templates/{name}.R").read_text(encoding="utf-8")
    return re.sub(r"\b[A-Z]{3,}\b", lambda word: str(parts.get(word[0], word[0])), code).strip()
