"""Mixed models, beside lme4, glmmTMB and mixedlm. Each gives its coefficients and their standard errors."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

Make = Callable[[np.random.Generator, int], dict[str, Any]]

_LIBRARIES = "suppressWarnings({library(lme4); library(glmmTMB); library(DHARMa)}); set.seed(1)"
_BINARY = "event ~ x + z + (1 | g)"


def _grouped(rng: np.random.Generator, n: int) -> dict[str, Any]:
    """Fifty rows to a group, or twenty at a million rows."""
    count = n // (50 if n < 10**6 else 20)
    g, (x, z), own = rng.integers(0, count, n), rng.normal(size=(2, n)), rng.normal(size=(2, count))
    eta = 0.3 + 0.5 * x - 0.3 * z + own[0, g]
    responses = {"y": rng.normal(eta + 0.5 * own[1, g] * x), "event": (eta + rng.logistic(size=n) > 0) * 1.0}
    return {"d": pd.DataFrame({"g": pd.Categorical(g.astype(str)), "x": x, "z": z, **responses})}


def _shipped(name: str) -> Make:
    return lambda rng, n: {"d": pycal.datasets.load(name)}


def _of_lme4(code: str) -> Make:
    def make(rng: np.random.Generator, n: int) -> dict[str, Any]:
        from rparity import R

        with R() as r:
            return {"d": r(code).reset_index(drop=True)}

    return make


def _numbers(fit: Any) -> np.ndarray:
    return np.concatenate([fit.coefficients, fit.std_errors])


def _mixedlm(formula: str, binary: bool) -> Callable[..., np.ndarray]:
    def fitted(d: pd.DataFrame) -> np.ndarray:
        import mixedlm

        fit = (
            mixedlm.glmer(formula, d, family=mixedlm.families.Binomial())
            if binary
            else mixedlm.lmer(formula, d)
        )
        return np.concatenate([fit.beta, np.sqrt(np.diag(fit.vcov()))])

    return fitted


def _row(
    name: str, sizes: tuple[int, ...], make: Make, formula: str, goal: float, binary: bool = False
) -> Row:
    call = f"glmer({formula}, d, binomial)" if binary else f"lmer({formula}, d)"
    return Row(
        name=name,
        sizes=sizes,
        make=make,
        pycal=lambda d: _numbers((pycal.glmer if binary else pycal.lmer)(formula, d)),
        r=f"c(coef(summary({call}))[, 1:2])",
        r_prepare=_LIBRARIES,
        peers={"mixedlm": _mixedlm(formula, binary)},
        r_peers={"glmmTMB": f"c(coef(summary(glmmTMB({formula}, d, binomial)))$cond[, 1:2])"}
        if binary
        else {},
        goals={"mixedlm": goal},
        digits=3,
    )


_COUNTS = "count ~ spp + mined + (1 | site)"
_VERBAL = "event ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)"

ROWS = [
    _row("lmer, sleepstudy", (180,), _shipped("sleepstudy"), "Reaction ~ Days + (Days | Subject)", 2),
    _row("lmer, a slope in each group", (100_000,), _grouped, "y ~ x + z + (x | g)", 5),
    _row(
        "lmer, crossed (InstEval)",
        (73_421,),
        _of_lme4("lme4::InstEval"),
        "y ~ service + (1 | s) + (1 | d) + (1 | dept)",
        3,
    ),
    _row("glmer, binary", (100_000,), _grouped, _BINARY, 4, binary=True),
    _row(
        "glmer, crossed (VerbAgg)",
        (7584,),
        _of_lme4("transform(lme4::VerbAgg, event = 1 * (r2 == 'Y'))"),
        _VERBAL,
        3,
        binary=True,
    ),
    Row(
        name="glmm_tmb, zero-inflated nbinom2 (Salamanders)",
        sizes=(644,),
        make=_shipped("salamanders"),
        pycal=lambda d: _numbers(pycal.glmm_tmb(_COUNTS, d, "nbinom2", "~ mined")),
        r=f"c(coef(summary(glmmTMB({_COUNTS}, d, nbinom2, ~ mined)))$cond[, 1:2])",
        r_prepare=_LIBRARIES,
        goals={"R": 5},
        digits=3,
    ),
    Row(
        name="simulate_residuals of a binary glmer",
        sizes=(100_000,),
        make=_grouped,
        prepare=lambda d: {"fit": pycal.glmer(_BINARY, d, n_agq=0)},
        r_prepare=f"{_LIBRARIES}; fit <- glmer({_BINARY}, d, binomial, nAGQ = 0)",
        pycal=lambda fit, **_: pycal.simulate_residuals(fit).values,
        r="simulateResiduals(fit, re.form = NULL)$scaledResiduals",
        goals={"R": 50},
        # The two fits differ in their sixth digit, which changes a draw here and there.
        atol=0.02,
    ),
]
