"""Each section's title, and how to read it."""

_GAP = "The gap is the distance between the two. Expect the ends to wander, where there are few rows."

HEADINGS = {
    "model": (
        "Model table",
        "Each estimate is the change in the linear predictor (in a logistic model, the log odds of the "
        "event) for one unit of its term, with the others held fixed.",
    ),
    "discrimination": (
        "Discrimination",
        "C is the chance that a row with the event has a higher prediction than a row without: 0.5 is a coin "
        "toss and 1 is perfect. Dxy is the same on a scale from 0 to 1.",
    ),
    "calibration": (
        "Intercept and slope",
        "Calibrated predictions have intercept 0 and slope 1. A slope under 1 means that they are too "
        "extreme; with a slope near 1, a negative intercept means that they are too high. On its own rows a "
        "logistic regression always scores 0 and 1, and the bootstrap's corrected slope is the one to read.",
    ),
    "brier": (
        "Brier score",
        "The mean squared difference between outcome and prediction: 0 is perfect. The baseline is the score "
        "for giving every row the overall event rate, which a useful model beats.",
    ),
    "loess": (
        "LOESS curve",
        f"The outcomes, smoothed by a moving straight line, should follow the model's curve. {_GAP}",
    ),
    "kernel": (
        "Kernel curve",
        f"The outcomes, smoothed by a moving average, should follow the model's curve. {_GAP}",
    ),
    "belt": (
        "Calibration belt",
        "The diagonal should stay inside the belt. Where the belt lies over it, events are more common than "
        "predicted; where it lies under, they are rarer. A small p-value is evidence of miscalibration.",
    ),
    "bootstrap": (
        "Bootstrap curve",
        "The corrected curve and indexes are what to expect on new rows, after allowing for overfitting. The "
        "curve should follow the diagonal, and a slope well under 1 means that the model is overfitted.",
    ),
    "residuals": (
        "Residuals",
        "Each residual is an outcome's place among simulations from the model. They should lie on the line "
        "in the first plot, and show no trend in the second. Small p-values are evidence of misfit.",
    ),
}
