"""Faults in polr, vglm and their printouts that the suites must catch."""

FAULTS = [
    (
        "the observed information off by a thousandth",
        "polr",
        "pycal/numerics/cumulative_link.py",
        "own = score * (unweighted - tails.bend)",
        "own = score * (unweighted - 0.999 * tails.bend)",
    ),
    (
        "the weights dropped from the likelihood",
        "polr",
        "pycal/numerics/cumulative_link.py",
        "None if weights is None else weights[order]",
        "None",
    ),
    (
        "rows counted in place of weights",
        "polr",
        "pycal/models/polr/problem.py",
        "self.problem.totals.sum().item()",
        "len(self.problem.y)",
    ),
    (
        "the covariance at the final coefficients",
        "vglm",
        "pycal/models/vglm/fisher_scoring.py",
        "previous, step.inverse_root,",
        "previous, model.step(point).inverse_root,",
    ),
    (
        "the reference level shifted by one",
        "vglm",
        "pycal/models/vglm/setup.py",
        "return int(ref_level) - 1",
        "return int(ref_level)",
    ),
    (
        "a reversed family's offsets in the forward order",
        "vglm_constraints",
        "pycal/models/vglm/problem.py",
        "np.atleast_2d(values.T)[self.layout.predictor_order]",
        "np.atleast_2d(values.T)",
    ),
    (
        "type II tests that keep the interactions",
        "vglm_inference",
        "pycal/inference/anova.py",
        "other > own",
        "other < own",
    ),
]
