"""``stats::density``, its bandwidth rules, and ``graphics::cdplot``."""

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._samples import first_number
from rparity.suites.density.cases import bandwidth_cases, cdplot_cases, conditional_inputs, density_cases


def _density_for(model: Model) -> Inputs | None:
    return None if (pair := first_number(model)) is None else {"x": pair[0].to_numpy()}


def _cdplot_for(model: Model) -> Inputs | None:
    if model.response in ("continuous", "count") or (pair := first_number(model)) is None:
        return None
    return conditional_inputs(pair[0], pair[1].astype(str))


SUITES = (
    Suite(
        name="density",
        title="Kernel density estimates",
        r_code=read_r(__file__),
        quantities=(Quantity("bw"), Quantity("n"), Quantity("limits", floor=1), Quantity("y", floor=1e-3)),
        cases=density_cases,
        defaults={"options": {}},
        for_model=_density_for,
    ),
    Suite(
        name="bandwidth",
        title="Bandwidth rules",
        r_code=read_r(__file__, "bandwidth.R"),
        quantities=(Quantity("bw"), Quantity("warned")),
        cases=bandwidth_cases,
        defaults={"options": {}},
    ),
    Suite(
        name="cdplot",
        title="Conditional densities",
        r_code=read_r(__file__, "cdplot.R"),
        quantities=(
            Quantity("levels"),
            Quantity("bw"),
            Quantity(
                "cumulative", floor=1, atol=1e-13, reason="R gives rounding noise for a probability of 0"
            ),
        ),
        cases=cdplot_cases,
        defaults={"options": {}},
        for_model=_cdplot_for,
    ),
)
