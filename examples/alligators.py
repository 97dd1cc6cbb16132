"""What 219 alligators ate: baseline-category logits, and the same fit as adjacent-category logits."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import pycal

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "figures"
folder.mkdir(parents=True, exist_ok=True)

alligators = pycal.datasets.load("alligator")
formula = "cbind(Bird, Invertebrate, Reptile, Other, Fish) ~ Lake + Size + Gender"

# The last column, Fish, is the reference food. The intercepts describe a small male in Lake Hancock.
baseline = pycal.vglm(formula, alligators, family="multinomial")
print(baseline.summary(presid=True), end="\n\n")
print(pycal.anova(baseline), end="\n\n")

animals = pd.DataFrame(
    {"Lake": ["hancock", "george", "trafford"], "Size": ["<2.3", ">2.3", "<2.3"], "Gender": ["m", "f", "m"]}
)
log_odds = baseline.predict(animals)
for row, food in enumerate(["Bird", "Invertebrate", "Invertebrate"]):
    value = log_odds.iloc[row, baseline.levels.index(food)]
    print(
        f"{food} against Fish, {' '.join(animals.loc[row])}: log odds {value:.6f}, odds {np.exp(value):.4f}"
    )

# log(p[j] / p[j + 1]) is the reversed acat family. Summed up to the last food, they are the baseline logits.
adjacent = pycal.vglm(formula, alligators, family="acat", reverse=True)
print(f"\nAdjacent-category logits:\n{adjacent.coefficient_matrix.round(4).to_string()}")
summed = adjacent.coefficient_matrix.to_numpy()[:, ::-1].cumsum(axis=1)[:, ::-1]
gap = np.abs(summed - baseline.coefficient_matrix.to_numpy()).max()
print(f"Largest gap between their sums and the baseline logits: {gap:.1e}")
print(f"Deviances: {adjacent.deviance:.4f} and {baseline.deviance:.4f}")

baseline.plot("Lake", at={"Size": "<2.3", "Gender": "m"}).figure.savefig(folder / "alligators.png", dpi=120)
