"""pycal's answers to the suites of Hmisc's summaries."""

from typing import Any

import pandas as pd

import pycal


def describe(data: pd.DataFrame) -> dict[str, Any]:
    made = pycal.describe(data)
    cells = pd.concat([row.dropna() for _, row in made.table.iterrows()])
    return {
        "labels": list(cells.index),
        "statistics": cells.to_numpy(),
        "frequencies": {name: counts.to_numpy() for name, counts in made.frequencies.items()},
        "extremes": made.extremes,
    }


def summary_m(**inputs: Any) -> dict[str, Any]:
    made = pycal.summary_m(**inputs, test=True)
    assert made.tests is not None
    return {
        "n": made.n.to_numpy(),
        "group_freq": made.group_freq,
        "labels": [label for cells in made.stats.values() for axis in cells.axes for label in axis],
        "stats": {name: cells.to_numpy() for name, cells in made.stats.items()},
        "statistics": made.tests["stat"].to_numpy(),
        "df": pd.Series(made.tests[["df1", "df2"]].to_numpy().ravel()).dropna().to_numpy(),
        "p_values": made.tests["P"].to_numpy(),
    }


def varclus(formula: str, data: pd.DataFrame, **options: Any) -> dict[str, Any]:
    tree = pycal.varclus(formula, data, **options)
    numbers = data[[name.strip() for name in formula[1:].split("+")]].select_dtypes("number")
    pairs = pycal.rcorr(numbers, type=options["similarity"])
    return {"sim": tree.sim, "n": tree.n, "height": tree.height, "r": pairs.r, "p_values": pairs.P}


def redun(**inputs: Any) -> dict[str, Any]:
    found = pycal.redun(**inputs)
    return {"kept": found.In, "n": found.n, "rsq1": found.rsq1, "rsquared": found.rsquared}
