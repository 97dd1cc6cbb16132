"""The recorded cases."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case
from rparity.suites._regression import case, generated, tall


def fit_cases() -> Iterator[Case]:
    made = generated()
    default = load("default").assign(y=lambda frame: frame["default"] == "Yes")
    yield case("linear probability", default, "y ~ balance")
    yield case("cars", "cars", "dist ~ speed", newdata=pd.DataFrame({"speed": [3, 12.5, np.nan, 40]}))
    yield case("mtcars", "mtcars", "mpg ~ .", level=0.9)
    yield case("two factors", "warpbreaks", "breaks ~ wool * tension")
    yield case("sum contrasts", "warpbreaks", "breaks ~ wool + tension", contrasts={"tension": "contr.sum"})
    yield case("ordered factors", "esoph", "ncases ~ agegp + alcgp", level=0.999)
    yield case("transformed", "trees", "log(Volume) ~ log(Girth) + poly(Height, 2)")
    yield case("spline", "mcycle", "accel ~ ns(times, 7)", newdata=pd.DataFrame({"times": [1.0, 20.5, 70]}))
    yield case("missing rows", "airquality", "Ozone ~ Solar.R + Wind * Temp")
    yield case("padded rows", "airquality", "Ozone ~ Solar.R + Wind", na_action="exclude")
    yield case("no intercept", "iris", "Sepal.Length ~ 0 + Species + Petal.Width")
    yield case("intercept only", "faithful", "waiting ~ 1")
    yield case("no columns", made, "y ~ 0 + offset(x)")
    yield case("fractional weights", made, "y ~ x + g", weights="fraction")
    yield case("zero weights", made, "y ~ x + g", weights="w")
    yield case("offsets and subset", made, "y ~ x + offset(z)", offset="shift", subset="keep")
    yield case("aliased", made, "y ~ x + constant + z + sum + g", newdata=made.head(4))
    yield case("scaled and shifted", made, "y ~ huge + year")
    yield case("nearly collinear", made, "y ~ x + near + z")
    yield case("two row blocks", tall(), "y ~ I(x * 1e6) + I(z + 2e6) + g", weights="w")
    yield case("two aliased row blocks", tall(), "y ~ x + z + I(x + z) + g")
    yield case("lone level", made.assign(g=["lone", *made["g"][1:]]), "y ~ x + g")
    yield case("few rows", made.head(6), "y ~ x + z")
    yield case("saturated", made.head(3), "y ~ x + z")
    yield case("more columns than rows", made.head(3), "y ~ x + z + shift + fraction")
    yield case("infinite value", made.assign(x=[np.inf, *made["x"][1:]]), "y ~ x", refused=True)
    yield case("negative weight", made, "y ~ x", weights="z", refused=True)
    yield case("one level", made.assign(g="only"), "y ~ g", refused=True)
    yield case("no complete row", made.assign(x=np.nan), "y ~ x", refused=True)
    yield case("missing and na.fail", made, "y ~ gappy", na_action="fail", refused=True)


def table_cases() -> Iterator[Case]:
    made = generated()
    yield case("two factors", "warpbreaks", "breaks ~ wool * tension", others=["breaks ~ 1", "breaks ~ wool"])
    yield case("every term", "quine", "Days ~ Eth * Age", scope="~ .")
    yield case("chosen terms", "mtcars", "mpg ~ wt * hp + qsec", scope="~ qsec + wt:hp", k=3.5)
    yield case("chi-squared", "stackloss", "stack.loss ~ .", test="Chisq", others=["stack.loss ~ Air.Flow"])
    yield case(
        "known scale", "trees", "Volume ~ Girth + Height", test="Chisq", scale=12, others=["Volume ~ Girth"]
    )
    yield case("largest first", made, "y ~ x", others=["y ~ x + z + g", "y ~ z"])
    yield case("weights and offset", made, "y ~ x + g + offset(shift)", weights="w", others=["y ~ g"])
    yield case("aliased", made, "y ~ x + z + sum + g", others=["y ~ x + z + g"])
    yield case("no intercept", made, "y ~ 0 + g + year")
    yield case("different rows", made, "y ~ x + gappy", others=["y ~ x"], refused=True)
    yield case("unknown term", made, "y ~ x", scope="~ z", refused=True)
