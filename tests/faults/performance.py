FAULTS = [
    (
        "a Poisson error for O/E",
        "performance",
        "pycal/calibration/performance.py",
        "(1 - y.mean()) / y.sum()",
        "1 / y.sum()",
    ),
    ("n for n - 1 in DeLong's variance", "roc", "pycal/calibration/roc.py", "side.var(ddof=1)", "side.var()"),
    (
        "a risk at the threshold left untreated",
        "decision_curve",
        "pycal/calibration/decision_curve.py",
        "np.sort(side), cuts)",
        'np.sort(side), cuts, "right")',
    ),
    (
        "groups closed on the left",
        "hosmer_lemeshow",
        "pycal/calibration/goodness.py",
        "ends[1:-1], p)",
        'ends[1:-1], p, "right")',
    ),
    (
        "no allowance for the fitted coefficients",
        "gof_test",
        "pycal/calibration/goodness.py",
        "np.linalg.norm(unexplained)",
        "np.linalg.norm(tilt)",
    ),
    (
        "loess's usual cell",
        "val_prob_groups",
        "pycal/calibration/val_prob_groups.py",
        "2 / 3, 0.13333",
        "2 / 3, 0.2",
    ),
]
