"""Faults planted in the smoothers, each of which its suite must catch."""

_HERE = "pycal/smoothers"

FAULTS = [
    ("prior weights dropped", "loess", f"{_HERE}/loess/fitting.py", "weights * robust, y", "robust, y"),
    (
        "no allowance in the neighbour count",
        "loess",
        f"{_HERE}/loess/local.py",
        "self.span + 1e-5",
        "self.span - 1e-5",
    ),
    ("tied rows parted in another order", "loess", f"{_HERE}/loess/tree.py", "= 50_000", "= 0"),
    ("the upper median alone", "lowess", f"{_HERE}/robustness.py", "ranked[:half].max()", "ranked[half]"),
    ("n for n - 1 in the SD", "bandwidth", f"{_HERE}/bandwidths.py", "(len(x) - 1))", "len(x))"),
    ("bins shifted by one", "density", f"{_HERE}/binning.py", "(1 if groups is None", "(0 if groups is None"),
    ("levels not reversed", "cdplot", f"{_HERE}/cdplot.py", "self.shares[:0:-1]", "self.shares[:-1]"),
    (
        "ties keep the old point",
        "optimize",
        "pycal/numerics/brent.py",
        "trial.y <= best.y",
        "trial.y < best.y",
    ),
]
