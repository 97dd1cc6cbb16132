"""Do streams below mountaintop mines hold fewer salamanders? Counts of 7 kinds at 23 sites, 4 times each.

analysis.R is the same study in R. Compare them with ``rparity compare analysis.R port.py``.
"""

import numpy as np

import pycal

salamanders = pycal.datasets.load("salamanders")
model = "count ~ spp + mined + (1 | site)"


def checks(fit):
    residuals = pycal.simulate_residuals(fit)
    return {
        "dispersion": residuals.test_dispersion().p_value,
        "zeros": residuals.test_zero_inflation().p_value,
    }


# Poisson counts vary too little, and have too few zeros.
poisson_fit = pycal.glmm_tmb(model, salamanders, "poisson")
poisson_checks = checks(poisson_fit)

# Extra zeros mend the one fault and leave the other.
inflated_fit = pycal.glmm_tmb(model, salamanders, "poisson", ziformula="~ mined")
inflated_checks = checks(inflated_fit)

# Negative binomial counts with extra zeros mend both.
final_fit = pycal.glmm_tmb(model, salamanders, "nbinom2", ziformula="~ mined")
final_checks = checks(final_fit)

aic = [poisson_fit.aic, inflated_fit.aic, final_fit.aic]
rate_ratio = np.exp(final_fit.coefficients["minedno"])
