"""The recorded cases."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rparity.audit.suite import Case, Inputs
from rparity.suites._rms import model, study


def cases() -> Iterator[Case]:
    yield Case("challenger", model("challenger", "y ~ x"))
    yield Case("default", model("default", "default ~ student + balance + income"))
    yield Case("missing values", model("pima_tr2", "type ~ rcs(age, 4) + glu * bmi + log(ped) + skin"))
    yield Case("cheese, with zero weights", model("cheese", "Taste ~ Cheese", weights="N"))
    yield Case("housing", model("housing", "Sat ~ Infl * Cont + Type", weights="Freq"))
    yield Case("many levels", model("pima_tr2", "npreg ~ rcs(age, 3) + type"))
    yield Case("continuous response", model("trees", "Volume ~ Girth"))
    yield Case("ordered predictor", model("esoph", "ncases > 0 ~ agegp + ncontrols"))

    data = study(1, 400)
    penalties = {"simple": 0.5, "nonlinear": 4.0, "nonlinear_interaction": 20.0}
    varied: dict[str, Inputs] = {
        "every kind of predictor": {"formula": "y ~ rcs(age) + pol(dose, 2) + site + stage + smokes"},
        "spline by factor": {"formula": "y ~ rcs(age, 3) * site + dose * site"},
        "spline by polynomial": {"formula": "y ~ rcs(age, 4) * pol(log(dose), 2)"},
        "three-way interaction": {"formula": "y ~ rcs(age, 3) * site * dose"},
        "scored interaction": {"formula": "grade ~ stage * age"},
        "restricted interaction": {
            "formula": "y ~ rcs(age, 4) + lsp(dose, 1) + rcs(age, 4) %ia% lsp(dose, 1)"
        },
        "a loose stopping rule": {"formula": "y ~ age + dose", "fit_options": {"eps": 5.0, "reltol": 0.1}},
        "given knots": {"formula": "y ~ rcs(age, c(30, 45, 60, 75))"},
        "subset": {"formula": "y ~ rcs(age, 4) + site", "subset": "keep"},
        "weights": {"formula": "y ~ age + site", "weights": "w"},
        "normalised weights": {
            "formula": "grade ~ age + site",
            "weights": "w",
            "fit_options": {"normwt": True},
        },
        "offset": {"formula": "y ~ age + offset(o)"},
        "ordinal offset": {"formula": "grade ~ age + dose + offset(o)", "weights": "w"},
        "penalty": {"formula": "y ~ rcs(age, 4) + site + stage", "penalty": 3.0},
        "penalty by kind": {"formula": "grade ~ rcs(age, 3) * site", "penalty": penalties},
        "penalty with weights": {"formula": "y ~ age + dose + offset(o)", "penalty": 2.0, "weights": "w"},
        "penalty matrix": {
            "formula": "y ~ age + dose",
            "penalty": 2.0,
            "fit_options": {"penalty.matrix": np.array([[90.0, 3], [3, 5]])},
        },
        "likelihood ratio tests": {
            "formula": "y ~ rcs(age, 3) * site + dose",
            "anova_options": {"test": "LR"},
        },
        "ordinal likelihood ratio tests": {
            "formula": "grade ~ rcs(age, 3) + dose",
            "weights": "w",
            "anova_options": {"test": "LR"},
        },
        "only pooled tests": {"formula": "y ~ age * site", "anova_options": {"india": False}},
        "shorter anova": {
            "formula": "y ~ rcs(age, 3) * site",
            "anova_options": {"main.effect": True, "india": False, "indnl": False},
        },
    }
    for name, inputs in varied.items():
        yield Case(name, {"data": data, **inputs})

    split = pd.DataFrame({"x": np.arange(1.0, 11), "y": np.repeat([0, 1], 5)})
    yield Case("separation", {"data": split, "formula": "y ~ x"})
    halfway = data.head(45).assign(y=np.arange(45) % 2, w=np.r_[np.tile([3.0, 3.0], 21), 1, 2, 1])
    yield Case(
        "a sample size halfway between labels",
        {"data": halfway, "formula": "y ~ age", "weights": "w", "fit_options": {"normwt": True}},
    )
    graded = pd.DataFrame({"x": [0.1, 0.2, 1.3, 3.2, 3.6, 4.1, 4.7], "y": [1, 1, 1, 2, 2, 3, 3]})
    yield Case("ordinal separation", {"data": graded, "formula": "y ~ x"})
    small = data.head(60)
    yield Case(
        "ordinal, on a huge scale",
        {"data": small.assign(dose=small["dose"] * 1e6), "formula": "grade ~ age + dose"},
    )
    refused = {
        "aliased column": small.assign(dose=2 * small["age"]),
        "constant column": small.assign(dose=1.0),
        "huge column": small.assign(dose=small["dose"] * 1e9),
        "unused level": small.assign(site=small["site"].cat.add_categories("south")),
        "unused outcome": small.assign(y=pd.Categorical(small["y"], [0, 1, 2])),
        "one outcome": small.assign(y=1),
    }
    for name, frame in refused.items():
        yield Case(name, {"data": frame, "formula": "y ~ age + dose + site"}, refused=True)
