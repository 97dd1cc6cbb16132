"""Timing one row at one size."""

import statistics
import time
import tracemalloc
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.harness import Row
from rparity import R, RUnavailable
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare

# Each side is warmed up and then repeated for this long. Work that takes over ONCE seconds runs once.
SECONDS, ONCE = 0.4, 1.5
DEFAULT_GOAL = 2.0

# R times itself, so sending the data costs it nothing. Its packages load before the clock starts.
_R_TIMER = """
local({
  work <- str2expression(.code)
  symbols <- all.names(work)
  lapply(symbols[which(symbols %in% c("::", "library")) + 1L], loadNamespace)
  eval(str2expression(.prepare), globalenv())
  run <- function() {
    start <- Sys.time()
    value <<- eval(work, new.env(parent = globalenv()))
    as.numeric(Sys.time() - start, units = "secs")
  }
  value <- NULL
  invisible(gc())
  times <- run()
  if (times < .once) {
    times <- run()
    while (sum(times) < .seconds) times <- c(times, run())
  }
  list(seconds = median(times), value = as.numeric(unlist(value)))
})
"""


@dataclass(frozen=True)
class Result:
    """Median seconds, and the digits that each side shares with R (or with pycal, where R is absent)."""

    name: str
    n: int
    seconds: dict[str, float]
    digits: dict[str, float]
    goals: dict[str, float]
    peak_bytes: int
    agrees: bool


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The median time of warm runs, and the answer."""
    value = work()
    times: list[float] = []
    while sum(times) < SECONDS or (len(times) < 3 and times[0] < ONCE):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), value


def peak_bytes(work: Callable[[], Any]) -> int:
    """The most memory held at once by Python, numpy and numba, beyond the inputs."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def measure(row: Row, n: int, r: R, seed: int | None) -> Result:
    inputs = row.make(np.random.default_rng(seed), n)
    seconds, values = {}, {}
    with warnings.catch_warnings(action="ignore"):
        arguments = inputs | (row.prepare(**inputs) if row.prepare else {})
        for name, function in {"pycal": row.pycal, **row.peers}.items():
            seconds[name], values[name] = timed(lambda function=function: function(**arguments))
            # BLAS threads spin for a moment after their work, which would slow whoever is next.
            time.sleep(0.2)
        peak = peak_bytes(lambda: row.pycal(**arguments))
        for name, code in {"R": row.r, **row.r_peers}.items():
            settings = {".code": code, ".prepare": row.r_prepare, ".seconds": SECONDS, ".once": ONCE}
            try:
                answer = r(_R_TIMER, **inputs, **settings)
            except RUnavailable:
                continue
            seconds[name], values[name] = answer["seconds"], answer["value"]
    flat = {name: np.asarray(value, dtype=float).ravel(order="F") for name, value in values.items()}
    reference = flat.pop("R") if "R" in flat else flat.pop("pycal")
    tolerance = Tolerance(row.digits, floor=1e-2, atol=row.atol)
    comparisons = {name: compare(value, reference, tolerance)[0] for name, value in flat.items()}
    goals = dict(row.goals) if row.goals and n == row.sizes[-1] else {"R": DEFAULT_GOAL}
    agrees = "pycal" not in comparisons or comparisons["pycal"].agrees
    return Result(row.name, n, seconds, {k: c.digits for k, c in comparisons.items()}, goals, peak, agrees)
