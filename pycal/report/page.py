"""A report as one web page that needs no other file."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jinja2
from matplotlib.figure import Figure

from pycal.checks import collected_warnings
from pycal.report.section import FAILURES, short

_INCHES = (5.6, 4.8)
_DOTS_PER_INCH = 150


@dataclass(frozen=True)
class _Picture:
    description: str
    address: str = ""
    problem: str = ""


def render(report: Any) -> str:
    """The HTML of a report, which the template reads by attribute."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pycal.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["short"] = short
    # An interval may move under its estimate, but stays in one piece.
    environment.filters["unbroken"] = lambda text: text.replace(" to ", "\xa0to\xa0")
    pictures = {
        name: [_picture(description, draw) for description, draw in section.plots.items()]
        for name, section in report.sections.items()
    }
    return environment.get_template("page.html").render(report=report, pictures=pictures)


def _picture(description: str, draw: Callable[[Any], Any]) -> _Picture:
    figure, image = Figure(figsize=_INCHES, layout="constrained"), io.BytesIO()
    try:
        with collected_warnings():
            draw(figure.subplots())
            figure.savefig(image, format="png", dpi=_DOTS_PER_INCH)
    except FAILURES as error:
        return _Picture(description, problem=str(error))
    return _Picture(description, "data:image/png;base64," + base64.b64encode(image.getvalue()).decode())
