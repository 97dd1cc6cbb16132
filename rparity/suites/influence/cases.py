"""The recorded cases."""

from collections.abc import Iterator

from rparity.audit.suite import Case
from rparity.suites._regression import case, generated


def cases() -> Iterator[Case]:
    made, logit = generated(), {"model": "glm", "family": "binomial"}
    yield case("cars", "cars", "dist ~ speed")
    yield case("mtcars", "mtcars", "mpg ~ wt * hp + factor(cyl)")
    yield case("weights", made, "y ~ x + g", weights="fraction")
    yield case("zero weights", made, "y ~ x + z", weights="w")
    yield case("aliased", made, "y ~ x + z + sum + g")
    yield case("missing rows", "airquality", "Ozone ~ Solar.R + Wind")
    yield case("lone level", made.assign(g=["lone", *made["g"][1:]]), "y ~ x + g")
    yield case("logistic", "birthwt", "low ~ age + lwt + smoke", **logit)
    yield case("trials", made, "cbind(hits, misses) ~ x + z", **logit)
    yield case("poisson", made, "count ~ x + g + offset(shift)", model="glm", family="poisson")
    yield case("Gamma", made, "amount ~ x + z", model="glm", family='Gamma("log")', weights="fraction")
    yield case("negative binomial", made, "count ~ x + z", model="glm_nb")
