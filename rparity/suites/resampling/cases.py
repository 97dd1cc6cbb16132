"""The recorded cases."""

from collections.abc import Iterator

import numpy as np

from rparity.audit.suite import Case, Inputs
from rparity.suites._rms import model, study


def _shared_cases() -> Iterator[Case]:
    yield Case("challenger, with separated resamples", model("challenger", "y ~ x", B=200))
    yield Case("missing values", model("pima_tr2", "type ~ rcs(age, 4) + glu * bmi", group="type", seed=2))
    yield Case("a rare value, with failed resamples", model("birthwt", "low ~ lwt + pmax(ptl - 2, 0)"))
    yield Case(
        "resamples with one outcome",
        {"data": study(8, 14).assign(y=np.arange(14) % 9 == 4), "formula": "y ~ age"},
    )
    yield Case(
        "an offset, with separated resamples",
        {"data": study(5, 18), "formula": "y ~ age + dose + offset(o)", "B": 8},
    )
    data = study(2, 150)
    varied: dict[str, Inputs] = {
        "boot": {},
        "few rounds": {"B": 6},
        "crossvalidation": {"method": "crossvalidation", "B": 10},
        "uneven folds": {"method": "crossvalidation", "B": 4, "seed": 3},
        ".632": {"method": ".632", "B": 30},
        "randomization": {"method": "randomization"},
        "clusters": {"cluster": "ward"},
        "small groups": {"group": "ward"},
        "penalty": {"penalty": 4.0},
        "other limits": {"options": {"conf.int": 0.8}},
        "ordinal": {"formula": "grade ~ age + site", "B": 12},
        "ordinal, last intercept": {"formula": "grade ~ age + dose", "B": 12, "options": {"kint": 4}},
        "ordinal folds": {"formula": "grade ~ age + dose", "method": "crossvalidation", "B": 10},
        "offset": {"formula": "y ~ age + dose + offset(o)"},
        "offset and penalty": {"formula": "grade ~ age + offset(o)", "penalty": 4.0, "B": 8},
        "polr with frequencies": {"formula": "grade ~ age + site", "fitter": "polr", "weights": "n", "B": 8},
        "vglm with frequencies": {"formula": "grade ~ age + site", "fitter": "vglm", "weights": "n", "B": 8},
    }
    for name, inputs in varied.items():
        rows = data.assign(n=data["ward"] % 3 + (inputs["fitter"] == "vglm")) if "weights" in inputs else data
        yield Case(name, {"data": rows, "formula": "y ~ rcs(age, 3) + dose + site", **inputs})
    yield Case("too many folds", model("challenger", "y ~ x", method="crossvalidation", B=12), refused=True)
    yield Case("a row that is never left out", model("challenger", "y ~ x", method=".632", B=3), refused=True)
    yield Case("a resample without some level", model("mtcars", "carb ~ mpg"), refused=True)


def calibrate_cases() -> Iterator[Case]:
    yield from _shared_cases()
    grid = {"predy": np.array([0.5, 0.02, 0.3, 0.7, 0.9])}
    yield Case("given grid", model("birthwt", "low ~ lwt + age + smoke", options=grid))
    yield Case("many rows", model("default", "default ~ student + balance", B=4))
    yield Case("too few rows for a grid", {"data": study(2, 10), "formula": "y ~ age"}, refused=True)


def validate_cases() -> Iterator[Case]:
    yield from _shared_cases()
    yield Case("range of Emax", model("birthwt", "low ~ lwt + age", options={"emax.lim": [0.1, 0.6]}))
    yield Case("reversed models", model("birthwt", "low ~ age", B=40))
    yield Case("no limits", model("infert", "case ~ spontaneous + induced", options={"conf.int": 0.0}))
