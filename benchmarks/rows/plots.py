"""Drawing a finished result as a PNG. Each side returns a statistic of the result, and the image's size."""

import io
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

_WIDTH, _HEIGHT, _DPI = 560, 480, 100
# A PNG holds its width and height after its first 16 bytes.
_R_PNG = f"""
file <- tempfile()
png(file, {_WIDTH}, {_HEIGHT}, res = {_DPI})
%s
dev.off()
size <- readBin(file, "integer", 6, endian = "big")[5:6]
unlink(file)
c(check, size)
"""
_R_CALIBRATION = """
plot(eta, d$y)
lines(grid, plogis(grid))
lines(grid, smooth)
legend("topleft", c("Model", "LOESS"), lty = 1:2)
check <- objective
"""
_R_SMOOTH = """
eta <- d$x
grid <- seq(min(eta), max(eta), length.out = 200)
fit <- loess(d$y ~ eta, degree = 1, statistics = "none")
smooth <- predict(fit, grid)
objective <- sum((fitted(fit) - plogis(eta))^2)
"""


def _outcomes(rng: np.random.Generator, n: int) -> dict[str, Any]:
    x = rng.normal(size=n)
    return {"d": pd.DataFrame({"x": x, "y": (x + rng.logistic(size=n) > 0).astype(float)})}


def _saved(draw: Callable[[Any], Any], check: Callable[[Any], float]) -> Callable[..., list[float]]:
    def run(result: Any, **_: Any) -> list[float]:
        from matplotlib import pyplot

        ax, file = draw(result), io.BytesIO()
        ax.figure.savefig(file, format="png", dpi=_DPI)
        pyplot.close(ax.figure)
        return [check(result), *struct.unpack_from(">2i", file.getvalue(), 16)]

    return run


ROWS = (
    Row(
        name="plot of loess_calibration",
        sizes=(100, 10_000, 1_000_000),
        make=_outcomes,
        prepare=lambda d: {"result": pycal.loess_calibration(d["y"], 1 / (1 + np.exp(-d["x"])))},
        r_prepare=_R_SMOOTH,
        pycal=_saved(lambda result: result.plot(), lambda result: result.objective),
        r=_R_PNG % _R_CALIBRATION,
    ),
    Row(
        name="plot_residuals",
        sizes=(100, 10_000, 1_000_000),
        make=_outcomes,
        prepare=lambda d: {
            "result": pycal.simulate_residuals(pycal.glm("y ~ x", d, family="binomial"), n=20)
        },
        r_prepare="library(DHARMa); set.seed(1); sim <- simulateResiduals(glm(y ~ x, binomial, d), n = 20)",
        pycal=_saved(lambda result: result.plot_residuals(), lambda result: result.values.mean()),
        r=_R_PNG % "plotResiduals(sim); check <- mean(sim$scaledResiduals)",
    ),
)
