"""rms's checks of a logistic model: the Challenger curve from 10,000 resamples, and a clinical validation."""

import sys
from pathlib import Path

import pycal

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "figures"
folder.mkdir(parents=True, exist_ok=True)

launches = pycal.lrm("y ~ x", pycal.datasets.load("challenger"))
curve = pycal.calibrate(launches, B=10_000, seed=1)
print(launches, end="\n\n")
print(f"Mean absolute error {curve.mean_absolute_error:.3f}; {curve.n_separated} separated resamples\n")
curve.plot().figure.savefig(folder / "calibrate_challenger.png", dpi=120)

diabetes = pycal.lrm("type ~ rcs(age, 3) + glu + bmi + ped", pycal.datasets.load("pima_tr2"))
internal = pycal.validate(diabetes, B=200, seed=1)
print(internal)
internal.plot().figure.savefig(folder / "validate_pima.png", dpi=120)
pycal.calibrate(diabetes, B=200, seed=1).plot().figure.savefig(folder / "calibrate_pima.png", dpi=120)
external = pycal.val_prob(diabetes, pycal.datasets.load("pima_te"))
external.plot(g=10).figure.savefig(folder / "val_prob_pima.png", dpi=120)
