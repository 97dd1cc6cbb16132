"""DHARMa's residual plots and the heat map plot of the Challenger model.

Run as ``python examples/simulated_residuals.py [FOLDER]``.
"""

import sys
from pathlib import Path

import pycal

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "figures"
folder.mkdir(parents=True, exist_ok=True)

fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")

residuals = pycal.simulate_residuals(fit, n=10_000, seed=142857)
print(
    residuals.test_uniformity(), residuals.test_dispersion(), residuals.test_quantiles(rank=True), sep="\n\n"
)
qq, _ = residuals.plot()
qq.figure.savefig(folder / "challenger_residuals.png", dpi=120)

heatmap = pycal.heatmap_fit(fit, seed=1)
print(f"\n{heatmap}")
heatmap.plot().figure.savefig(folder / "challenger_heatmap.png", dpi=120)
