"""Binary and proportional odds logistic regression, as ``lrm`` in R's rms package."""

from .fit import LrmFit
from .model import lrm

__all__ = ["LrmFit", "lrm"]
