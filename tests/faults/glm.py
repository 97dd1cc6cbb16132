"""Faults planted in lm, glm and glm_nb, which their suites must catch."""

FAULTS = [
    (
        "final weights for R's lagging ones",
        "glm",
        "pycal/models/linear/irls.py",
        "weighting_predictor=previous.eta",
        "weighting_predictor=point.eta",
    ),
    (
        "another starting mean for counts",
        "glm",
        "pycal/numerics/families.py",
        "return y + 0.1\n",
        "return y + 0.5\n",
    ),
    (
        "rows of zero weight counted as observations",
        "lm",
        "pycal/models/linear/solution.py",
        "int(np.count_nonzero(self.problem.weights))",
        "len(self.eta)",
    ),
    (
        "parabolic ends for the spline through the profile",
        "glm_confint",
        "pycal/inference/profile.py",
        "if n > 3:",
        "if n > 300:",
    ),
    (
        "a dropped weight in the estimate of theta",
        "glm_nb",
        "pycal/models/linear/theta.py",
        "np.searchsorted(self.counts, y), self.weights)",
        "np.searchsorted(self.counts, y))",
    ),
]
