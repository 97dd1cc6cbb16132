"""What ``rparity compare`` costs beside its two scripts: ``python -m benchmarks.scripts``."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import duration
from rparity.scripts.r_script import Rscript

_ROUNDS = 5
_READ_R, _READ = 'd <- read.csv("data.csv")\n', "import pandas as pd\nd = pd.read_csv('data.csv')\n"
_STATEMENTS = range(1, 501)
# The rows of the data, the R script and its port.
_PAIRS = {
    "A regression on 200 rows": (
        200,
        _READ_R + "fit <- lm(y ~ x + g, d)\nsummary(fit)\n",
        _READ + "import statsmodels.formula.api as smf\nprint(smf.ols('y ~ x + g', d).fit().summary())\n",
    ),
    "Group means of 200 rows": (
        200,
        _READ_R + "means <- tapply(d$y, d$g, mean)\n",
        _READ + "means = d.groupby('g').y.mean()\n",
    ),
    "500 statements": (
        200,
        _READ_R + "".join(f"m{k} <- mean(d$x^2 / {k} + d$y)\n" for k in _STATEMENTS),
        _READ + "".join(f"m{k} = (d.x**2 / {k} + d.y).mean()\n" for k in _STATEMENTS),
    ),
    "A file of a million rows": (
        10**6,
        _READ_R + 'd$z <- d$x * d$y\nwrite.csv(d, "out.csv", row.names = FALSE)\n',
        _READ + "d['z'] = d.x * d.y\nd.to_csv('out.csv', index=False)\n",
    ),
}


def _seconds(folder: str, environment: dict[str, str], *commands: list[str]) -> float:
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    rscript, draw = Rscript.find(), np.random.default_rng()
    print("| Pair | Its two scripts, one after the other | `rparity compare` | Ratio |\n|---|--:|--:|--:|")
    for name, (rows, analysis, port) in _PAIRS.items():
        with tempfile.TemporaryDirectory() as folder:
            columns = {
                "x": draw.normal(size=rows),
                "y": draw.normal(size=rows),
                "g": draw.choice(list("abc"), rows),
            }
            pd.DataFrame({"id": np.arange(rows), **columns}).to_csv(Path(folder, "data.csv"), index=False)
            Path(folder, "analysis.R").write_text(analysis)
            Path(folder, "port.py").write_text(port)
            alone = [str(rscript.program), "analysis.R"], [sys.executable, "port.py"]
            compare = [sys.executable, "-m", "rparity", "compare", "analysis.R", "port.py"]
            environment = dict(rscript.environment)
            rounds = range(_ROUNDS if rows < 1000 else 1)
            times = [
                (_seconds(folder, environment, *alone), _seconds(folder, environment, compare))
                for _ in rounds
            ]
        plain, ours = np.median(times, axis=0)
        print(f"| {name} | {duration(plain)} | {duration(ours)} | {ours / plain:.2f} |", flush=True)


if __name__ == "__main__":
    main()
