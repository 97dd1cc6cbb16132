"""The recorded cases."""

from collections.abc import Callable, Iterator
from functools import wraps

import numpy as np

from rparity.audit.suite import Case, Quantity
from rparity.suites._regression import case, thinned
from rparity.suites.mixed.samples import grouped, series

_SLEEP = "Reaction ~ Days + (Days | Subject)"
_HERDS = "cbind(incidence, size - incidence) ~ period + (1 | herd)"
_SEIZURES = "y ~ log(base / 4) * trt + V4 + (1 | subject)"
_SITES = "count ~ mined + (1 | site)"
_WON = "cbind(won, trials - won)"
_CLUMPED = "cbind(clumped, trials - clumped)"

_BY_EFFECT = ("variances", "ranef", "ranef_sd", "residuals", "pearson_residuals")
_SHAPE_SEARCH = tuple(
    Quantity(name, 4, 0.1, reason="R's search for the shape stops within 5e-5 of its log")
    for name in ("theta", "std_errors", *_BY_EFFECT)
)


def _thinned(cases: Callable[[], Iterator[Case]]) -> Callable[[], Iterator[Case]]:
    return wraps(cases)(lambda: thinned(cases()))


@_thinned
def lmer_cases() -> Iterator[Case]:
    made = grouped(1)
    new = made.head(6).assign(g=["g1", "g2", "other", "g1", "new", "g3"])
    gaps = made.mask(np.random.default_rng(1).random(made.shape) < 0.03).assign(w=made["w"])
    yield case("sleep", "sleepstudy", _SLEEP, printout=True)
    yield case("sleep by likelihood", "sleepstudy", _SLEEP, reml=False, printout=True)
    yield case("uncorrelated", "sleepstudy", "Reaction ~ Days + (Days || Subject)")
    yield case("nested", "pastes", "strength ~ (1 | batch/cask)", printout=True)
    yield case("crossed", "penicillin", "diameter ~ 1 + (1 | sample) + (1 | plate)", printout=True)
    yield case("split plots", "cake", "angle ~ recipe + temperature + (1 | recipe:replicate)", printout=True)
    yield case("no variance", "dyestuff2", "Yield ~ 1 + (1 | Batch)", printout=True)
    yield case("three levels", "grouseticks", "log(TICKS + 1) ~ YEAR + HEIGHT + (1 | LOCATION/BROOD)")
    yield case("slopes on both", made, "y ~ x * f + (x | g) + (1 + z | h)", newdata=new)
    yield case("nested and crossed", made, "y ~ x + (1 | h) + (1 | top) + (x | g)", reml=False)
    yield case("a factor's effects", grouped(2, 12, 20), "y ~ x + (0 + f | g)")
    yield case("weights and offsets", made, "y ~ x + offset(z) + (1 | g)", weights="w", offset="o")
    yield case("missing values", gaps, "y ~ x + (1 | h) + (0 + z | g)", na_action="exclude")
    yield case("a subset", made.assign(keep=made["top"] > 0), "y ~ poly(x, 2) + (1 | g)", subset="keep")
    yield case("aliased", made, "y ~ x + z + I(x + z) + f + (1 | g)")
    yield case("one level", made.assign(g="a"), "y ~ x + (1 | g)", refused=True)
    yield case("a level for each row", made.assign(g=made.index), "y ~ x + (1 | g)", refused=True)
    yield case("too many effects", made.head(28), "y ~ x + (x | g)", refused=True)
    yield case("no random effects", made, "y ~ x", refused=True)


@_thinned
def glmer_cases() -> Iterator[Case]:
    made = grouped(3)
    new = made.head(4).assign(g=["g1", "g2", "other", "g1"])
    yield case("herds", "cbpp", _HERDS, family="binomial", printout=True)
    yield case("first stage", "cbpp", _HERDS, family="binomial", n_agq=0, printout=True)
    yield case("quadrature", "cbpp", _HERDS, family="binomial", n_agq=9, printout=True)
    yield case("bacteria", "bacteria", "y ~ trt + I(week > 2) + (1 | ID)", family="binomial")
    yield case("seizures", "epil", _SEIZURES, family="poisson")
    yield case(
        "ticks",
        "grouseticks",
        "TICKS ~ YEAR + scale(HEIGHT) + (1 | BROOD) + (1 | INDEX) + (1 | LOCATION)",
        family="poisson",
    )
    yield case("salamanders", "salamanders", "count ~ mined + (1 | site) + (1 | spp)", family="poisson")
    yield case("a shape", "epil", "y ~ trt + (1 | subject)", *_SHAPE_SEARCH, method="glmer.nb", printout=True)
    yield case(
        "singular on the way", grouped(2, spread=0.3), "many ~ x + (1 | g)", *_SHAPE_SEARCH, method="glmer.nb"
    )
    yield case("a known shape", made, "many ~ x + (1 | g)", family="negative.binomial(2)")
    for link in ("probit", "cloglog", "cauchit"):
        yield case(link, made, f"{_WON} ~ x + f + (1 | g)", family=f"binomial(link = '{link}')")
    yield case("at a jump", made, f"{_WON} ~ x + (1 | g)", family="binomial(link = 'cloglog')")
    yield case("square root", made, "I(count + 9) ~ x + (1 | g)", family="poisson(link = 'sqrt')")
    yield case(
        "slopes", made, "share ~ x + (x | g) + (1 | h)", family="binomial", weights="trials", newdata=new
    )
    yield case("exposure", made, "count ~ x + f + (x || g)", family="poisson", offset="o", weights="w")
    yield case("quadrature of a slope", made, "count ~ x + (0 + x | g)", family="poisson", n_agq=5)
    yield case("no variance", grouped(5, spread=0), "event ~ x + (1 | g)", family="binomial")
    yield case("quadrature of two", made, "event ~ x + (x | g)", family="binomial", n_agq=3, refused=True)
    yield case("constant", made.assign(event=1), "event ~ x + (1 | g)", family="binomial", refused=True)


@_thinned
def tmb_cases() -> Iterator[Case]:
    made = grouped(4)
    new = made.head(4).assign(g=["g1", "g2", "other", "g1"])
    zeros = made.assign(cover=made["cover"] * (made["sparse"] > 0))
    yield case("extra zeros", "salamanders", _SITES, family="nbinom2", ziformula="~ mined", printout=True)
    yield case(
        "species",
        "salamanders",
        "count ~ spp + mined + (1 | site)",
        family="nbinom2",
        ziformula="~ spp + mined",
    )
    yield case("linear variance", "salamanders", _SITES, family="nbinom1", dispformula="~ cover")
    yield case("inflated Poisson", "salamanders", _SITES, family="poisson", ziformula="~ 1", printout=True)
    yield case("fixed effects alone", "quine", "Days ~ Eth + Age", family="nbinom2", printout=True)
    yield case("sleep", "sleepstudy", _SLEEP, family="gaussian", printout=True)
    yield case(
        "growing spread",
        "sleepstudy",
        "Reaction ~ Days + (Days || Subject)",
        family="gaussian",
        dispformula="~ Days",
    )
    yield case("herds", "cbpp", _HERDS, family="binomial")
    yield case("clumped herds", "cbpp", _HERDS, family="betabinomial")
    yield case("ticks", "grouseticks", "TICKS ~ YEAR + (1 | LOCATION/BROOD)", family="nbinom2")
    yield case(
        "proportions",
        made,
        "cover ~ x + (1 | h) + (1 | g)",
        family="beta_family",
        dispformula="~ z",
        newdata=new,
    )
    yield case("proportions with zeros", zeros, "cover ~ x + (1 | g)", family="beta_family", ziformula="~ x")
    yield case("probit", made, "share ~ x + (x | g)", family="binomial(link = 'probit')", weights="trials")
    yield case("cloglog", made, f"{_CLUMPED} ~ x + (1 | g)", family="betabinomial(link = 'cloglog')")
    yield case("a log link", made, "I(y + 9) ~ x + (1 | g)", family="gaussian(link = 'log')")
    yield case("weights", made, "many ~ x + offset(o) + (1 | g)", family="nbinom1", weights="w")
    yield case("a proportion of one", made, "share ~ x + (1 | g)", family="beta_family", refused=True)


def inference_cases() -> Iterator[Case]:
    made, lmer, glmer = grouped(6), {"method": "lmer"}, {"method": "glmer", "family": "binomial"}
    yield case("sleep", "sleepstudy", _SLEEP, smaller="Reaction ~ Days + (1 | Subject)", **lmer)
    yield case(
        "cake",
        "cake",
        "angle ~ recipe + temp + (1 | replicate/recipe)",
        smaller="angle ~ temp + (1 | replicate)",
        level=0.9,
        **lmer,
    )
    yield case(
        "a limit of zero", grouped(7, spread=0.25), "y ~ x + f + (1 | g)", smaller="y ~ x + (1 | g)", **lmer
    )
    yield case(
        "three effects",
        made,
        "y ~ x * f + (x + z | g)",
        smaller="y ~ x + (1 | g)",
        profiled=False,
        reml=False,
        **lmer,
    )
    yield case("herds", "cbpp", _HERDS, smaller=_HERDS.replace("period", "1"), **glmer)


def residual_cases() -> Iterator[Case]:
    made = grouped(8, 10, 6)
    models = {
        "lmer": ("lmer", None, "y ~ x + (1 | h) + (x | g)", {}),
        "uncorrelated": ("lmer", None, "y ~ x + (x || g) + (1 | h)", {}),
        "binary": ("glmer", "binomial", "event ~ x + (1 | g)", {}),
        "successes": ("glmer", "binomial", f"{_WON} ~ x + (1 | top/g)", {}),
        "shares": ("glmer", "binomial", "share ~ x + (1 | g)", {"weights": "trials"}),
        "Poisson": ("glmer", "poisson", "count ~ x + offset(o) + (1 | g)", {}),
        "negative binomial": ("glmer", "negative.binomial(2)", "many ~ x + (1 | g)", {}),
        "normal": ("glmmTMB", "gaussian", "y ~ x + (1 | h) + (x | g)", {}),
        "inflated Poisson": ("glmmTMB", "poisson", "sparse ~ x + (x || g)", {"ziformula": "~ 1"}),
        "nbinom1": ("glmmTMB", "nbinom1", "many ~ x + (1 | g)", {}),
        "inflated nbinom2": ("glmmTMB", "nbinom2", "sparse ~ x + (1 | g)", {"ziformula": "~ x"}),
        "inflated binomial": (
            "glmmTMB",
            "binomial",
            "cbind(won * (sparse > 0), trials) ~ x + (1 | g)",
            {"ziformula": "~ 1"},
        ),
        "beta-binomial": ("glmmTMB", "betabinomial", f"{_CLUMPED} ~ x + (1 | g)", {}),
        "beta": ("glmmTMB", "beta_family", "cover ~ x + (1 | g)", {}),
    }
    for name, (method, family, formula, more) in models.items():
        for conditional in (True, False):
            label = f"{name}, with {'fitted' if conditional else 'new'} effects"
            yield case(
                label, made, formula, method=method, family=family, conditional=conditional, group="g", **more
            )


def autocorrelation_cases() -> Iterator[Case]:
    for rows, alternative in (
        (5, "less"),
        (20, "two.sided"),
        (60, "greater"),
        (99, "two.sided"),
        (100, "less"),
        (130, "two.sided"),
    ):
        yield Case(
            f"{rows} rows", {**series(rows, rows, memory=0.2), "rotation": None, "alternative": alternative}
        )
    yield Case("a known covariance", series(1, 25))
    yield Case("an estimated covariance", {**series(2, 12, 80), "rotation": "estimated"})
    yield Case("too few simulations to estimate it", {**series(3, 25, 15), "rotation": "estimated"})
    yield Case("a repeated time", {**series(4, 8), "time": np.arange(8.0) // 2}, refused=True)
