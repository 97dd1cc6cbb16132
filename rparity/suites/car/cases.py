"""The recorded cases."""

from collections.abc import Iterator

from pycal_fixtures import load
from rparity.audit.suite import Case
from rparity.suites._regression import case, generated


def cases() -> Iterator[Case]:
    made, logit = generated(), {"model": "glm", "family": "binomial"}
    births, sums = "low ~ factor(race) * smoke + age + lwt", {"wool": "contr.sum", "tension": "contr.sum"}
    yield case("numbers", "mtcars", "mpg ~ wt + hp + qsec", hypothesis=["wt = 2 * hp - 3.5", "qsec"])
    yield case(
        "interaction", "mtcars", "mpg ~ wt * factor(cyl) + am", hypothesis=["wt + wt:factor(cyl)6 = 0"]
    )
    yield case("three ways", "quine", "Days ~ Eth * Sex * Age", hypothesis=["(Intercept) - 2 EthN = SexM"])
    yield case("sum contrasts", load("warpbreaks").iloc[3:], "breaks ~ wool * tension", contrasts=sums)
    yield case("weights", made, "y ~ x * g + poly(z, 2)", weights="w", hypothesis=["glow = gmid"])
    yield case("no intercept", made, "y ~ 0 + g + x")
    yield case("aliased", made, "y ~ x + z + sum + g", hypothesis=["x = z"])
    yield case("robust", made, "y ~ x * g + z", robust=True, hypothesis=["x + z = 1"])
    yield case("likelihood ratios", "birthwt", births, hypothesis=["age = lwt"], **logit)
    yield case("Wald", "birthwt", births, test="Wald", **logit)
    yield case("robust Wald", "birthwt", births, test="Wald", robust=True, **logit)
    quasi = {"model": "glm", "family": "quasipoisson", "offset": "shift"}
    yield case("scaled ratios", made, "count ~ x * g", **quasi)
    yield case("F tests", made, "count ~ x * g", test="F", weights="fraction", **quasi)
    yield case(
        "negative binomial", "quine", "Days ~ Eth * Age + Sex", model="glm_nb", hypothesis=["AgeF1 = AgeF2"]
    )
    ordinal = {"model": "polr", "weights": "Freq", "hypothesis": ["InflHigh = 2 InflMedium"]}
    yield case("polr", "housing", "Sat ~ Infl * Type + Cont", **ordinal)
    yield case("unknown coefficient", made, "y ~ x + z", hypothesis=["w = 0"], refused=True)
    yield case("dependent equations", made, "y ~ x + z", hypothesis=["x = z", "2 x = 2 z"], refused=True)
