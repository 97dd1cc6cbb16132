FAULTS = [
    (
        "two degrees of freedom in internal validation",
        "calibration_test",
        "pycal/calibration/belt/selection.py",
        '{"external": 2, "internal": 1}',
        '{"external": 2, "internal": 2}',
    ),
    (
        "a tail that ignores the selection of the degree",
        "calibration_test",
        "pycal/calibration/belt/distribution.py",
        "transform *= truncation**self.added",
        "transform *= 1",
    ),
    (
        "a selection that stops one degree early",
        "calibration_test",
        "pycal/calibration/belt/selection.py",
        "while degree < max_deg:",
        "while degree < max_deg - 1:",
    ),
    (
        "half the allowance in deviance",
        "calibration_belt",
        "pycal/calibration/belt/likelihood.py",
        "deviance + allowance",
        "deviance + allowance / 2",
    ),
    (
        "an odd grid rounded up",
        "calibration_belt",
        "pycal/calibration/belt/bands.py",
        "round(n_points / 2)",
        "(n_points + 1) // 2",
    ),
]
