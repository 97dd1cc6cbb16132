"""Faults in the bootstrap, rlm, stratified tables, Brant's test and influence."""

FAULTS = [
    (
        "resamples filled row by row",
        "boot",
        "pycal/inference/boot.py",
        "drawn.reshape(len(own), -1).T",
        "drawn.reshape(-1, len(own))",
    ),
    (
        "the exact normal quartile for MASS's rounded one",
        "rlm",
        "pycal/models/linear/rlm.py",
        "= 0.6745",
        "= 0.67448975",
    ),
    (
        "a binomial variance for the hypergeometric",
        "mantelhaen_test",
        "pycal/inference/stratified.py",
        "n * n / (n - 1)",
        "n * n / n",
    ),
    (
        "two cuts' covariance the wrong way round",
        "po_test",
        "pycal/models/polr/brant.py",
        "binary[high].mu * (1 - binary[low].mu)",
        "binary[low].mu * (1 - binary[high].mu)",
    ),
    (
        "a deletion without its leverage",
        "deletions",
        "pycal/models/rms/influence.py",
        "left_out = plain / (1 - hat)",
        "left_out = plain",
    ),
]
