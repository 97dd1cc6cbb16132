"""Building model matrices, and reading files."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

SIZES = (100, 10_000, 1_000_000)


def make_data(rng: np.random.Generator, n: int) -> dict[str, Any]:
    data = pd.DataFrame({f"x{j}": rng.normal(size=n).round(6) for j in range(1, 7)})
    data["g"] = pd.Categorical.from_codes(rng.integers(0, 20, n), [f"g{j:02}" for j in range(20)])
    data["site"] = rng.choice(["Bath", "Leeds", "York", "Hull"], n)
    return {"data": data}


def matrix_row(name: str, formula: str) -> Row:
    return Row(
        name=f"model_matrix, {name}",
        sizes=SIZES,
        make=lambda rng, n: {**make_data(rng, n), "formula": formula},
        pycal=lambda data, formula: pycal.model_matrix(formula, data).to_numpy()[0],
        r="unname(model.matrix(as.formula(formula), data)[1, ])",
    )


def file_row(name: str, reader: str, **style: Any) -> Row:
    def make(rng: np.random.Generator, n: int) -> dict[str, Any]:
        path = Path(FOLDER.name) / "data.csv"
        make_data(rng, n)["data"].to_csv(path, index=False, **style)
        return {"path": str(path)}

    return Row(
        name=f"read_table, {name}",
        sizes=SIZES,
        make=make,
        pycal=lambda path: pycal.read_table(path)["x1"].to_numpy()[:100],
        r=f"{reader}(path)$x1[1:100]",
        peers={
            "pandas": lambda path: pd.read_csv(path, float_precision="round_trip", **style)["x1"].to_numpy()[
                :100
            ]
        },
    )


FOLDER = tempfile.TemporaryDirectory()
ROWS = (
    matrix_row("numbers", "~ x1 + x2 + x3 + x4 + x5 + x6"),
    matrix_row("factors", "~ g + site * x1"),
    matrix_row("splines", "~ splines::ns(x1, 4) + splines::bs(x2, 5) + poly(x3, 3)"),
    file_row("CSV", "read.csv"),
    file_row("semicolons", "read.csv2", sep=";", decimal=","),
)
