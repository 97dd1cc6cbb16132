"""The family, start values and stopping rule of a generalised linear model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pycal.checks import number, whole_number
from pycal.errors import DataError
from pycal.formula.calls import read_call, read_settings
from pycal.formula.design import Design
from pycal.formula.vectors import as_numbers
from pycal.numerics.families import Family, family_named, make_family
from pycal.numerics.links import power

_DEFAULTS = {"epsilon": 1e-8, "maxit": 25}
_PARAMETERS = {"quasi": ("link", "variance"), "negative.binomial": ("theta", "link")}


def read_family(family: Any, link: Any, variance: str | None, theta: float | None) -> Family:
    """A family by name or as R's call, such as ``quasi(link = power(1/3), variance = "mu")``."""
    given = {"link": link, "variance": variance, "theta": theta}
    if isinstance(family, str) and "(" in family:
        written = family.partition("(")[0].strip().rpartition("::")[2]
        kind = family_named(written)
        own = read_call(family, {written: _PARAMETERS.get(kind, ("link",))}, "family")[1]
        for name in (name for name in own if given[name] is not None):
            raise DataError(f"The {name} is given twice: in family={family!r} and as {name}={given[name]!r}.")
        family, given = kind, given | own
    if isinstance(link := given["link"], str) and "power(" in link:
        given["link"] = power(
            number(read_call(link, {"power": ("lambda",)}, "link")[1].get("lambda", 1), "lambda")
        )
    return make_family(family, **given)


def read_control(
    control: Mapping[str, Any] | str | None, epsilon: float | None, maxit: int | None
) -> dict[str, Any]:
    """R's ``glm.control``, from a mapping, that call as text, or separate arguments."""
    if control is None and epsilon is None and maxit is None:
        return dict(_DEFAULTS)
    own = read_settings(control, "glm.control", list(_DEFAULTS))
    given = {name: value for name, value in (("epsilon", epsilon), ("maxit", maxit)) if value is not None}
    for name in given.keys() & own:
        raise DataError(f"{name} is given twice: as an argument and in control.")
    settings = _DEFAULTS | own | given
    return {
        "epsilon": number(settings["epsilon"], "epsilon", above=0),
        "maxit": whole_number(settings["maxit"], "maxit", least=1),
    }


def read_starts(design: Design, start: Any) -> dict[str, Any]:
    """The start values that were given: coefficients, or a predictor or mean for each row."""
    starts = dict(design.extras)
    if start is not None:
        starts["start"] = np.array(as_numbers(start, "start"))
        names = design.column_names
        if len(starts["start"]) != len(names):
            raise DataError(
                f"start has {len(starts['start'])} values, but the model has {len(names)} coefficients: "
                f"{', '.join(names)}."
            )
    return starts
