"""What the harness costs, beside plain rpy2 and numpy: ``python -m benchmarks.overheads``."""

import json
import subprocess

import numpy as np

import rparity
from benchmarks.measure import timed
from benchmarks.tables import duration
from rparity.runtime.location import locate

# Runs under R's own Python, with R in the same process.
_PLAIN_RPY2 = """
import array, json, timeit
from rpy2 import rinterface
rinterface.initr()
def call(values):
    rinterface.globalenv["x"] = rinterface.FloatSexpVector.from_memoryview(memoryview(values))
    return bytes(rinterface.evalr("x").memoryview())
sizes = {1: 200, 10**6: 10}
inputs = {n: array.array("d", range(n)) for n in sizes}
print(json.dumps([timeit.timeit(lambda: call(inputs[n]), number=k) / k for n, k in sizes.items()]))
"""


def main() -> None:
    installation = locate()
    command = [installation.python, "-c", _PLAIN_RPY2]
    plain_call, plain_million = json.loads(subprocess.check_output(command, env=installation.environment()))
    x = np.random.default_rng().normal(size=10**6)
    y = x * (1 + 1e-12)
    with rparity.R() as r:
        rows = [
            ("A warm call to R", timed(lambda: r("x", x=1.0))[0], 0.002, "rpy2 in process", plain_call),
            (
                "A million doubles to R and back",
                timed(lambda: r("x", x=x))[0],
                0.1,
                "rpy2 in process",
                plain_million,
            ),
            (
                "Comparing a million doubles",
                timed(lambda: rparity.assert_parity(x, y))[0],
                0.05,
                "numpy's assert_allclose",
                timed(lambda: np.testing.assert_allclose(x, y, rtol=1e-6))[0],
            ),
        ]
    print("| Work | rparity | Goal | Beside |\n|---|--:|---|---|")
    for work, seconds, goal, peer, peer_seconds in rows:
        verdict = "met" if seconds < goal else "**missed**"
        beside = f"{peer} {duration(peer_seconds)}"
        print(f"| {work} | {duration(seconds)} | {duration(goal)}: {verdict} | {beside} |")


if __name__ == "__main__":
    main()
