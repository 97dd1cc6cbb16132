"""The recorded cases."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Quantity
from rparity.suites._regression import case, generated, tall

_TEN_DIGITS = tuple(Quantity(name, 10) for name in ("coefficients", "std_errors", "deviance", "se_fit"))
_CANCELLING = tuple(
    Quantity(name, 7, reason="the unit deviance of a count of 1e7 cancels seven digits, in R too")
    for name in ("deviance_residuals", "rstandard", "rstudent")
)
_MENARCHE = "cbind(Menarche, Total - Menarche) ~ Age"
_INSURANCE = "Claims ~ factor(District) + Group + Age + offset(log(Holders))"


def binomial_cases() -> Iterator[Case]:
    made, menarche = generated(), load("menarche")
    for link in ("logit", "probit"):
        yield case(f"challenger {link}", "challenger", "y ~ x", *_TEN_DIGITS, link=link)
        yield case(f"default {link}", "default", "default ~ balance", *_TEN_DIGITS, link=link)
    yield case("default in full", "default", "default ~ .", *_TEN_DIGITS)
    forecast = pd.DataFrame({"x": [31, 66.5, np.nan, 400]})
    yield case("challenger forecast", "challenger", "y ~ x", *_TEN_DIGITS, newdata=forecast)
    for link in ("cloglog", "cauchit"):
        yield case(f"birthwt {link}", "birthwt", "low ~ age + lwt + factor(race) + smoke", link=link)
    yield case("log link", "birthwt", "low ~ smoke + ht", link="log", start=[-1.0, 0.0, 0.0])
    yield case("counts", "esoph", "cbind(ncases, ncontrols) ~ agegp + alcgp")
    yield case("weighted counts", made, "cbind(hits, misses) ~ x + g", weights="w")
    shares = menarche.assign(share=menarche["Menarche"] / menarche["Total"])
    yield case("proportions", shares, "share ~ Age", weights="Total", link="probit")
    yield case("missing rows", "pima_tr2", "type ~ glu + bp + ns(bmi, 2)", na_action="exclude")
    yield case("text response", made[made["g"] != "mid"], "g ~ x + z")
    yield case("factor response", made.astype({"g": "category"}), "g ~ x + z")
    yield case("logical response", made, "event ~ x * g", weights="w", contrasts={"g": "contr.helmert"})
    yield case("fractional successes", made, "event ~ x", weights="fraction")
    yield case("offsets and subset", made, "event ~ x + offset(z)", offset="shift", subset="keep")
    yield case("aliased", made, "event ~ x + constant + z + sum + g")
    yield case("scaled and shifted", made, "event ~ huge + year")
    yield case("nearly collinear", made, "event ~ x + near")
    yield case("no intercept", made, "event ~ 0 + x + offset(shift)")
    yield case("no columns", made, "event ~ 0 + offset(x)")
    yield case("two row blocks", tall(), "event ~ I(x * 1e6) + I(z + 2e6) + g", weights="w")
    yield case("two aliased row blocks", tall(), "count ~ x + z + I(x + z)", family="quasipoisson")
    yield case("stopped early", "challenger", "y ~ x", maxit=2)
    yield case("tight", "challenger", "y ~ x", link="cloglog", epsilon=1e-12, maxit=100)
    yield case("from means", made.assign(half=0.5), "event ~ gappy", mustart="half")
    yield case("from a predictor", made, "event ~ x", etastart="shift")
    steps = pd.DataFrame({"x": np.arange(1.0, 11), "y": np.repeat([0, 1], 5)})
    yield case("separated", steps, "y ~ x")
    yield case("quasi-separated", made.assign(event=made["event"] | (made["g"] == "mid")), "event ~ g")
    swinging = pd.DataFrame(
        {"y": [5, 4, 2], "misses": [0, 2, 7], "x": [0.126, -0.132, 0.64], "g": list("aba")}
    )
    yield case("far cauchit tail", swinging, "cbind(y, misses) ~ x + g", link="cauchit")
    yield case("log link without a start", "challenger", "y ~ x", link="log", refused=True)
    yield case("response above one", made, "count ~ x", refused=True)
    yield case("short start", made, "event ~ x", start=[0.0], refused=True)


def other_cases() -> Iterator[Case]:
    made = generated()
    for link in ("identity", "log", "inverse"):
        yield case(f"gaussian {link}", "trees", "Volume ~ Girth + Height", family="gaussian", link=link)
        yield case(f"Gamma {link}", "mtcars", "mpg ~ wt + hp", family="Gamma", link=link)
    for link in ("1/mu^2", "inverse", "log", "identity"):
        yield case(
            f"inverse.gaussian {link}", made, "amount ~ x", family="inverse.gaussian", link=link, weights="w"
        )
    for link in ("log", "sqrt", "identity"):
        yield case(f"poisson {link}", "warpbreaks", "breaks ~ wool + tension", family="poisson", link=link)
    for variance in ("constant", "mu", "mu^2", "mu^3"):
        yield case(f"quasi {variance}", made, "amount ~ x", family="quasi", link="log", variance=variance)
    yield case("quasi mu(1-mu)", made, "event ~ x", family="quasi", link="logit", variance="mu(1-mu)")
    yield case("quasi with zeros", made, "count ~ x", family="quasi", link="log", variance="mu^2")
    yield case("quasibinomial", "menarche", _MENARCHE, family="quasibinomial")
    yield case("quasipoisson", "quine", "Days ~ Eth + Age", family="quasipoisson")
    yield case("negative.binomial", "quine", "Days ~ Eth + Age", family="negative.binomial", theta=1.5)
    yield case("exposure", "insurance", _INSURANCE, family="poisson")
    yield case("fractional counts", made, "amount ~ x", family="poisson")
    yield case(
        "large counts", made.assign(n=made["count"] * 1000 + 10**7), "n ~ x", *_CANCELLING, family="poisson"
    )
    yield case("weighted Gamma", made, "amount ~ x + g", family="Gamma", weights="fraction")
    yield case("gaussian with zero weights", made, "y ~ x", family="gaussian", weights="w")
    yield case(
        "halved steps", made, "count ~ x + z", family="poisson", link="identity", start=[30.0, 0.0, 0.0]
    )
    outlying = made.assign(x=[-50, *made["x"][1:]], w=[0, *made["w"][1:]])
    formula, family = "amount ~ x", "inverse.gaussian"
    yield case("negative mean without weight", outlying, formula, family=family, link="identity", weights="w")
    yield case("negative counts", made, "y ~ x", family="poisson", refused=True)
    yield case("Gamma with zeros", made, "count ~ x", family="Gamma", refused=True)
    yield case("log of negatives", made, "y ~ x", family="gaussian", link="log", refused=True)


def table_cases() -> Iterator[Case]:
    made = generated()
    yield case("challenger", "challenger", "y ~ x", others=["y ~ 1"])
    for test in ("Chisq", "Rao", "F"):
        formula = "case ~ spontaneous + induced + education"
        yield case(f"infert {test}", "infert", formula, test=test, others=["case ~ induced"])
        formula = "mpg ~ wt * hp + factor(cyl)"
        yield case(f"Gamma {test}", "mtcars", formula, family="Gamma", test=test, others=["mpg ~ wt"])
    yield case(
        "Cp", "warpbreaks", "breaks ~ wool * tension", family="poisson", test="Cp", others=["breaks ~ 1"]
    )
    yield case("exposure", "insurance", _INSURANCE, family="poisson", test="LRT", k=4)
    yield case("quasipoisson", "quine", "Days ~ Eth * Age", family="quasipoisson", scope="~ .")
    yield case("negative.binomial", "quine", "Days ~ Eth + Age", family="negative.binomial", theta=1.5)
    yield case("gaussian", "trees", "Volume ~ .", family="gaussian", test="LRT", others=["Volume ~ Girth"])
    yield case("known dispersion", "trees", "Volume ~ .", family="gaussian", test="Chisq", dispersion=12)
    yield case("weighted counts", made, "cbind(hits, misses) ~ x + g", weights="w", k=3)
    yield case("aliased", made, "event ~ x + z + sum + g", test="Chisq", others=["event ~ x + z + g"])
    yield case("largest first", made, "event ~ 0 + x", test="Rao", others=["event ~ 0 + x + z"])
    yield case("saturated", made.head(3), "amount ~ x + z", family="inverse.gaussian")
    yield case("different rows", made, "event ~ x + gappy", others=["event ~ x"], refused=True)


def profile_cases() -> Iterator[Case]:
    made = generated()
    yield case("challenger", "challenger", "y ~ x")
    yield case("challenger probit", "challenger", "y ~ x", link="probit", level=0.8)
    yield case("challenger score", "challenger", "y ~ x", test="Rao")
    yield case("birthwt", "birthwt", "low ~ age + lwt + factor(race) + smoke", level=0.99)
    yield case("counts", "menarche", _MENARCHE, link="cloglog")
    yield case("exposure", "insurance", _INSURANCE, family="poisson")
    yield case("Gamma", "trees", "Volume ~ log(Girth) + log(Height)", family="Gamma", link="log")
    yield case("quasipoisson", "quine", "Days ~ Eth + Sex", family="quasipoisson")
    yield case("gaussian", "cars", "dist ~ speed", family="gaussian")
    yield case("intercept only", made, "event ~ 1")
    three = pd.DataFrame({"y": [1.01, 3.922, 2.066], "x": [0.346, 0.822, 0.33]})
    yield case(
        "diverging", three, "y ~ x", family="quasi", link="log", variance="mu^2", level=0.99, refused=True
    )
    split = pd.DataFrame(
        {"x": [1.0, 2, 3, 11, 12, 13], "z": [0.3, -1, 2, 0.5, 1, -2], "y": [0, 0, 0, 1, 1, 1]}
    )
    yield case("flat likelihood", split, "y ~ x + z", refused=True)
    yield case("aliased and weighted", made, "event ~ x + z + sum", weights="w")


def link_cases() -> Iterator[Case]:
    mu = np.array([1e-12, 0.001, 0.2, 0.4, 0.75, 0.999, 1 - 1e-9])
    eta = np.array([-1e17, -800, -30.5, -30, -8.2, -2.5, 0, 0.3, 3, 8.2, 30, 30.5, 800, 1e17])
    for name in ("logit", "probit", "cauchit", "cloglog", "identity", "log", "inverse"):
        yield Case(name, {"link": name, "mu": mu, "eta": eta})
    for link in ("sqrt", "1/mu^2", 1 / 3, 0.0, 2.0):
        yield Case(
            link if isinstance(link, str) else f"power {link:.2g}", {"link": link, "mu": mu, "eta": eta[7:]}
        )
    yield Case("unknown", {"link": "loglog", "mu": mu, "eta": eta}, refused=True)
