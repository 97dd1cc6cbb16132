"""Data for the suites of polr and vglm."""

import numpy as np
import pandas as pd

from pycal_fixtures import load

FOODS = "cbind(Bird, Invertebrate, Reptile, Other, Fish)"
PNEUMO = "cbind(normal, mild, severe) ~ log(exposure.time)"
SCORES = "cbind(S1, S2, S3, S4, S5, S6, S7, S8, S9) ~ Cheese"


def cheese_table() -> pd.DataFrame:
    """The cheese scores with one row per cheese and one column of counts per score."""
    wide = load("cheese").pivot(index="Cheese", columns="Taste", values="N")
    return wide.set_axis(list(wide.columns), axis=1).reset_index()


def graded(seed: int, rows: int = 150, levels: int = 4, strength: float = 1.0) -> pd.DataFrame:
    """An ordered outcome y, with numbers x and z, a factor g, weights w and an offset o."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=rows).round(3), rng.uniform(0, 5, rows).round(2)
    group = rng.integers(0, 3, rows)
    latent = strength * (0.8 * x - 0.3 * z + 0.4 * group) + rng.logistic(size=rows)
    codes = latent.argsort().argsort() * levels // rows
    return pd.DataFrame(
        {
            "y": pd.Categorical.from_codes(codes, [f"L{j + 1}" for j in range(levels)], ordered=True),
            "x": x,
            "z": z,
            "g": pd.Categorical.from_codes(group, ["a", "b", "c"]),
            "w": rng.uniform(0.5, 3, rows).round(2),
            "o": rng.normal(0, 0.4, rows).round(2),
        }
    )


def with_gaps(data: pd.DataFrame) -> pd.DataFrame:
    """The data with a few values of x and y missing."""
    return data.assign(x=data["x"].mask(data.index % 17 == 2), y=data["y"].mask(data.index % 29 == 9))
