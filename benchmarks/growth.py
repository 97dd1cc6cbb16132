"""How time and memory grow with ten times the rows: ``python -m benchmarks.growth [NAME...]``."""

import functools
import sys
import warnings

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row
from benchmarks.measure import peak_bytes, timed
from benchmarks.tables import duration
from rparity.discovery import public_modules


def cost(row: Row, n: int) -> tuple[float, int]:
    inputs = row.make(np.random.default_rng(), n)
    work = functools.partial(row.pycal, **inputs | (row.prepare(**inputs) if row.prepare else {}))
    return timed(work)[0], peak_bytes(work)


def largest_glm() -> str:
    rng = np.random.default_rng()
    data = pd.DataFrame({f"x{j}": rng.normal(size=10**7) for j in range(20)})
    data["y"] = 1.0 * (data["x0"] - data["x1"] + rng.logistic(size=len(data)) > 0)
    size = data.memory_usage().sum()
    peak = size + peak_bytes(lambda: pycal.glm("y ~ .", data, family="binomial").std_errors)
    return f"glm on 1e7 x 20 peaks at {peak / size:.2f} times its {size / 1e9:.1f} GB of data, data included."


def main(names: list[str]) -> None:
    warnings.simplefilter("ignore")
    print("| Work | Rows | Time | Memory | Time at 10x | Memory at 10x |\n|---|--:|--:|--:|--:|--:|")
    for row in (row for module in public_modules("benchmarks.rows") for row in module.ROWS):
        n = min(row.sizes[-1], 10**5)
        # Real data has no round size, and cannot grow.
        if n >= 1000 and n % 1000 == 0 and (any(name in row.name for name in names) if names else row.goals):
            (seconds, memory), (more_seconds, more_memory) = cost(row, n), cost(row, 10 * n)
            cells = [row.name, f"{n:,}", duration(seconds), f"{memory / 1e6:.1f} MB"]
            print(
                "|",
                " | ".join([*cells, f"{more_seconds / seconds:.1f}x", f"{more_memory / memory:.1f}x"]),
                "|",
            )
    if not names:
        print(f"\n{largest_glm()}")


if __name__ == "__main__":
    main(sys.argv[1:])
