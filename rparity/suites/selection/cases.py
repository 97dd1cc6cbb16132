"""The recorded cases."""

from collections.abc import Iterator

from rparity.audit.suite import Case
from rparity.suites._regression import case, generated


def cases() -> Iterator[Case]:
    made, logit = generated(), {"model": "glm", "family": "binomial"}
    births, counts = "low ~ age + lwt + factor(race) + smoke + ptl + ht + ui + ftv", {"model": "glm_nb"}
    yield case("backward", "mtcars", "mpg ~ .", change="log(.) ~ . - cyl + wt:hp")
    yield case("forward", "mtcars", "mpg ~ 1", upper="~ wt * hp + qsec + am + cyl", direction="forward")
    yield case(
        "both ways", "birthwt", births, upper="~ .^2", lower="~ age", added="~ .^2", test="LRT", **logit
    )
    yield case("BIC", "birthwt", births, k=5.24, change=". ~ . - age - 1", **logit)
    yield case("back in", "mtcars", "mpg ~ .", direction="both", change="~ (wt + hp)^2 + offset(am)")
    yield case("Cp", "stackloss", "stack.loss ~ .", scale=10, added="~ .^2", test="Chisq")
    yield case(
        "F tests", made, "y ~ x", added="~ . * g + z", test="F", weights="fraction", upper="~ x * g + z"
    )
    yield case("labels", made, "y ~ x + g", added=["z", "g:x", "I(x^2)"], test="Chisq", subset="keep")
    yield case("aliased", made, "y ~ x + z + sum + g + shift", change=". ~ . - z")
    yield case("zero weights", made, "y ~ x + z + shift", weights="w", added="~ . + g")
    yield case("score tests", made, "event ~ x", added="~ . + z + g", test="Rao", **logit)
    yield case(
        "trials", made, "cbind(hits, misses) ~ x + shift", upper="~ . + z + g", added="~ . + g", **logit
    )
    yield case("gaussian", made, "y ~ x + shift", model="glm", family="gaussian", added="~ . + z", test="LRT")
    gamma = {"model": "glm", "family": 'Gamma("log")', "offset": "shift"}
    yield case(
        "Gamma", made, "amount ~ x + fraction", added="~ . + g", test="F", upper="~ . + z + g", **gamma
    )
    quasi = {"model": "glm", "family": "quasipoisson"}
    yield case("quasi", made, "count ~ x", added="~ . + z + g", test="F", search=None, **quasi)
    yield case("no AIC", made, "count ~ x + z", refused=True, **quasi)
    yield case("fixed theta", "quine", "Days ~ Eth * Sex * Age", added="~ . + Lrn", test="LRT", **counts)
    yield case(
        "own theta", "quine", "Days ~ .", upper="~ .^2", search="step_aic", change="~ . - Sex", **counts
    )
    yield case("stepAIC", "birthwt", births, search="step_aic", **logit)
    sums = {"g": "contr.sum"}
    yield case("contrasts", made.astype({"g": "category"}), "shift ~ g + x", contrasts=sums, change="~ . + z")
    housing = {"weights": "Freq", "upper": "~ .^2", "added": "~ .^2"}
    yield case("polr", "housing", "Sat ~ Infl + Type + Cont", model="polr", test="Chisq", **housing)
    odds = {"model": "vglm", "family": "propodds", "test": "LRT"}
    yield case("vglm", "housing", "Sat ~ Infl + Type + Cont", change="~ . - Type", **odds, **housing)
    yield case("lrm", "birthwt", "low ~ age", model="lrm", change="~ . + smoke", search=None)
    yield case(
        "rows return", made.assign(gappy=made["gappy"].array[::-1]), "y ~ x + gappy", k=9, refused=True
    )
    yield case("upper scope too small", made, "y ~ x + z", upper="~ x + g", refused=True)
    yield case("lower scope too large", made, "y ~ x", lower="~ z", refused=True)
    yield case("nothing to add", made, "y ~ x", added="~ .", refused=True)
