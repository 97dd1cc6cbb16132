"""Faults planted in the formula language."""

FAULTS = [
    (
        "n for n - 1 in scale()",
        "model_matrix",
        "pycal/formula/functions/summaries.py",
        "max(len(x) - 1, 1)",
        "max(len(x), 1)",
    ),
    (
        "levels in code-point order",
        "model_matrix",
        "pycal/formula/collation.py",
        "key=keys.__getitem__",
        "key=strings.__getitem__",
    ),
    (
        "no factor stands in for a missing intercept",
        "model_matrix",
        "pycal/formula/layout.py",
        "contrasted and has_intercept",
        "contrasted",
    ),
    (
        "a shifted index in the knots of rcs",
        "model_matrix",
        "pycal/formula/functions/restricted.py",
        "knots[0] = x[4]",
        "knots[0] = x[5]",
    ),
]
