"""Faults planted in the mixed models and the tests of autocorrelation."""

_MIXED = "pycal/models/mixed/"

FAULTS = [
    (
        "n for n - p under REML",
        "lmer",
        _MIXED + "linear.py",
        "self.rows - self.rank * problem.reml",
        "self.rows",
    ),
    (
        "the exact Laplace approximation for lme4's",
        "glmer",
        _MIXED + "reweighting.py",
        "_TOLERANCE = 1e-7",
        "_TOLERANCE = 1e-13",
    ),
    (
        "a dropped term of the zero inflation's gradient",
        "glmm_tmb",
        _MIXED + "tmb_surface.py",
        " - variances * jets[at + 2]",
        "",
    ),
    (
        "one uniform for each skipped normal",
        "mixed_residuals",
        _MIXED + "simulation.py",
        "rng.skip(2 * sum(sizes)",
        "rng.skip(sum(sizes)",
    ),
    (
        "weights scaled by the wrong rows",
        "autocorrelation",
        "pycal/residuals/autocorrelation.py",
        "inward / totals\n",
        "inward / totals[rows, None]\n",
    ),
]
