"""Taste scores of four cheeses: the proportional-odds model, in polr's form and in ASReml's."""

import sys
from pathlib import Path

import numpy as np

import pycal

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "figures"
folder.mkdir(parents=True, exist_ok=True)

cheese = pycal.datasets.load("cheese")
fit = pycal.polr("Taste ~ Cheese", cheese, weights="N")
print(fit.summary(), end="\n\n")
print(fit.confint(), end="\n\n")

# polr models logit P(Taste <= j) = zeta[j] - eta, so a negative slope means lower scores.
for name, eta in [("A", 0.0), ("B", fit.coefficients["CheeseB"])]:
    log_odds = fit.zeta["S6|S7"] - eta
    chance = pycal.links.logit.inverse(log_odds)
    print(f"{name} scores 1 to 6: log odds {log_odds:.4f}, odds {np.exp(log_odds):.4f}, P {chance:.3f}")

# ASReml adds eta to the cut point and uses expected information, as vglm does. So its slopes have the
# opposite sign, and its standard errors differ a little.
asreml = pycal.vglm(
    "Taste ~ Cheese", cheese, "cumulative", parallel=True, weights="N", subset=cheese["N"] > 0
)
print(f"\nThe same model as ASReml reports it:\n{asreml.tidy().iloc[:, :3].round(4).to_string(index=False)}")

fit.plot("Cheese").figure.savefig(folder / "cheese.png", dpi=120)
