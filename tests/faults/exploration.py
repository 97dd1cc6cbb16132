"""Faults in Hmisc's summaries."""

FAULTS = [
    (
        "a pair of equal values counted too seldom",
        "describe",
        "pycal/exploration/describe.py",
        "counts * (counts + 1) // 2",
        "counts * (counts - 1) // 2",
    ),
    (
        "n for n - 1 in a group's spread",
        "summary_m",
        "pycal/exploration/by_group.py",
        "values.std(ddof=1)",
        "values.std(ddof=0)",
    ),
    (
        "values in place of ranks",
        "varclus",
        "pycal/exploration/correlations.py",
        "for each in part]) if ranked else",
        "for each in part]) if not ranked else",
    ),
    (
        "a spline where the target is to be linear",
        "redun",
        "pycal/exploration/redundancy.py",
        "small[name][:, :1]",
        "small[name][:, :2]",
    ),
]
