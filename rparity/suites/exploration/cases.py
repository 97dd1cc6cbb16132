"""The recorded cases."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case
from rparity.suites._regression import case
from rparity.suites._rms import study


def survey(seed: int, n: int) -> pd.DataFrame:
    """A study with gaps, ties, text and two measurements that others nearly explain."""
    data, rng = study(seed, n).drop(columns=["w", "o", "keep"]), np.random.default_rng(seed + 1)
    data["weight"] = (data["age"] / 2 + 3 * data["dose"] + rng.normal(0, 2, n)).round(1)
    data["load"] = (np.square(data["weight"] - 30) / 50 + rng.normal(0, 0.5, n)).round(2)
    data["note"] = rng.choice(["none", "Mild", "severe"], n)
    for name in ("dose", "site", "load"):
        data[name] = data[name].mask(rng.random(n) < 0.1)
    return data


def describe() -> Iterator[Case]:
    yield Case("births", {"data": load("birthwt")})
    yield Case("air", {"data": load("airquality")})
    yield Case("survey", {"data": survey(1, 90)})
    yield Case("blank and constant", {"data": pd.DataFrame({"a": ["x", "", " ", "y", "x"], "b": 2.5})})
    yield Case("many pairs", {"data": survey(2, 700)[["dose", "ward", "load"]]})


def summary_m() -> Iterator[Case]:
    made = survey(1, 90)
    yield case("two groups", "birthwt", "age + lwt + race + smoke + ftv ~ low", overall=True)
    yield case("gaps in the group", made, "age + log(dose) + smokes + stage + note ~ site", overall=True)
    yield case("groups that are numbers", made, "age + stage + smokes ~ grade")
    yield case("few values as numbers", made, "grade + load ~ note", continuous=3)


def varclus() -> Iterator[Case]:
    made = survey(1, 90)
    yield case("cars", "mtcars", "~ mpg + disp + hp + drat + wt + qsec")
    yield case("gaps and factors", made, "~ age + dose + site + stage + smokes + load")
    yield case("Pearson", made, "~ age + dose + weight + load", similarity="pearson", trans="abs")
    for method in ("single", "average", "mcquitty", "ward.D2"):
        yield case(method, "airquality", "~ Ozone + Solar.R + Wind + Temp + Day", method=method)


def redun() -> Iterator[Case]:
    made, cars = survey(1, 90), "~ mpg + disp + hp + drat + wt + qsec + factor(cyl)"
    yield case("cars", "mtcars", cars, r2=0.8)
    yield case("adjusted", "mtcars", cars, r2=0.7, type="adjusted", nk=0)
    yield case("none", made, "~ age + dose + site + smokes")
    yield case("curved", made, "~ age + I(dose) + site + weight + load", r2=0.6, nk=4, tlinear=False)
