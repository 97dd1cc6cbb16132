"""The performance of binary predictions: measures, ROC and decision curves, and tests of fit."""

from rparity.audit.suite import Inputs, Model, Quantity, Reference, Suite
from rparity.suites._reference import read_r
from rparity.suites.performance import cases

_ROWS = {"y": None, "p": None, "weights": None, "data": None, "formula": None}


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula} if model.response == "binary" else None


def _around_zero(*names: str) -> tuple[Quantity, ...]:
    """Quantities on the scale of 1 that can cancel to nothing."""
    return tuple(Quantity(name, atol=1e-12) for name in names)


SUITES = (
    Suite(
        name="performance",
        title="Measures of a binary prediction, with intervals",
        r_code=read_r(__file__),
        quantities=_around_zero("c", "intercept", "slope", "o_e", "brier", "gaps", "curve"),
        cases=cases.performance,
        defaults=_ROWS | {"level": 0.95, "B": 25, "seed": 1},
        for_model=_for_model,
        reference=Reference("our own script", "plain calls of pROC, glm, confint and lowess"),
    ),
    Suite(
        name="roc",
        title="ROC curves and DeLong's test",
        r_code=read_r(__file__, "roc.R"),
        quantities=(
            *map(Quantity, ("direction", "auc", "sensitivities", "specificities", "p_value")),
            *_around_zero("ci_auc", "thresholds", "youden", "closest", "test"),
        ),
        cases=cases.roc,
        defaults={"direction": "auto", "level": 0.95, "alternative": "two.sided"}
        | {"other": None, "other_y": None},
    ),
    Suite(
        name="decision_curve",
        title="Net benefit",
        r_code=read_r(__file__, "decision.R"),
        quantities=_around_zero("net_benefit", "treat_all", "avoided"),
        cases=cases.decision_curve,
        defaults=_ROWS | {"thresholds": cases.THRESHOLDS, "harm": 0.0},
        for_model=_for_model,
        reference=Reference("our own script", "the definition"),
    ),
    Suite(
        name="hosmer_lemeshow",
        title="The Hosmer-Lemeshow test",
        r_code=read_r(__file__, "hosmer.R"),
        quantities=(*map(Quantity, ("observed", "expected", "df", "p_value")), *_around_zero("statistic")),
        cases=cases.hosmer_lemeshow,
        defaults=_ROWS | {"g": 10},
        reference=Reference("our own script", "plain calls of quantile and cut"),
    ),
    Suite(
        name="gof_test",
        title="rms's global test of fit",
        r_code=read_r(__file__, "gof.R"),
        quantities=(Quantity("stats"),),
        cases=cases.gof_test,
    ),
    Suite(
        name="val_prob_groups",
        title="External validation by group",
        r_code=read_r(__file__, "groups.R"),
        quantities=(Quantity("labels"), *_around_zero("stats", "c", "quantiles", "curve")),
        cases=cases.val_prob_groups,
        defaults={"weights": None, "normwt": False},
    ),
)
