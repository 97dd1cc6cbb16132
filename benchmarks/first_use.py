"""What a new process waits for: ``python -m benchmarks.first_use``."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.tables import duration
from pycal_fixtures import DATA

_READ = f"import pandas as pd\nd = pd.read_csv({str(DATA / 'challenger.csv')!r})\n"
_PYCAL = _READ + "import pycal\npycal.glm('y ~ x', d, family='binomial').std_errors"
_STATSMODELS = _READ + (
    "import statsmodels.formula.api as smf\nfrom statsmodels.genmod.families import Binomial\n"
    "smf.glm('y ~ x', d, family=Binomial()).fit().bse"
)

_DATA = """
import numpy as np, pandas as pd, pycal
rng = np.random.default_rng(1)
x, z = rng.normal(size=(2, 20_000))
latent = x + rng.logistic(size=len(x))
d = pd.DataFrame({"x": x, "z": z, "y": 1.0 * (latent > 0), "k": pd.cut(latent, [-99, -1, 0, 1, 99])})
binary = lambda n=None: pycal.glm("y ~ x + z", d[:n], family="binomial")
"""
_METHODS = {
    "glm": "binary()",
    "polr": "pycal.polr('k ~ x', d)",
    "vglm": "pycal.vglm('k ~ x', d, family='acat')",
    "lrm": "pycal.lrm('y ~ x', d).stats",
    "loess": "pycal.loess('y ~ x + z', d).s",
    "lowess": "pycal.lowess(x, z)",
    "cdplot": "pycal.cdplot(x, d['k'], bw='SJ')",
    "calibrate": "pycal.calibrate(binary(500), seed=1)",
    "validate": "pycal.validate(binary(500), seed=1)",
    "simulate_residuals": "pycal.simulate_residuals(binary())",
    "test_quantiles": "pycal.simulate_residuals(binary(500)).test_quantiles()",
    "calibration_belt": "pycal.calibration_belt(binary())",
}


def run(*arguments: str, **variables: str) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, env=os.environ | variables)
    # A live check is timed whatever its verdict, which can depend on the machine's BLAS.
    if "--live" not in arguments or done.returncode > 1:
        done.check_returncode()
    return time.perf_counter() - start


def warm(*arguments: str) -> float:
    return statistics.median([run(*arguments) for _ in range(6)][1:])


def main() -> None:
    print("| New process, warm caches | Time | Beside | Goal |\n|---|--:|---|---|")
    check = ("-m", "rparity", "check")
    run(*check)
    for work, ours, peer, theirs, goal in [
        (
            "Import and fit the Challenger glm",
            warm("-c", _PYCAL),
            "statsmodels",
            warm("-c", _STATSMODELS),
            1.5,
        ),
        ("`rparity check`", run(*check), "with `--live`", run(*check, "--live"), 5),
    ]:
        verdict = "met" if theirs / ours >= goal else "**missed**"
        beside = f"{peer} {duration(theirs)} ({theirs / ours:.1f}x)"
        print(f"| {work} | {duration(ours)} | {beside} | {goal}x: {verdict} |")
    bare = duration(warm("-c", ""))
    print(f"| `rparity --help` | {duration(warm('-m', 'rparity', '--help'))} | Python alone {bare} | |")

    print("\n| First call after installing | Compiling, once |\n|---|--:|")
    for method, call in _METHODS.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, cached = (run("-c", _DATA + call, NUMBA_CACHE_DIR=cache) for _ in range(2))
        seconds = max(cold - cached, 0)
        print(f"| {method} | {seconds:.1f} s{' **over 10 s**' * (seconds > 10)} |")


if __name__ == "__main__":
    main()
