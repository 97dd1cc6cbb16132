"""The recorded cases."""

from collections.abc import Iterator

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs
from rparity.suites._categorical import graded, with_gaps

METHODS = ("logistic", "probit", "loglog", "cloglog", "cauchit")


def _real_models() -> Iterator[tuple[str, Inputs]]:
    yield "cheese", {"data": load("cheese"), "formula": "Taste ~ Cheese", "weights": "N"}
    yield "housing", {"data": load("housing"), "formula": "Sat ~ Infl + Type + Cont", "weights": "Freq"}


def tightened_cases() -> Iterator[Case]:
    for name, inputs in _real_models():
        for method in METHODS[:-1]:
            yield Case(f"{name}, {method}", {**inputs, "method": method})


def fit_cases() -> Iterator[Case]:
    for name, inputs in _real_models():
        for method in METHODS:
            yield Case(f"{name}, {method}", {**inputs, "method": method})
    yield Case("esoph, ordered predictor", {"data": load("esoph"), "formula": "tobgp ~ alcgp + ncontrols"})
    yield Case("mtcars", {"data": load("mtcars"), "formula": "ordered(gear) ~ mpg + hp"})
    yield Case("iris, near separation", {"data": load("iris"), "formula": "Species ~ Petal.Width"})
    data = graded(1)
    options: dict[str, Inputs] = {
        "interaction and polynomial": {"formula": "y ~ x * g + poly(z, 2)"},
        "fractional weights and offset": {
            "formula": "y ~ x + offset(o)",
            "weights": "w",
            "method": "cloglog",
        },
        "no slopes": {"formula": "y ~ 1"},
        "no intercept": {"formula": "y ~ 0 + g + x"},
        "aliased": {"formula": "y ~ x + I(2 * x) + z"},
        "unused predictor level": {"data": data.assign(g=data["g"].cat.set_categories(list("aubc")))},
        "sum contrasts": {"contrasts": {"g": "contr.sum"}},
        "subset": {"subset": (data["z"] > 1).to_numpy()},
        "missing values": {"data": with_gaps(data)},
        "missing values, excluded": {"data": with_gaps(data), "na_action": "exclude"},
        "twelve levels": {"data": graded(2, 300, 12), "method": "probit"},
        "scaled by 1e6": {"data": data.assign(z=data["z"] * 1e6)},
        "shifted by 2000": {"data": data.assign(z=data["z"] + 2000)},
        "nearly collinear": {"data": data.assign(z=data["x"] + data["z"] / 200)},
    }
    for seed in (283, 669):
        outlying = graded(seed, 40, 3).assign(x=lambda frame: (frame["x"] ** 3).round(3))
        options[f"two cauchit maxima, {seed}"] = {
            "data": outlying,
            "formula": "y ~ x + z",
            "method": "cauchit",
        }
    for name, inputs in options.items():
        yield Case(name, {"data": data, "formula": "y ~ x + z + g", **inputs})
    yield Case("numeric response", {"data": data, "formula": "z ~ x"}, refused=True)
    yield Case("two levels", {"data": graded(3, levels=2), "formula": "y ~ x"}, refused=True)


def inference_cases() -> Iterator[Case]:
    for (name, inputs), smaller in zip(_real_models(), ("Taste ~ 1", "Sat ~ Infl"), strict=True):
        yield Case(name, {**inputs, "smaller": smaller})
    inputs = {"data": graded(4, 80), "formula": "y ~ x * z + offset(o)", "smaller": "y ~ x + offset(o)"}
    for method, level in zip(METHODS[1:], (0.9, 0.99, 0.8, 0.95), strict=True):
        yield Case(method, {**inputs, "method": method, "level": level, "weights": "w"})
