"""The calibration report, and its forms."""

import html
import json
import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source, is_model
from pycal.adapters.source import Source
from pycal.adapters.trials import repeated
from pycal.calibration.belt.selection import Devel, validation_mode
from pycal.checks import PublicMethods, listing, public, whole_number
from pycal.errors import DataError
from pycal.report import r_code, r_model
from pycal.report.contents import distinct_labels
from pycal.report.output import write_all
from pycal.report.request import Request
from pycal.report.section import Section, short
from pycal.report.sections import sections_of
from pycal.report.summary import groups_of

_WIDTH = 100
_MOST_COEFFICIENTS_PRINTED = 20


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CalibrationReport(PublicMethods):
    """The result of :func:`calibration_report`. Printing it gives a short summary.

    ``nobs`` rows were used and ``dropped`` had a missing value. ``event`` is the outcome whose probability is
    predicted. ``sections`` holds each diagnostic by name; its ``result`` is the diagnostic's own.
    ``settings`` states the fit's subset, weights, offset and penalty.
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
    levels: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def facts(self) -> dict[str, str]:
        """What a reader must know first."""
        facts = {
            "Model": self.model,
            "Rows": f"{self.nobs:,} used, {self.dropped:,} dropped for missing values",
        }
        facts |= {name.capitalize(): text for name, text in self.settings.items()}
        if self.levels:
            facts["Levels"] = listing(self.levels)
        if self.event is not None:
            facts["Event"] = f'"{self.event}", seen {short(self.events)} times'
        rows = "the rows that it was fitted to" if self.devel == "internal" else "rows that it has not seen"
        return facts | {"Validation": f"{self.devel}: the model is judged on {rows}"}

    def to_dict(self) -> dict[str, Any]:
        """Everything but the plots as plain values, with None for numbers that are missing or infinite."""
        fields: tuple[str, ...] = (
            "title",
            "model",
            "devel",
            "nobs",
            "dropped",
            "event",
            "events",
            "notes",
            "r_setup",
        )
        fields += ("levels", "settings")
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
            values = ", ".join(
                f"{value.label} {value}".replace(" ", "\xa0") for value in section.values if value.shown
            )
            if section.shown is not None or not (values or section.problem):
                cells = section.table if section.shown is None else section.shown
                assert cells is not None
                first, *rest = (
                    cells.map(short)
                    .rename(index=str)
                    .rename(index=printable, columns=printable)
                    .to_string()
                    .splitlines()
                )
                lines += [section.title.ljust(width) + first, *(" " * width + line for line in rest)]
                lines += [_entry("", values, width)] * bool(values)
                lines += [*(_entry("", f"Warning: {note}", width) for note in section.notes), ""]
                continue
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
    weights: Any = None,
    group: Any = None,
    against: Any = None,
    B: int = 200,
    seed: int = 1,
    title: str = "Calibration report",
) -> CalibrationReport:
    """Run the diagnostics that suit the outcome. One that cannot be computed says why, and the others run.

    Pass a fit, ``(fit, new_data)``, ``(classifier, X, y)`` or ``(outcomes, predictions)``.
    ``devel`` is "internal" if the model was fitted to these rows, which is the default for a fit or a
    classifier, and else "external". ``B`` bootstrap rounds follow R's ``set.seed(seed)``; 0 leaves them out.

    ``weights`` are the frequencies of plain predictions or of new data. ``group``, a column or a vector, sets
    centres side by side. ``against`` does that for other models, or other predictions, of the same outcomes:
    one, or a dict of them by name.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> pycal.calibration_report(fit).sections["belt"].result.m
    3
    """
    rounds, seed = whole_number(B, "B", least=0), _checked_seed(seed)

    def request_for(*given: Any) -> Request:
        source = _weighted(as_source(*given, event=event, levels=True), weights)
        request = Request(source, validation_mode(source, devel), rounds, seed)
        # An outcome with one level is refused here, rather than by every section.
        assert request.observed
        return request

    request, models = request_for(model, *data), {}
    source, mode = request.source, request.devel
    if against is not None:
        others = against if isinstance(against, Mapping) else {"Model 2": against}
        if any(is_model(other) != is_model(model) for other in others.values()):
            raise DataError("against must be like the first: other models, or else other predictions.")
        models = {"This model" if isinstance(against, Mapping) else "Model 1": request} | {
            str(name): request_for(other, *data) if is_model(model) else request_for(model, other)
            for name, other in others.items()
        }
        _check_alike(models, len(others))
    if group is not None:
        groups_of(request, group)
    fitted = source.model
    return CalibrationReport(
        title=str(title),
        model=_describe(fitted),
        devel=mode,
        nobs=int(np.count_nonzero(source.weights)),
        dropped=source.dropped,
        event=source.event,
        events=None if source.event is None else float(source.weights @ source.outcomes),
        coefficients=pd.Series(fitted.solution.estimates, distinct_labels(fitted.names or ()), copy=True),
        r_setup=r_code.setup(request),
        sections=sections_of(request, group, models),
        levels=source.levels,
        settings=_settings(request)
        | _rivals(models)
        | ({"groups": f"by {group}"} if isinstance(group, str) else {}),
    )


def _weighted(source: Source, weights: Any) -> Source:
    if weights is None or (isinstance(weights, str) and weights == source.weighted_by):
        return source
    if source.library is not None:
        raise DataError("weights goes with plain predictions or new data. A model's own weights are used.")
    return repeated(source, weights)


def _check_alike(models: dict[str, Request], others: int) -> None:
    if len(models) != others + 1 or not others:
        raise DataError("against needs one or more models, each under a name other than 'This model'.")
    (first, *rest) = ((each.outcome, each.source.levels, each.devel) for each in models.values())
    events = {each.source.event for each in models.values()} - {"1", "TRUE"}
    if any(other != first for other in rest) or len(events) > 1:
        raise DataError("Models can be set side by side only if they predict the same outcome and event.")


def _rivals(models: dict[str, Request]) -> dict[str, str]:
    others = [(name, each.source.model) for name, each in list(models.items())[1:]]
    texts = (f"{name}: {_describe(source)}" if source.library else name for name, source in others)
    return {"beside": "; ".join(texts)} if others else {}


def _settings(request: Request) -> dict[str, str]:
    """What the fit did besides its formula, and how the rows are weighted."""
    source, model = request.source, request.source.model
    call = model.fit.call if model.library == "pycal" else None
    options = call.options if call else {}
    settings = {
        name: given if isinstance(given, str) else "given as a vector"
        for name in ("subset", "weights", "offset")
        if (given := options.get(name)) is not None
    }
    if np.any(getattr(model.solution.problem, "penalty", None)):
        penalty = options.get("penalty")
        parts = penalty.items() if isinstance(penalty, Mapping) else ()
        settings["penalty"] = ", ".join(f"{name} {value:g}" for name, value in parts) or str(
            penalty or "given as a matrix"
        )
    if "weights" in settings and source.origin:
        settings["weights"] += ", in the fit"
    count = len(request.observed.y)
    if source.weighted_by is not None:
        settings["observations"] = (
            f"{count:,}, with the rows repeated by {source.weighted_by or 'their weights'}"
        )
    elif request.outcome != "means" and count != np.count_nonzero(source.weights):
        settings["observations"] = f"{count:,}, with the weights or counts taken as frequencies"
    elif request.outcome == "means" and np.any(source.weights != 1):
        settings["weights"] = (
            f"{settings.get('weights', 'those of the fit')}; used in all but the smooth curve"
        )
    return settings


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
    if source.has_levels:
        return f"{name} ({r_model.kind_of_levels(source.fit)})" if source.library == "pycal" else name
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
