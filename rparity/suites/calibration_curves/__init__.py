"""The LOESS and kernel calibration curves."""

from rparity.audit.suite import Inputs, Model, Quantity, Reference, Suite
from rparity.suites._reference import read_r
from rparity.suites.calibration_curves.cases import cases


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula} if model.response == "binary" else None


_SHARED = (
    Quantity("smoothed", floor=1),
    Quantity("objective", atol=1e-16, reason="the differences cancel where the smooth meets the model"),
    Quantity("lower"),
    Quantity("upper"),
)
_DEFAULTS = {"link": "logit", "weights": None, "scale": "link", "level": 0.95}

SUITES = (
    Suite(
        name="loess_calibration",
        title="LOESS calibration curve",
        r_code=read_r(__file__),
        quantities=(Quantity("span"), *_SHARED),
        cases=lambda: cases("span", (0.75, "closest", "aicc", "gcv")),
        defaults={**_DEFAULTS, "span": 0.75},
        for_model=_for_model,
        reference=Reference("our own script", "over R's glm and loess"),
    ),
    Suite(
        name="kernel_calibration",
        title="Kernel calibration curve",
        r_code=read_r(__file__, "kernel.R"),
        quantities=(Quantity("bw"), *_SHARED),
        cases=lambda: cases("bw", ("SJ", "closest")),
        defaults={**_DEFAULTS, "bw": "SJ"},
        for_model=_for_model,
        reference=Reference("our own script", "over R's glm and cdplot"),
    ),
)
