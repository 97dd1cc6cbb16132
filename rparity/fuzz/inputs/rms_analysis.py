"""Models and settings for the suites of ``ols``, ``orm``, and what R's rms package does with a fit."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from rparity.audit.suite import Inputs
from rparity.fuzz.columns import generators
from rparity.fuzz.inputs.rng import SEEDS
from rparity.suites.rms.cases import cohort

_RESPONSES = {
    "lrm": ("y", "y", "grade"),
    "ols": ("score", "log(score)"),
    "orm": ("score", "marks", "grade", "y"),
}
_AGES = ("age", "rcs(age, 3)", "rcs(age, 5)", "pol(age, 2)", "lsp(age, 50)")
_OTHERS = (("dose", "sqrt(dose)", "rcs(dose, 3)"), ("site",), ("smokes",), ("visits", "catg(visits)"))
_FAMILIES = ("logistic", "logistic", "probit", "loglog", "cloglog", "cauchit")


def _one_of(draw: st.DrawFn, **choices: tuple[Any, ...]) -> dict[str, Any]:
    """A value for each option under R's name. None leaves the option out."""
    drawn = {name.replace("_", "."): draw(st.sampled_from(values)) for name, values in choices.items()}
    return {name: value for name, value in drawn.items() if value is not None}


@st.composite
def _models(draw: st.DrawFn, *fitters: str, restated: bool = False, penalised: bool = True) -> dict[str, Any]:
    """Every model has age and sex. Its data has ties, gaps and columns on other scales."""
    fitter, rng = draw(st.sampled_from(fitters or tuple(_RESPONSES))), draw(generators())
    data = cohort(int(rng.integers(2**31)), draw(st.integers(60, 260)))
    data["age"] = data["age"].round(draw(st.sampled_from([1, 0, -1])))
    data["dose"] *= draw(st.sampled_from([1, 1, 1e-3, 500]))
    data["visits"] = data["visits"].clip(upper=draw(st.integers(2, 5)))
    for name in draw(st.lists(st.sampled_from(["age", "dose", "site", "score"]), max_size=2, unique=True)):
        data[name] = data[name].mask(rng.random(len(data)) < 0.08)
    age = draw(st.sampled_from(_AGES))
    terms = [draw(st.sampled_from([f"{age} + sex", f"sex + {age}", f"{age} * sex"]))]
    terms += [draw(st.sampled_from(forms)) for forms in _OTHERS if draw(st.booleans())]
    model = {
        "data": data,
        "fitter": fitter,
        "formula": f"{draw(st.sampled_from(_RESPONSES[fitter]))} ~ {' + '.join(terms)}",
        "subset": draw(st.sampled_from([None, None, "keep"])),
        "penalty": draw(st.sampled_from([None, None, None, 2.0, {"simple": 0.5, "nonlinear": 9.0}]))
        if penalised
        else None,
        "fit_options": {"family": draw(st.sampled_from(_FAMILIES))} if fitter == "orm" else None,
    }
    if restated and not model["penalty"] and fitter != "orm":
        kinds: list[Any] = [None, None, {"kind": "robcov"}]
        kinds += [{"kind": "bootcov", "B": 40, "seed": draw(SEEDS)}] * (
            not model["formula"].startswith("grade")
        )
        model["covariance"] = draw(st.sampled_from(kinds))
    return model


def _ages(draw: st.DrawFn, least: int, most: int) -> np.ndarray:
    return np.array(draw(st.lists(st.integers(30, 170), min_size=least, max_size=most, unique=True))) / 2


@st.composite
def _fits(draw: st.DrawFn, fitter: str) -> Inputs:
    model = draw(_models(fitter))
    model["weights"] = None if model["penalty"] else draw(st.sampled_from([None, None, "w"]))
    if fitter == "ols":
        model["options"] = _one_of(draw, test=("F", "Chisq"), ss=(True, False), india=(True, False))
    return model


@st.composite
def _effects(draw: st.DrawFn) -> Inputs:
    options = _one_of(
        draw,
        age=(None, _ages(draw, 1, 3)),
        sex=(None, "female", "male"),
        conf_int=(0.95, 0.8),
        antilog=(None, True, False),
        boot_type=("percentile", "basic"),
    )
    return draw(_models(restated=True)) | {"options": options}


@st.composite
def _predict_grid(draw: st.DrawFn) -> Inputs:
    model = draw(_models(restated=True))
    varied: Any = draw(
        st.sampled_from([{}, {"age": None}, {"sex": None, "age": _ages(draw, 1, 4)}, {"sex": "male"}])
    )
    centred = (False,) if model.get("covariance") else (False, True)
    options = _one_of(draw, np=(2, 7), fun=(None, "plogis", "exp"), ref_zero=centred, conf_int=(0.95, 0.5))
    return model | {"options": varied | options}


@st.composite
def _contrast(draw: st.DrawFn) -> Inputs:
    ages, sexes = _ages(draw, 1, 4), np.array(["female", "male"])
    settings: list[dict[str, Any]] = [
        {"a": {"age": ages}, "b": {"age": 47.25}},
        {"a": {"age": ages, "sex": "male"}, "b": {"age": ages, "sex": "female"}},
        {"a": {"age": 70, "sex": sexes}, "b": {"age": 35, "sex": sexes}},
    ]
    options = _one_of(draw, type=("individual", "joint", "average"), conf_int=(0.95, 0.99))
    return draw(_models(restated=True)) | {"options": draw(st.sampled_from(settings)) | options}


@st.composite
def _nomogram(draw: st.DrawFn) -> Inputs:
    options = _one_of(
        draw,
        age=(None, _ages(draw, 2, 5)),
        fun=(None, "plogis", "exp"),
        nint=(10, 3, 6),
        maxscale=(100.0, 10.0),
    )
    return draw(_models()) | {"options": options}


@st.composite
def _robcov(draw: st.DrawFn) -> Inputs:
    model = draw(_models())
    model["data"] = model["data"].assign(ward=draw(generators()).integers(0, 50, len(model["data"])))
    model["weights"] = None if model["penalty"] else draw(st.sampled_from([None, None, "w"]))
    return model | {"options": _one_of(draw, cluster=(None, "ward")) or None}


@st.composite
def _bootcov(draw: st.DrawFn) -> Inputs:
    model = draw(_models())
    options = {"B": draw(st.integers(25, 40)), "seed": draw(SEEDS)}
    if model["fitter"] == "ols" and model["penalty"]:
        return model | {"options": options}
    options |= _one_of(draw, cluster=(None, "ward"), group=(None, "sex", "grade"))
    return model | {"options": options, "from_stream": draw(st.booleans())}


@st.composite
def _fastbw(draw: st.DrawFn) -> Inputs:
    options = _one_of(
        draw,
        rule=("aic", "p"),
        type=("residual", "individual"),
        sls=(0.05, 0.4),
        aics=(0.0, 3.0),
        k_aic=(2.0, 4.5),
    )
    return draw(_models(restated=True)) | {"options": options}


@st.composite
def _pentrace(draw: st.DrawFn) -> Inputs:
    some = np.array(
        draw(st.lists(st.sampled_from([0.25, 1, 3, 10, 80]), min_size=1, max_size=4, unique=True))
    )
    penalty = draw(st.sampled_from([some, {"simple": np.array([0.25, 2.0]), "nonlinear": some}]))
    return draw(_models(penalised=False)) | {
        "options": {"penalty": penalty} | _one_of(draw, which=("aic.c", "aic", "bic"))
    }


@st.composite
def _selected(draw: st.DrawFn) -> Inputs:
    model = draw(_models("lrm", "ols"))
    method = draw(st.sampled_from(["boot", "boot", "crossvalidation", "randomization"]))
    options = {"method": method, "B": draw(st.integers(2, 4 if method == "crossvalidation" else 12))}
    if model["fitter"] == "lrm" or not (model["penalty"] or draw(st.booleans())):
        options |= {"bw": True} | _one_of(
            draw, rule=("aic", "p"), type=("residual", "individual"), sls=(0.05, 0.5)
        )
    resampler = draw(st.sampled_from(["validate", "calibrate"]))
    return model | {"resampler": resampler, "seed": draw(SEEDS), "options": options}


@st.composite
def _deletions(draw: st.DrawFn) -> Inputs:
    return draw(_models("lrm", "ols", penalised=False)) | {"options": _one_of(draw, cutoff=(0.2, 0.4))}


STRATEGIES = {
    "deletions": _deletions(),
    "selected": _selected(),
    "ols": _fits("ols"),
    "orm": _fits("orm"),
    "effects": _effects(),
    "predict_grid": _predict_grid(),
    "contrast": _contrast(),
    "nomogram": _nomogram(),
    "robcov": _robcov(),
    "bootcov": _bootcov(),
    "fastbw": _fastbw(),
    "pentrace": _pentrace(),
}
