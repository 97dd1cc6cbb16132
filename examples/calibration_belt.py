"""Two calibration belts: the 23 Challenger launches, and a well calibrated model of 10,000 customers."""

import sys
from pathlib import Path

import pycal

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "figures"
folder.mkdir(parents=True, exist_ok=True)

for name, formula in [("challenger", "y ~ x"), ("default", "default ~ student + balance + income")]:
    fit = pycal.glm(formula, pycal.datasets.load(name), family="binomial")
    belt = pycal.calibration_belt(fit, conf_levels=(0.8, 0.95))
    print(belt, end="\n\n")
    belt.plot().figure.savefig(folder / f"belt_{name}.png", dpi=120)
