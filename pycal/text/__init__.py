"""R's number formatting and console layout, for printed summaries."""

from pycal.text.display import Printable, Text
from pycal.text.layout import format_matrix, format_vector, layout_matrix, layout_vector
from pycal.text.numbers import (
    format_number,
    format_numbers,
    format_p_value,
    format_p_values,
    round_to,
    signif,
    zapsmall,
)
from pycal.text.tables import format_anova, format_coefficients

__all__ = [
    "Printable",
    "Text",
    "format_anova",
    "format_coefficients",
    "format_matrix",
    "format_number",
    "format_numbers",
    "format_p_value",
    "format_p_values",
    "format_vector",
    "layout_matrix",
    "layout_vector",
    "round_to",
    "signif",
    "zapsmall",
]
