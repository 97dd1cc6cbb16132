"""LOESS and conditional-density calibration plots of a logistic model for the Challenger launches."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import pycal

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "examples/figures")
folder.mkdir(parents=True, exist_ok=True)
launches = pycal.datasets.load("challenger")
fit = pycal.glm("y ~ x", launches, family="binomial")


def on_both_scales(name: str, method, *settings: dict) -> None:
    """One panel for each scale, with a curve for each setting."""
    figure, panels = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
    for ax, scale in zip(panels, ("probability", "link"), strict=True):
        for setting in settings:
            method(fit, scale=scale, **setting).plot(ax)
        ax.set_title(f"{scale.capitalize()} scale")
    figure.savefig(folder / f"{name}.png")


on_both_scales("loess_default_span", pycal.loess_calibration, {})


# The distance from the model is a step function of the span. optimize stops on a step that is not the lowest.
def distance(span: float) -> float:
    return pycal.loess_calibration(fit, span=span).objective


local = pycal.optimize(distance, (0.1, 1))
closest = pycal.loess_calibration(fit, span="closest")
print(f"optimize stops at span {local.minimum:.10f}, distance {local.objective:.10f}")
print(f"The true minimum is at span {closest.span:g}, distance {closest.objective:.10f}")
on_both_scales("loess_chosen_span", pycal.loess_calibration, {"span": local.minimum}, {"span": "closest"})

figure, ax = plt.subplots(layout="constrained")
spans = np.linspace(0.31, 1, 139)
ax.step(spans, [distance(span) for span in spans], where="post", color="black")
ax.plot(local.minimum, local.objective, "o", label="Where optimize stops")
ax.plot(closest.span, closest.objective, "s", label="True minimum")
ax.set(xlabel="Span", ylabel="Squared distance from the model")
ax.legend()
figure.savefig(folder / "loess_span_search.png")

for bw in ("SJ", "closest"):
    print(f"{bw} bandwidth: {pycal.kernel_calibration(fit, bw=bw).bw:.7f}")
on_both_scales("kernel_bandwidths", pycal.kernel_calibration, {"bw": "SJ"}, {"bw": "closest"})

outcome = launches["y"].map({0: "damaged", 1: "intact"}).rename("O-rings")
temperature = launches["x"].rename("Temperature (°F)")
pycal.cdplot(temperature, outcome, bw="SJ").plot().figure.savefig(folder / "cdplot.png")
