"""The recorded cases."""

from collections.abc import Iterator

import pandas as pd

from rparity.audit.suite import Case
from rparity.suites._regression import case, generated


def cases() -> Iterator[Case]:
    made, logit = generated(), {"model": "glm", "family": "binomial"}
    made = made.assign(firm=made.index % 9, month=made.index // 12)
    for kind in ("const", "HC0", "HC1", "HC2", "HC3", "HC4", "HC4m", "HC5"):
        yield case(f"lm, {kind}", "mtcars", "mpg ~ wt * hp", type=kind)
        yield case(
            f"weighted glm, {kind}",
            made,
            "count ~ x + g",
            type=kind,
            model="glm",
            family="poisson",
            weights="fraction",
        )
    for kind in ("HC0", "HC1", "HC2", "HC3"):
        options = {"cl_options": {"type": kind}}
        yield case(f"clusters, {kind}", made, "y ~ x + g", cluster=["firm"], **options)
        yield case(f"two ways, {kind}", made, "event ~ x + z", cluster=["firm", "month"], **options, **logit)
    yield case(
        "weighted clusters", made, "y ~ x", cluster=["firm"], weights="fraction", cl_options={"type": "HC2"}
    )
    plain = {"cadjust": False, "multi0": True}
    yield case("no adjustments", made, "y ~ x + z", cluster=["firm", "g"], cl_options=plain)
    yield case(
        "three ways, fixed", made, "y ~ x * z + g", cluster=["firm", "g", "w"], cl_options={"fix": True}
    )
    yield case("missing rows", made, "y ~ x + gappy", cluster=["firm"], smaller="gappy", subset="keep")
    yield case("aliased", made, "y ~ x + z + sum + g", cluster=["firm"], smaller="g")
    yield case("zero weights", made, "y ~ x + g", weights="w", cluster=["firm"], smaller=". ~ x")
    yield case("badly scaled", made, "y ~ huge + year", cluster=["firm"], level=0.99)
    yield case(
        "nested", "birthwt", "low ~ age + factor(race) + smoke", smaller=". ~ smoke", test="Chisq", **logit
    )
    relative_risks = {"model": "glm", "family": "quasipoisson", "type": "HC0"}
    yield case(
        "relative risks", "birthwt", "low ~ smoke + age", cluster=["ftv"], smaller="age", **relative_risks
    )
    yield case(
        "Gamma", made, "amount ~ x + g", model="glm", family='Gamma("log")', cluster=["firm"], smaller="g"
    )
    yield case(
        "negative binomial", "quine", "Days ~ Eth + Age", model="glm_nb", cluster=["Age"], smaller="Age"
    )
    graded = made.assign(grade=pd.cut(made["y"], [-9, 0, 1, 9], labels=["low", "mid", "high"]))
    yield case("polr", graded, "grade ~ x + g", model="polr", cluster=["firm"], smaller="g", type="HC0")
    yield case("vglm", "housing", "Sat ~ Infl + Type", model="vglm", family="propodds", weights="Freq")
    yield case("missing cluster", made, "y ~ x", cluster=["gappy"], refused=True)
    yield case("not nested", made, "y ~ x + z", smaller=". ~ g", refused=True)
