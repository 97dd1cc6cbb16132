"""Drawn inputs for the suites of selection, influence, sandwich, car and emmeans."""

from typing import Any

from hypothesis import strategies as st

from rparity.fuzz.columns import generators
from rparity.fuzz.strategies import Outcome, regressions

_MODELS: tuple[tuple[str, str | None, Outcome], ...] = (
    ("lm", None, "continuous"),
    ("lm", None, "positive"),
    ("glm", "binomial", "binary"),
    ("glm", 'binomial("probit")', "binary"),
    ("glm", "poisson", "count"),
    ("glm", "quasipoisson", "count"),
    ("glm", 'Gamma("log")', "positive"),
    ("glm", "gaussian", "continuous"),
    ("glm_nb", None, "count"),
)


@st.composite
def _fits(draw: st.DrawFn) -> dict[str, Any]:
    """A model, whose data also has the factors a and b and the number u, which it may leave out."""
    model, family, outcome = draw(st.sampled_from(_MODELS))
    problem, rng = draw(regressions(outcome, min_rows=40)), draw(generators())
    n = len(problem.data)
    spare = {
        "a": rng.choice(["p", "q", "r", "s"], n),
        "b": rng.choice(["no", "yes"], n),
        "u": rng.normal(size=n).round(2),
    }
    inputs = {"data": problem.data.assign(**spare), "formula": problem.formula, "weights": problem.weights}
    return inputs | {"model": model, "family": family}


def _one_of(draw: st.DrawFn, **options: list[Any]) -> dict[str, Any]:
    return {name: draw(st.sampled_from(values)) for name, values in options.items()}


@st.composite
def _selections(draw: st.DrawFn) -> dict[str, Any]:
    inputs = draw(_fits())
    inputs["formula"] += draw(st.sampled_from(["", " + a", " + a * b + u"]))
    tests = ["none", "F", "Chisq", *["Rao"] * (inputs["model"] != "lm" and "offset" not in inputs["formula"])]
    return inputs | _one_of(
        draw,
        change=[None, "~ . - x1 + u", ". ~ . * b", "~ . - 1"],
        added=["~ . + a + u + x1:b + b", "~ . + I(u^2)"],
        test=tests,
        lower=[None, "~ x1"],
        upper=[None, "~ . + a * b + u"],
        direction=[None, "both", "forward", "backward"],
        k=[2, 2, 0.5, 4],
        search=[None] if inputs["family"] == "quasipoisson" else ["step", "step", "step_aic"],
    )


@st.composite
def _sandwiches(draw: st.DrawFn) -> dict[str, Any]:
    inputs = draw(_fits())
    inputs["formula"] += " + u"
    inputs["data"]["firm"] = draw(generators()).integers(0, 12, len(inputs["data"]))
    return inputs | _one_of(
        draw,
        type=["HC3", "const", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"],
        cluster=[["firm"], ["firm", "a"]],
        cl_options=[
            None,
            {"type": "HC1", "multi0": True},
            {"type": "HC2"},
            {"type": "HC3"},
            {"cadjust": False},
        ],
        smaller=["u", ". ~ x1"],
        test=[None, "Chisq", "F"],
        level=[0.95, 0.8],
    )


@st.composite
def _cars(draw: st.DrawFn) -> dict[str, Any]:
    inputs = draw(_fits())
    inputs["formula"] += draw(st.sampled_from([" + u", " + u + a", " + u * b"]))
    tests = [None] if inputs["model"] == "lm" else [None, "Wald", "F"]
    return inputs | _one_of(draw, test=tests, hypothesis=[["u = 0.5"], ["(Intercept) - 2 u = 1", "u"]])


@st.composite
def _marginal_means(draw: st.DrawFn) -> dict[str, Any]:
    inputs = draw(_fits())
    inputs["formula"] += draw(st.sampled_from([" + a + b + u", " + a * b + u", " + a * u + b"]))
    return inputs | _one_of(
        draw,
        specs=[["a"], ["a"], ["a", "u"]],
        by=[None, ["b"]],
        at=[None, {"u": [-1.0, 0.5]}],
        type=["link", "response"],
        level=[0.95, 0.9],
        method=["pairwise", "pairwise", "revpairwise", "trt.vs.ctrl", "eff"],
        adjust=[None, None, "bonferroni", "holm", "fdr", "sidak"],
    )


@st.composite
def _counterfactuals(draw: st.DrawFn) -> dict[str, Any]:
    inputs = draw(_fits().filter(lambda fit: "offset" not in fit["formula"]))
    inputs["formula"] += draw(st.sampled_from([" + a + b", " + a * b + u", " + a * u + b"]))
    return inputs | _one_of(draw, factors=[["a"], ["b"], ["a", "b"]], robust=[False, True], weights=[None])


STRATEGIES = {
    "selection": _selections(),
    "influence": _fits(),
    "sandwich": _sandwiches(),
    "car": _cars(),
    "emmeans": _marginal_means(),
    "counterfactuals": _counterfactuals(),
}
