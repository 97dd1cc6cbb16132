"""The recorded cases."""

from collections.abc import Iterator

from pycal_fixtures import load
from rparity.audit.suite import Case
from rparity.suites._regression import case, generated


def cases() -> Iterator[Case]:
    made, logit = generated(), {"model": "glm", "family": "binomial"}
    births = load("birthwt").astype({"race": str}).replace({"race": {"1": "white", "2": "black", "3": "a-b"}})
    race, response = {"specs": ["race"]}, {"specs": ["race"], "type": "response"}
    for adjust in ("tukey", "bonferroni", "holm", "fdr", "BY", "hochberg", "sidak", "none"):
        yield case(adjust, "quine", "Days ~ Age + Eth", specs=["Age"], adjust=adjust)
    for method in ("revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "eff"):
        yield case(method, "quine", "Days ~ Age * Eth + Sex", specs=["Age"], by=["Eth"], method=method)
    own = {"method": {"trend": [-1, 0, 1], "curve": [1, -2, 1]}}
    yield case("own contrasts", "warpbreaks", "breaks ~ wool + tension", specs=["tension"], **own)
    yield case("two factors", "warpbreaks", "breaks ~ wool * tension", specs=["wool", "tension"], level=0.9)
    yield case("indicator", births, "bwt ~ race * smoke + age", by=["smoke"], **race)
    yield case("coerced", "mtcars", "mpg ~ factor(cyl) + poly(wt, 2) + factor(am)", specs=["cyl"])
    yield case(
        "at", births, "bwt ~ race * ns(age, 2)", specs=["age"], by=["race"], at={"age": [20, 25.5, 30]}
    )
    yield case(
        "some levels", births, "bwt ~ race + age", at={"race": ["white", "black"], "age": [20, 30]}, **race
    )
    yield case("proportional", births, "bwt ~ race + smoke * ui + lwt", averaging="proportional", **race)
    yield case(
        "weighted", made, "y ~ g + keep + x", specs=["g"], weights="fraction", averaging="proportional"
    )
    yield case("logical", made, "y ~ g + keep", specs=["keep"])
    empty = load("warpbreaks").query("wool == 'A' or tension != 'H'")
    yield case("empty cell", empty, "breaks ~ wool * tension", specs=["tension"], by=["wool"])
    for left in ("log(bwt)", "log10(bwt)", "sqrt(bwt)", "log1p(ftv)", "log(ftv + 0.5)"):
        yield case(left, births, f"{left} ~ race + age", **response)
    yield case("log scale", births, "log(bwt) ~ race", **race)
    yield case("log odds", births, "low ~ race + smoke + lwt", **race, **logit)
    yield case("odds ratios", births, "low ~ race + smoke + lwt", **response, **logit)
    yield case("against control", births, "low ~ race", method="trt.vs.ctrl", **response, **logit)
    yield case("trials", made, "cbind(hits, misses) ~ g + x", specs=["g"], type="response", **logit)
    for family in ('binomial("probit")', "poisson", "quasipoisson"):
        yield case(
            family, births, "low ~ race + offset(log(lwt / 130))", model="glm", family=family, **response
        )
    yield case("Gamma", births, "bwt ~ race + ht", model="glm", family="Gamma", **response)
    counts = {"specs": ["g"], "type": "response", "offset": "shift"}
    yield case("offset argument", made, "count ~ g + x", model="glm", family="poisson", **counts)
    yield case(
        "negative binomial", "quine", "Days ~ Eth + Age", model="glm_nb", specs=["Age"], type="response"
    )
    housing = {"model": "polr", "weights": "Freq"}
    yield case("latent", "housing", "Sat ~ Infl + Type", specs=["Infl"], **housing)
    yield case(
        "probabilities", "housing", "Sat ~ Infl + Type", specs=["Infl"], by=["Sat"], mode="prob", **housing
    )
    yield case("lrm", births, "low ~ race + age", model="lrm", **race)
    yield case("ordinal lrm", births, "ftv ~ race + age", model="lrm", **race)
    yield case("unknown column", births, "bwt ~ age", refused=True, **race)


def counterfactual_cases() -> Iterator[Case]:
    births, race = load("birthwt").astype({"race": str}), {"factors": ["race"]}
    yield case("linear", births, "bwt ~ race * age", **race)
    yield case("risks", births, "low ~ race * age + smoke", model="glm", family="binomial", **race)
    yield case("robust", births, "low ~ race + log(lwt)", model="glm", family="poisson", robust=True, **race)
    yield case("two factors", "quine", "Days ~ Eth * Sex + Age", model="glm_nb", factors=["Eth", "Sex"])
