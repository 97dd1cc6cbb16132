"""Two long tables in different row orders, beside datacompy: ``python -m benchmarks.tables_by_key``.

datacompy needs older pandas and polars than the tests use, so install it in a separate environment.
"""

from functools import partial
from typing import Any

import datacompy
import numpy as np
import pandas as pd
import polars as pl

import rparity
from benchmarks.measure import timed
from benchmarks.tables import duration

ROWS, COLUMNS, GOAL = 10**6, 20, 2.0
KEYS = {
    "A whole number": {"id": 7 * np.arange(ROWS)},
    "Text": {"id": [f"S{number:07d}" for number in range(ROWS)]},
    "Two whole numbers": {"id": np.arange(ROWS) // 10, "visit": np.arange(ROWS) % 10},
}


def _peer(kind: Any, ours: Any, theirs: Any, key: list[str]) -> None:
    assert kind(ours, theirs, join_columns=key, rel_tol=1e-6).matches()


def main() -> None:
    rng = np.random.default_rng()
    print("| Key | rparity | datacompy on pandas | datacompy on polars |\n|---|--:|--:|--:|")
    for name, key in KEYS.items():
        texts = {f"t{i}": rng.choice(["alpha", "beta", "gamma"], ROWS) for i in range(3)}
        numbers = {f"x{i}": rng.normal(size=ROWS) for i in range(COLUMNS - len(key) - len(texts))}
        r = pd.DataFrame(key | texts | numbers)
        port = r.assign(**{x: r[x] * (1 + 1e-12) for x in list(numbers)[::2]}).sample(
            frac=1, ignore_index=True
        )
        seconds = timed(partial(rparity.assert_parity, port, r))[0]
        peers = [
            timed(partial(_peer, datacompy.PandasCompare, port, r, list(key)))[0],
            timed(partial(_peer, datacompy.PolarsCompare, *map(pl.from_pandas, (port, r)), list(key)))[0],
        ]
        cells = [f"{duration(t)}, {t / seconds:.1f}x" + " **missed**" * (t < GOAL * seconds) for t in peers]
        print(f"| {name} | {duration(seconds)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
