"""Generated formulas on small frames with every kind of column."""

from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from rparity.fuzz.columns import factors, generators, numbers
from rparity.fuzz.formulas import TRANSFORMS, formulas

# R rebuilds these for new data as it built them for the fit.
_REBUILT_ALIKE = (
    *TRANSFORMS,
    "log({x})",
    "log(abs({x}) + 2, base = 3)",
    "I({x} %% 2 + {z} %/% 0.7)",
    "I({g} == 'a')",
    "I({g} %in% c('b', 'apple', 2))",
    "ifelse({b}, 'yes', 'No')",
    "is.na({x})",
    "({x} >= {z})",
    "offset({x}/2)",
    "factor({x} > 1, levels = c(TRUE, FALSE), labels = c('high', 'low'))",
    "cut({x}, seq(-10, 10, by = 5), right = FALSE, include.lowest = TRUE)",
    "poly({x}, 3)",
    "poly({x}, {z}, degree = 2)",
    "splines::ns({x}, 1)",
    "splines::ns({x}, 4, intercept = TRUE)",
    "splines::ns({x}, knots = c(1, 0.5), Boundary.knots = c(0, 2.5))",
    "splines::ns({x}, knots = c(0.5, 2))",
    "splines::bs({x})",
    "splines::bs({x}, knots = c(0.5, 2))",
    "splines::bs({x}, df = 4, degree = 2, intercept = TRUE, Boundary.knots = c(-1, 3))",
    "rms::pol({x}, 3)",
    "rms::rcs({x}, c(0, 1, 2, 4))",
    "C(factor({g}), poly, 1)",
    "C(factor({g}), SAS)",
)
# R recomputes these from the new data, where pycal keeps the fit's values.
_RECOMPUTED = (
    "I(({x} - mean({x}, na.rm = TRUE))/sd({x}, na.rm = TRUE))",
    "I({x} > median({x}))",
    "I(scale({x})^2)",
    "cut({x}, 3)",
    "cut({x}, quantile({x}, 0:2/2, na.rm = TRUE), include.lowest = TRUE, dig.lab = 2)",
    "as.numeric(factor({g}))",
    "interaction({g}, {b}, drop = TRUE, sep = '_')",
    "rms::rcs({x}, 3)",
    "rms::rcs({x}, 4)",
    "rms::rcs({x})",
)
_NUMERIC = ("x", "z.1", "`dose (mg)`")
_FACTORS = ("g", "text", "grade", "count")


@st.composite
def _frames(draw: st.DrawFn) -> pd.DataFrame:
    n = draw(st.integers(8, 40))
    rng = draw(generators())
    frame = pd.DataFrame({name.strip("`"): draw(numbers(n)) for name in _NUMERIC})
    frame["g"] = draw(factors(n))
    frame["text"] = np.asarray(draw(factors(n, max_levels=3)))
    frame["grade"] = draw(factors(n, odd_names=False)).as_ordered()
    frame["count"] = rng.permutation(n) % 3 * 5
    frame["flag"] = pd.array(rng.random(n) < 0.5)
    frame["y"] = rng.normal(size=n).round(2)
    for name in draw(st.lists(st.sampled_from(list(frame)), max_size=2)):
        frame[name] = frame[name].mask(rng.random(n) < 0.15)
    return frame


@st.composite
def _inputs(draw: st.DrawFn) -> dict[str, Any]:
    data, predicts = draw(_frames()), draw(st.booleans())
    transforms = _REBUILT_ALIKE if predicts else _REBUILT_ALIKE + _RECOMPUTED
    response = draw(st.sampled_from(["", "y", "cbind(y, x)"]))
    formula = draw(formulas(_NUMERIC, _FACTORS, ["flag"], response=response, transforms=transforms))
    inputs = {
        "formula": formula + draw(st.sampled_from([""] * 8 + [" + .", " + . - g"])),
        "data": data,
        "drop_unused_levels": draw(st.booleans()),
    }
    if draw(st.integers(0, 4)) == 4:
        inputs["subset"] = draw(generators()).random(len(data)) < 0.8
    if predicts:
        inputs["newdata"] = data.assign(x=data["x"] * 1.5 - 1, **{"z.1": data["z.1"] + 2})
    return inputs


STRATEGIES = {"model_matrix": _inputs()}
