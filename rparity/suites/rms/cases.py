"""The recorded cases."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rparity.audit.suite import Case, Inputs
from rparity.suites._rms import model, study

_PIMA = "type ~ rcs(age, 4) + glu * bmi + log(ped) + npreg"
_EVERY_KIND = "rcs(age, 4) + log(dose) + site + stage + smokes + visits + sex"
_BOOT = {"kind": "bootcov", "B": 60, "seed": 4}
_ROBUST = {"kind": "robcov", "cluster": "ward"}


def cohort(seed: int, n: int) -> pd.DataFrame:
    """A study with a continuous outcome ``score``, its rounded form ``marks``, and two more predictors."""
    data, rng = study(seed, n), np.random.default_rng([seed, 1])
    score = np.exp(data["grade"] / 3 + rng.normal(0, 0.4, n)).round(4)
    return data.assign(
        score=score,
        marks=(2 * score).round(),
        visits=rng.integers(1, 6, n),
        sex=rng.choice(["female", "male"], n, p=[0.4, 0.6]),
    )


def _of(*values: Any) -> np.ndarray:
    return np.array(values)


def _cases(varied: Mapping[str, Inputs], refused: Mapping[str, Inputs] = {}, n: int = 200) -> Iterator[Case]:
    data = cohort(2, n)
    for name, inputs in (*varied.items(), *refused.items()):
        yield Case(name, {"data": data, **inputs}, refused=name in refused)


def _case(formula: str, fitter: str = "lrm", /, **options: Any) -> dict[str, Any]:
    return {
        "formula": formula,
        "fitter": fitter,
        "options": {name.replace("_", "."): each for name, each in options.items()} or None,
    }


def ols() -> Iterator[Case]:
    restricted = "score ~ rcs(age, 4) + pol(dose, 2) + rcs(age, 4) %ia% pol(dose, 2) + site + dose %ia% site"
    yield Case("trees", model("trees", "Volume ~ rcs(Girth, 3) + Height"))
    yield Case("missing values", model("pima_tr2", "glu ~ rcs(age, 4) + bmi * type + skin"))
    yield from _cases(
        {
            "every kind of predictor": {"formula": f"score ~ {_EVERY_KIND}"},
            "lsp, catg and scored": {
                "formula": "score ~ lsp(age, c(40, 60)) * sex + catg(visits) + scored(grade)"
            },
            "restricted interactions": {"formula": restricted},
            "a restricted interaction of one column": {"formula": "score ~ age + sex + age %ia% sex"},
            "weights": {"formula": "score ~ age * site", "weights": "w"},
            "subset": _case("score ~ rcs(age, 3) + site", "ols", test="Chisq") | {"subset": "keep"},
            "offset": _case("score ~ age + dose + offset(o)", "ols", ss=False),
            "penalty": {
                "formula": "score ~ rcs(age, 4) + site",
                "penalty": {"simple": 2.0, "nonlinear": 30.0},
            },
            "sandwich of a penalty": {
                "formula": "score ~ age + site + offset(o)",
                "penalty": 8.0,
                "fit_options": {"var.penalty": "sandwich"},
            },
        },
        {"weights with a penalty": {"formula": "score ~ age", "weights": "w", "penalty": 1.0}},
    )


def orm() -> Iterator[Case]:
    yield Case("trees", model("trees", "Volume ~ Girth + Height"))
    yield Case("missing values", model("pima_tr2", "npreg ~ rcs(age, 3) + bmi"))
    families = ("probit", "loglog", "cloglog", "cauchit")
    yield from _cases(
        {
            "every value distinct": {"formula": "score ~ rcs(age, 3) * sex + dose"},
            **{each: {"formula": "marks ~ age + site", "fit_options": {"family": each}} for each in families},
            "two values": {"formula": "y ~ age + site"},
            "ordered levels": {"formula": "stage ~ age + dose"},
            "weights": {"formula": "grade ~ age + site", "weights": "w"},
            "offset": {"formula": "marks ~ age + offset(o)"},
            "penalty": {"formula": "marks ~ rcs(age, 4) + site", "penalty": 3.0},
            "a loose stopping rule": {"formula": "grade ~ dose", "fit_options": {"eps": 5.0, "maxit": 9}},
        },
        {"too few steps": {"formula": "grade ~ age + dose", "fit_options": {"maxit": 2}}},
        n=120,
    )


def deletions() -> Iterator[Case]:
    yield Case("missing values", model("pima_tr2", _PIMA))
    yield from _cases(
        {
            "splines": _case("y ~ rcs(age, 4) * sex + pol(dose, 2) + site", cutoff=0.3),
            "ordinal": _case("grade ~ lsp(age, 50) + log(dose) + catg(visits)", cutoff=0.1),
            "ols": _case("score ~ rcs(age, 3) + site", "ols", cutoff=0.25),
            "none": _case("y ~ age + dose", cutoff=5.0),
        }
    )


def effects() -> Iterator[Case]:
    yield Case("missing values", model("pima_tr2", _PIMA))
    yield from _cases(
        {
            "every kind of predictor": _case(f"y ~ {_EVERY_KIND}"),
            "interactions": _case("y ~ rcs(age, 3) * site + dose", age=_of(40, 55.5, 70), site="east"),
            "one end given": _case("y ~ age * sex + dose", age=_of(np.nan, 70), dose=2.0, conf_int=0.9),
            "only those named": _case("grade ~ age * site + dose", age=_of(50, 60), est_all=False),
            "numbers as a category": _case("y ~ catg(visits) + age", visits=2),
            "subset": _case("y ~ age + site") | {"subset": "keep"},
            "offset": _case("y ~ age + site + offset(o)"),
            "ols": _case("score ~ lsp(age, 50) + scored(visits) + smokes", "ols"),
            "antilog": _case("log(score) ~ age + sex", "ols", antilog=True),
            "orm": _case("marks ~ age + site", "orm"),
            "hazard ratios": _case("marks ~ age + sex", "orm") | {"fit_options": {"family": "loglog"}},
            "Glm": _case("marks ~ rcs(age, 3) + site", "Glm") | {"fit_options": {"family": "poisson"}},
            "robust": _case("y ~ age + site") | {"covariance": _ROBUST},
            "percentile limits": _case("y ~ age + site") | {"covariance": _BOOT},
            "basic limits": _case("score ~ age + site", "ols", boot_type="basic") | {"covariance": _BOOT},
        },
        {
            "unknown level": _case("y ~ age + site", site="south"),
            "four values": _case("y ~ age", age=_of(1, 2, 3, 4)),
        },
    )


def predict_grid() -> Iterator[Case]:
    yield Case("missing values", model("pima_tr2", _PIMA, options={"bmi": None, "np": 7}))
    yield from _cases(
        {
            "each in turn": _case(f"y ~ {_EVERY_KIND}", np=4),
            "two at once": _case(f"y ~ {_EVERY_KIND}", sex=None, age=_of(40, 60.5), fun="plogis"),
            "every predictor": _case("y ~ age * site", site=None, age=None, np=3),
            "one value": _case("y ~ age * site + stage", site="east", stage=None, conf_int=0.0),
            "from a reference": _case("y ~ rcs(age, 4) + sex", age=None, np=5, ref_zero=True, fun="exp"),
            "others at zero": _case("y ~ site + age + dose", age=_of(30, 50), adj_zero=True),
            "another intercept": _case("grade ~ age + smokes", smokes=None, kint=3),
            "offset": _case("y ~ age + offset(o)", age=_of(30, 50), offset={"o": 0.5}),
            "individuals": _case("score ~ age + site", "ols", site=None, conf_type="individual"),
            "orm": _case("marks ~ age + catg(visits)", "orm", visits=None, conf_int=0.8),
            "Glm": _case("y ~ age + site", "Glm", site=None) | {"fit_options": {"family": "binomial"}},
            "bootstrap": _case("grade ~ age + sex", sex=None, kint=2) | {"covariance": _BOOT},
            "bootstrap mean": _case("grade ~ age + sex", sex=None, fun="mean") | {"covariance": _BOOT},
            "bootstrap from a reference": _case("y ~ age + sex", age=_of(30, 70), ref_zero=True)
            | {"covariance": _BOOT},
        },
        {
            "no such intercept": _case("y ~ age", age=None, kint=2),
            "offset not given": _case("y ~ age + offset(o)", age=None),
            "individuals of lrm": _case("y ~ age", age=None, conf_type="individual"),
        },
    )


def contrast() -> Iterator[Case]:
    sites, ages = _of("north", "east", "west"), _of(30, 40, 50, 60.5)
    by_site = {"a": {"age": 70, "site": sites}, "b": {"age": 50, "site": sites}}
    yield from _cases(
        {
            "one pair": _case(f"y ~ {_EVERY_KIND}", a={"age": 70}, b={"age": 50}),
            "against one value": _case("grade ~ rcs(age, 3) + sex", a={"age": ages}, b={"age": 50}),
            "joint": _case("y ~ rcs(age, 3) * site", **by_site, type="joint"),
            "redundant": _case("score ~ age + site", "ols", **by_site, type="joint", conf_int=0.9),
            "average": _case("y ~ age * site", **by_site, type="average", weights=_of(1, 2, 4)),
            "named": _case("marks ~ age * site", "orm", **by_site, cnames=_of("N", "E", "W")),
            "differences of differences": _case(
                "y ~ rcs(age, 3) * sex + dose",
                a={"age": ages, "sex": "male"},
                b={"age": ages, "sex": "female"},
                a2={"age": 45, "sex": "male"},
                b2={"age": 45, "sex": "female"},
            ),
            "not expanded": _case(
                "y ~ age * site", a={"age": ages[:3], "site": sites}, b={"age": 50}, expand=False
            ),
            "one setting": _case("score ~ age + sex", "ols", a={"age": ages}),
            "robust": _case("y ~ age * site", **by_site) | {"covariance": _ROBUST},
            "bootstrap": _case("y ~ age * site", **by_site) | {"covariance": _BOOT},
        },
        {"unequal rows": _case("y ~ age", a={"age": ages}, b={"age": ages[:3]})},
    )


def nomogram() -> Iterator[Case]:
    yield Case(
        "missing values",
        model("pima_tr2", _PIMA, options={"interact": {"bmi": _of(25, 35)}, "ped": _of(0.1, 1, 2)}),
    )
    yield from _cases(
        {
            "every kind of predictor": _case(f"y ~ {_EVERY_KIND}", dose=_of(0.1, 1, 5, 20), fun="plogis"),
            "interactions": _case(
                "y ~ sex + rcs(age, 3) * site + rcs(age, 3) * sex + dose", nint=5, maxscale=10.0
            ),
            "two factors": _case("score ~ site * sex + age", "ols", fun="exp", funlabel="Antilog"),
            "given marks": _case("grade ~ age + visits", fun="plogis", fun_at=_of(1e-6, 0.3, 0.55), kint=2),
            "marks by linear predictor": _case(
                "y ~ age", fun="plogis", lp_at=_of(-1, 0, 2), fun_lp_at=_of(0, 1)
            ),
            "orm": _case("marks ~ lsp(age, 50) + catg(visits)", "orm", fun="plogis"),
        },
        {"continuous interaction": _case("y ~ age * dose")},
    )


def robcov() -> Iterator[Case]:
    yield Case("missing values", model("pima_tr2", _PIMA))
    yield from _cases(
        {
            "clusters": _case("y ~ rcs(age, 3) * sex", cluster="ward"),
            "ordinal": _case("grade ~ age + site", cluster="ward") | {"subset": "keep"},
            "penalty": _case("y ~ age + site") | {"penalty": 4.0},
            "weights": _case("grade ~ age + site", cluster="ward") | {"weights": "w"},
            "offset": _case("y ~ age + offset(o)"),
            "ols": _case("score ~ age + site", "ols", cluster="ward"),
            "efron": _case("score ~ age + dose", "ols", cluster="ward", method="efron"),
            "weighted ols": _case("score ~ age + site", "ols") | {"weights": "w"},
            "penalised ols": _case("score ~ age + site", "ols") | {"penalty": 10.0},
            "orm": _case("marks ~ age + site", "orm", cluster="ward")
            | {"fit_options": {"family": "cloglog"}},
        },
        {"efron for lrm": _case("y ~ age", method="efron")},
    )


def bootcov() -> Iterator[Case]:
    usual = {"B": 25, "seed": 3}
    yield Case("missing values", model("pima_tr2", _PIMA))
    yield Case("separated resamples", model("challenger", "y ~ x", options={"B": 10, "seed": 2}))
    yield from _cases(
        {
            "clusters": _case("y ~ age + site", cluster="ward", **usual),
            "groups": _case("grade ~ age + site", group="grade", **usual),
            "clusters in groups": _case("y ~ age + dose", cluster="ward", group="sex", **usual),
            "seed drawn from the stream": _case("y ~ age", **usual) | {"from_stream": True},
            "penalty": _case("y ~ age + site", **usual) | {"penalty": 4.0},
            "weights and offset": _case("y ~ age + offset(o)", **usual) | {"weights": "w"},
            "ols": _case("score ~ rcs(age, 3) + site", "ols", cluster="ward", **usual),
            "penalised ols": _case("score ~ age + site", "ols", **usual) | {"penalty": 10.0},
            "orm that misses levels": _case("marks ~ age + sex", "orm", **usual),
        },
        {"lrm that misses levels": _case("marks ~ age", **usual)},
    )


def fastbw() -> Iterator[Case]:
    yield Case(
        "missing values", model("pima_tr2", "type ~ npreg + glu + bp + skin + bmi + ped + rcs(age, 4)")
    )
    yield from _cases(
        {
            "by AIC": _case(f"y ~ {_EVERY_KIND}"),
            "by p": _case(f"grade ~ {_EVERY_KIND}", rule="p", sls=0.2),
            "each alone": _case("y ~ age * site + dose + sex + o", rule="p", type="individual"),
            "a larger cost": _case(f"y ~ {_EVERY_KIND}", type="individual", k_aic=5.0, aics=1.0),
            "forced": _case("y ~ sex + age + visits + dose", type="individual", force="sex"),
            "none deleted": _case("y ~ log(dose) + stage", aics=-100.0),
            "all deleted": _case("y ~ o + sex + visits", aics=100.0),
            "ols": _case(f"score ~ {_EVERY_KIND}", "ols"),
            "penalised ols": _case("score ~ age + sex + visits + dose", "ols") | {"penalty": 5.0},
            "orm": _case("grade ~ age + sex + visits + dose", "orm"),
            "robust": _case("score ~ age + sex + visits + dose", "ols") | {"covariance": _ROBUST},
        }
    )


def pentrace() -> Iterator[Case]:
    some, kinds = _of(0.5, 4, 32), {"simple": _of(0, 1, 8), "nonlinear": _of(1, 20)}
    yield Case("missing values", model("pima_tr2", _PIMA, options={"penalty": some}))
    yield from _cases(
        {
            "ordinal": _case(f"grade ~ {_EVERY_KIND}", penalty=some, which="bic"),
            "by kind": _case("y ~ rcs(age, 4) * sex", penalty=kinds),
            "every combination": _case(
                "y ~ rcs(age, 4) + sex", penalty=kinds, complex_more=False, which="aic"
            ),
            "without zero": _case("y ~ age + site", penalty=some, noaddzero=True),
            "weights and offset": _case("y ~ age + site + offset(o)", penalty=some) | {"weights": "w"},
            "ols": _case(f"score ~ {_EVERY_KIND}", "ols", penalty=some),
            "orm": _case("marks ~ rcs(age, 4) + site", "orm", penalty=some),
            "probit": _case("grade ~ age + site", "orm", penalty=some)
            | {"fit_options": {"family": "probit"}},
        }
    )


def selected() -> Iterator[Case]:
    few, curve = "age + dose + sex + visits", {"resampler": "calibrate"}
    yield Case(
        "missing values", model("pima_tr2", "type ~ npreg + glu + bp + skin + bmi + ped + rcs(age, 4)")
    )
    yield from _cases(
        {
            "lrm, a curve": _case(f"y ~ {few} + site", B=12, bw=True) | curve,
            "ordinal": _case(f"grade ~ {few}", B=8, bw=True, rule="p", sls=0.2, group="grade"),
            "penalty": _case(f"y ~ {few}", B=12, bw=True, type="individual") | {"penalty": 3.0},
            "forced": _case("y ~ sex + age + dose", B=12, bw=True, type="individual", force="sex"),
            "rounds that keep nothing": _case("y ~ smokes + sex + visits", B=15, bw=True),
            "nothing kept": _case("y ~ sex + visits", B=12, bw=True, aics=4.0),
            "folds": _case(f"y ~ {few}", B=4, bw=True, method="crossvalidation"),
            "ols": _case("score ~ rcs(age, 4) + site", "ols", B=15),
            "ols, .632": _case(f"score ~ {few}", "ols", B=25, method=".632"),
            "ols, shuffled": _case(f"score ~ {few}", "ols", B=12, bw=True, method="randomization"),
            "ols, selected": _case(f"score ~ {few} + site", "ols", B=15, bw=True),
            "ols, penalised": _case(f"score ~ {few}", "ols", B=12) | {"penalty": 9.0},
            "ols, a curve": _case("score ~ rcs(age, 4) + site", "ols", B=15) | curve,
            "ols, a selected curve": _case(f"score ~ {few}", "ols", B=12, bw=True) | curve,
        }
    )
    tall = {"data": cohort(3, 1100), "options": {"B": 4, "bw": True}}
    yield Case("many rows", tall | {"formula": f"y ~ {few} + site"})
