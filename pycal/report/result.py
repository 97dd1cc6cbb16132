"""The calibration report, and its forms."""

import html
import json
import math
import textwrap
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.source import Source
from pycal.calibration.belt.selection import Devel, validation_mode
from pycal.checks import PublicMethods, public, whole_number
from pycal.errors import DataError
from pycal.report import r_code
from pycal.report.contents import Request, distinct_labels, sections_of
from pycal.report.output import write_all
from pycal.report.section import Section, short

_WIDTH = 100
_MOST_COEFFICIENTS_PRINTED = 20


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CalibrationReport(PublicMethods):
    """The result of :func:`calibration_report`. Printing it gives a short summary.

    ``nobs`` rows were used and ``dropped`` had a missing value. ``event`` is the outcome whose probability is
    predicted. ``sections`` holds each diagnostic by name; its ``result`` is the diagnostic's own.
    """

    title: str
    model: str
    devel: str
    nobs: int
    dropped: int
    event: str | None
    events: float | None
    coefficients: pd.Series
    r_setup: str
    sections: dict[str, Section]
    notes: tuple[str, ...] = ()

    @property
    def facts(self) -> dict[str, str]:
        """What a reader must know first."""
        facts = {
            "Model": self.model,
            "Rows": f"{self.nobs:,} used, {self.dropped:,} dropped for missing values",
        }
        if self.event is not None:
            facts["Event"] = f'"{self.event}", seen {short(self.events)} times'
        rows = "the rows that it was fitted to" if self.devel == "internal" else "rows that it has not seen"
        return facts | {"Validation": f"{self.devel}: the model is judged on {rows}"}

    def to_dict(self) -> dict[str, Any]:
        """Everything but the plots as plain values, with None for numbers that are missing or infinite."""
        fields = ("title", "model", "devel", "nobs", "dropped", "event", "events", "notes", "r_setup")
        content = {name: getattr(self, name) for name in fields}
        content["coefficients"] = self.coefficients.to_dict()
        content["sections"] = {name: _content_of(section) for name, section in self.sections.items()}
        return _plain(content)

    def to_json(self) -> str:
        """:meth:`to_dict` as JSON, with every digit."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n"

    def to_html(self) -> str:
        """One self-contained web page."""
        from pycal.report.page import render

        return render(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page to a ``.html`` file, or the numbers to a ``.json`` file."""
        forms = {".html": self.to_html, ".htm": self.to_html, ".json": self.to_json}
        file = Path(path)
        if file.suffix.lower() not in forms:
            raise DataError(f"A report is saved as .html or .json, not as {file.name!r}.")
        write_all({file: forms[file.suffix.lower()]()})

    def __repr__(self) -> str:
        width = max(len(section.title) for section in self.sections.values()) + 2
        lines = [printable(self.title)]
        lines += [_entry(label, fact, width) for label, fact in self.facts.items()]
        lines += [_entry("Warning", note, width) for note in self.notes]
        lines.append("")
        for name, section in self.sections.items():
            values = ", ".join(f"{value.label} {value}".replace(" ", "\xa0") for value in section.values)
            lines.append(_entry(section.title, values or f"not computed. {section.problem}", width))
            if name == "model" and section.table is not None:
                lines.append(textwrap.indent(_coefficient_lines(section.table), " " * width))
            lines += [_entry("", f"Warning: {note}", width) for note in section.notes]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        page = html.escape(self.to_html())
        return f'<iframe sandbox style="width:100%;height:48rem;border:0" srcdoc="{page}"></iframe>'


@public
def calibration_report(
    model: Any,
    *data: Any,
    devel: Devel | None = None,
    event: object = None,
    B: int = 200,
    seed: int = 1,
    title: str = "Calibration report",
) -> CalibrationReport:
    """Run every calibration diagnostic. One that cannot be computed says why, and the others still run.

    Pass a fit, ``(fit, new_data)``, ``(classifier, X, y)`` or ``(outcomes, predictions)``.
    ``devel`` is "internal" if the model was fitted to these rows, which is the default for a fit or a
    classifier, and else "external". ``B`` bootstrap rounds follow R's ``set.seed(seed)``; 0 leaves them out.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> pycal.calibration_report(fit).sections["belt"].result.m
    3
    """
    source = as_source(model, *data, event=event)
    mode = validation_mode(source, devel)
    request = Request(source, mode, whole_number(B, "B", least=0), _checked_seed(seed))
    fitted = source.origin or source
    return CalibrationReport(
        title=str(title),
        model=_describe(fitted),
        devel=mode,
        nobs=int(np.count_nonzero(source.weights)),
        dropped=source.dropped,
        event=source.event,
        events=None if source.event is None else float(source.weights @ source.outcomes),
        coefficients=pd.Series(fitted.solution.estimates, distinct_labels(fitted.names or ()), copy=True),
        r_setup=r_code.setup(source),
        sections=sections_of(request),
    )


def printable(text: str) -> str:
    """Text in which the characters that would steer a terminal are spelled out."""
    return "".join(
        letter if letter.isprintable() or letter == "\xa0" else ascii(letter)[1:-1] for letter in text
    )


def _checked_seed(seed: int) -> int:
    largest = 2**31 - 1
    if whole_number(seed, "seed", least=-largest) > largest:
        raise DataError(f"seed can be at most {largest}, as in R; found {seed}.")
    return int(seed)


def _describe(source: Source) -> str:
    if source.library is None:
        return "predictions made elsewhere"
    if source.library == "scikit-learn":
        return "scikit-learn " + " ".join(repr(source.fit).split())
    name = (
        source.fit.formula if source.library == "pycal" else f"statsmodels {type(source.fit.model).__name__}"
    )
    return f"{name} ({source.family.kind}, {source.family.link.name} link)"


def _entry(label: str, text: str, width: int) -> str:
    wrapped = textwrap.fill(
        printable(text), _WIDTH, initial_indent=label.ljust(width), subsequent_indent=" " * width
    )
    return wrapped.replace("\xa0", " ")


def _coefficient_lines(table: pd.DataFrame) -> str:
    lines = table.head(_MOST_COEFFICIENTS_PRINTED).map(short).rename(index=printable).to_string()
    rest = len(table) - _MOST_COEFFICIENTS_PRINTED
    return f"{lines}\nand {rest} more" if rest > 0 else lines


def _content_of(section: Section) -> dict[str, Any]:
    return {
        "title": section.title,
        "problem": section.problem,
        "values": {value.name: value.number for value in section.values},
        "table": None
        if section.table is None
        else {row: dict(cells) for row, cells in section.table.iterrows()},
        "notes": section.notes,
        "reading": section.reading,
        "r_call": section.r_call,
    }


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return list(value)
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
