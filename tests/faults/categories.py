FAULTS = [
    (
        "too many pairs counted as right",
        "category_calibration",
        "pycal/calibration/categories.py",
        "by_rank / 2",
        "by_rank / 2 + 0.01",
    ),
    (
        "the observed counts in the information",
        "proportional_odds",
        "pycal/calibration/proportional_odds.py",
        "counts.sum(axis=1) / p[:, level]",
        "counts[:, level] / p[:, level] ** 2",
    ),
    (
        "levels drawn from the other end",
        "ordinal_residuals",
        "pycal/adapters/levels.py",
        "uniforms > edge",
        "1 - uniforms > edge",
    ),
]
