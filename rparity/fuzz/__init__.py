"""Hypothesis strategies for statistical data, and differential fuzzing against live R."""

from rparity.fuzz.campaign import Campaign
from rparity.fuzz.columns import factors, numbers
from rparity.fuzz.formulas import formulas
from rparity.fuzz.own import fuzz
from rparity.fuzz.perturb import perturbed
from rparity.fuzz.strategies import TRAITS, Regression, data_frames, regressions

__all__ = [
    "TRAITS",
    "Campaign",
    "Regression",
    "data_frames",
    "factors",
    "formulas",
    "fuzz",
    "numbers",
    "perturbed",
    "regressions",
]
