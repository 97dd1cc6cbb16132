"""Each section's title, and how to read it."""

_GAP = "The gap is the distance between the two. Expect the ends to wander, where there are few rows."
_CORRECTED = (
    "Corrected values, where given, are what to expect on new rows; their limits are the apparent ones, "
    "moved with the estimate, and are too narrow in small samples."
)
_BRIER = "The Brier score is the mean squared error; scaled, it is 0 for a blind guess and 1 if perfect."
_EACH = (
    "Calibrated predictions have an intercept (with the slope held at 1) of 0 and a slope of 1. ICI is the "
    "curve's mean distance from the diagonal. The limits are 95% ones, and nothing is corrected for "
    "optimism."
)

SUMMARIES = {
    "binary": (
        "C is the chance of ranking an event above a non-event. Calibrated predictions have an intercept "
        "(with the slope held at 1) of 0, a slope of 1, and as many observed as expected events (O/E). ICI "
        f"and E90 are the mean and the 90th percentile of the curve's distance from the diagonal. {_BRIER} "
        f"{_CORRECTED}"
    ),
    "ordinal": (
        "Each curve is for a level or any above it, and should follow the diagonal. The ordinal C is the "
        "chance of ranking two rows rightly, averaged over pairs of levels; the concordance is over all "
        f"pairs of rows. {_BRIER} {_CORRECTED}"
    ),
    "levels": (
        f"Each curve is for one level against the rest, and should follow the diagonal. {_BRIER} {_CORRECTED}"
    ),
    "means": (
        "Calibrated predictions have a mean error (observed less predicted) of 0, and the outcomes rise "
        "with them at a least-squares slope of 1. RMSE and MAE are the root mean square and the mean size "
        f"of the errors, and R2 is the share of the variance that is explained. {_CORRECTED}"
    ),
}

HEADINGS = {
    "models": (
        "Models side by side",
        "The summary's measures for each model, with 95% intervals. On the rows that they were fitted to, "
        "the larger model looks better than it is, so compare the corrected values.",
    ),
    "groups": (
        "Groups side by side",
        "The summary's measures within each group, with 95% intervals and no correction for optimism.",
    ),
    "roc": (
        "ROC curve",
        "The area is C, with DeLong's 95% limits. Youden's threshold has the largest sum of sensitivity and "
        "specificity in these rows; it takes no account of what each kind of error costs.",
    ),
    "decision": (
        "Decision curve",
        "Net benefit is the share of true positives, less the false ones weighted by the odds of the "
        "threshold. The model helps at the thresholds where it beats both treating all and treating none.",
    ),
    "hosmer_lemeshow": (
        "Hosmer-Lemeshow",
        "Observed and expected events in groups of rising risk. A small p-value is evidence of "
        "miscalibration. The test misses much in small samples, and flags trifles in large ones.",
    ),
    "cuts": (
        "Each cut",
        f"Each row is for a level or any above it. {_EACH}",
    ),
    "levels": (
        "Each level",
        f"Each row is for one level against the rest. {_EACH}",
    ),
    "proportional_odds": (
        "Proportional odds",
        "The score test that each term has one slope for all the cuts, and the same for each column alone. "
        "A small p-value is evidence that the slopes differ.",
    ),
    "errors": (
        "Errors by prediction",
        "In groups of rising prediction, the observed mean should be near the predicted one. RMSE shows how "
        "the size of the errors changes along the way.",
    ),
    "counts": (
        "Counts",
        "The bars should follow the line. A mean squared Pearson residual well over 1, or many more zeros "
        "than expected, means that the counts vary more than the model allows.",
    ),
    "model": (
        "Model table",
        "Each estimate is the change in the linear predictor (in a logistic model, the log odds of the "
        "event) for one unit of its term, with the others held fixed.",
    ),
    "discrimination": (
        "Discrimination",
        "C is the chance that a row with the event has a higher prediction than a row without: 0.5 is a "
        "coin toss and 1 is perfect. Dxy is the same on a scale from 0 to 1.",
    ),
    "calibration": (
        "Intercept and slope",
        "Here both are fitted together. Calibrated predictions have intercept 0 and slope 1. A slope under "
        "1 means that they are too extreme; with a slope near 1, a negative intercept means that they are "
        "too high. On its own rows a logistic regression always scores 0 and 1, and the bootstrap's "
        "corrected slope is the one to read.",
    ),
    "brier": (
        "Brier score",
        "The mean squared difference between outcome and prediction: 0 is perfect. The baseline is the "
        "score for giving every row the overall event rate, which a useful model beats.",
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
        "The corrected curve and indexes are what to expect on new rows, after allowing for overfitting. "
        "The curve should follow the diagonal, and a slope well under 1 means that the model is overfitted.",
    ),
    "residuals": (
        "Residuals",
        "Each residual is an outcome's place among simulations from the model. They should lie on the line "
        "in the first plot, and show no trend in the second. Small p-values are evidence of misfit.",
    ),
}
