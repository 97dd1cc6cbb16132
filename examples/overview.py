"""Three views of one model's calibration: the README's picture."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import pycal

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "figures"
folder.mkdir(parents=True, exist_ok=True)

fit = pycal.glm("type ~ glu + bmi + age", pycal.datasets.load("pima_te"), family="binomial")
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4.3), layout="constrained")
pycal.loess_calibration(fit).plot(left).set_title("loess_calibration")
pycal.calibration_belt(fit).plot(middle).set_title("calibration_belt")
pycal.calibrate(fit, B=200, seed=1).plot(right).set_title("calibrate")
figure.savefig(folder / "overview.png", dpi=90)
