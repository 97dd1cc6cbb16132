"""Faults planted in the simulated residuals, the quantile test and the heat map statistic."""

_RESIDUALS = "pycal/residuals/"

FAULTS = [
    ("n for n - 1 in the spread", "create_dharma", _RESIDUALS + "scaling.py", "max(nobs - 1, 1)", "nobs"),
    (
        "a dropped weight in the simulated variance",
        "simulate_residuals",
        "pycal/models/linear/laws.py",
        " / df / weights)",
        " / df)",
    ),
    (
        "one skipped draw after the jitter",
        "create_dharma",
        _RESIDUALS + "scaling.py",
        "rng.skip(nobs * (count + 1))",
        "rng.skip(nobs * (count + 1) + 1)",
    ),
    (
        "a shifted index in the outlier bootstrap",
        "simulate_residuals",
        _RESIDUALS + "outliers.py",
        "others += others >= own",
        "others += others > own",
    ),
    (
        "the wrong degrees of freedom in the smooth term's test",
        "quantile_test",
        "pycal/smoothers/qgam/fit.py",
        "(2 * influence - influence @ influence)",
        "influence",
    ),
    (
        "ties counted as below the curve",
        "heatmap_fit",
        "pycal/calibration/heatmap.py",
        " * (level - _TIE > 0)",
        "",
    ),
]
