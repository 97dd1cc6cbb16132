"""Faults in selection, influence, robust errors, car's tests and marginal means."""

FAULTS = [
    (
        "interactions offered before their margins",
        "selection",
        "pycal/inference/terms.py",
        "not any(other < members for other in new)",
        "not any(other > members for other in new)",
    ),
    (
        "the first aliased term dropped instead of the last",
        "selection",
        "pycal/inference/selection.py",
        "for each in changes[::-1]",
        "for each in changes",
    ),
    (
        "a bound on a deletion's cost that is too high",
        "selection",
        "pycal/models/linear/irls.py",
        "return 0.98 * ",
        "return 2.5 * ",
    ),
    (
        "Pearson residuals in a glm's dfbeta",
        "influence",
        "pycal/models/linear/base.py",
        'residuals, hat = self.solution.residuals("deviance"), self._leverage',
        'residuals, hat = self.solution.residuals("pearson"), self._leverage',
    ),
    (
        "another limit in HC5",
        "sandwich",
        "pycal/inference/sandwich.py",
        "max(4, 0.7 * relative.max())",
        "max(3, 0.7 * relative.max())",
    ),
    (
        "crossed clusters added instead of subtracted",
        "sandwich",
        "pycal/inference/sandwich.py",
        "(-1) ** (size + 1)",
        "1",
    ),
    (
        "Wald tests of type 2 that keep the interactions' share",
        "car",
        "pycal/inference/term_tests.py",
        " - wald_statistic(solution, rest)",
        "",
    ),
    (
        "an indicator held at its mean",
        "emmeans",
        "pycal/inference/emmeans/means.py",
        " or _is_indicator(column.to_numpy())",
        "",
    ),
    (
        "a coarse rule for the studentized range",
        "emmeans",
        "pycal/numerics/studentized_range.py",
        "_STEP = 0.2",
        "_STEP = 0.9",
    ),
]
