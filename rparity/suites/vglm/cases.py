"""The recorded cases."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Quantity
from rparity.suites._categorical import FOODS, PNEUMO, SCORES, cheese_table, graded, with_gaps

ORDINAL_FAMILIES = ("acat", "cumulative", "cratio", "sratio")

LINKS = ("logitlink", "probitlink", "clogloglink", "cauchitlink")
FAMILY_CALLS = (
    "multinomial(refLevel = 2)",
    "acat(reverse = TRUE)",
    "cratio(probitlink, reverse = TRUE)",
    "sratio(link = 'clogloglink', whitespace = TRUE)",
    "multinomial(whitespace = TRUE)",
    "acat",
)
_ILL_CONDITIONED = ("shifted by 2000", "nearly collinear")
_CANCELLING_SLOPES = Quantity("hauck_donner", 7, 1.0, reason="R's check squares the condition number")


def _real_cases() -> Iterator[Case]:
    alligator = {"data": load("alligator"), "formula": f"{FOODS} ~ Lake + Size + Gender"}
    yield Case("alligator", {**alligator, "family": "multinomial"})
    yield Case("alligator, reference by name", {**alligator, "family": "multinomial", "ref_level": "Reptile"})
    yield Case("alligator, adjacent logits", {**alligator, "family": "acat", "reverse": True})
    parallel = {"family": "cumulative", "parallel": True}
    yield Case("cheese as counts", {"data": cheese_table(), "formula": SCORES, **parallel})
    cheese = {"data": load("cheese"), "formula": "Taste ~ Cheese", "weights": "N", **parallel}
    yield Case("cheese as weighted rows", {**cheese, "subset": (load("cheese")["N"] > 0).to_numpy()})
    yield Case("zero weights", cheese, refused=True)
    pneumo = {"data": load("pneumo"), "formula": PNEUMO}
    yield Case("pneumo, propodds", {**pneumo, "family": "propodds"})
    for family, reverse in product(ORDINAL_FAMILIES, (False, True)):
        name = f"pneumo, {family}" + ", reversed" * reverse
        yield Case(name, {**pneumo, "family": family, "reverse": reverse, "parallel": reverse})
    housing = {"data": load("housing"), "formula": "Sat ~ Infl + Type + Cont", "weights": "Freq"}
    yield Case("housing, first as reference", {**housing, "family": "multinomial", "ref_level": 1})
    yield Case("housing, one term free", {**housing, "family": "cumulative", "parallel": "FALSE ~ Cont"})
    yield Case("housing, one term parallel", {**housing, "family": "acat", "parallel": "TRUE ~ Type - 1"})
    yield Case("iris", {"data": load("iris"), "formula": "Species ~ Sepal.Length", "family": "multinomial"})
    yield Case("numeric response", {"data": load("mtcars"), "formula": "gear ~ mpg", "family": "sratio"})
    for family in ("multinomial", "cumulative", "cratio"):
        yield Case(
            f"two levels, {family}", {"data": load("challenger"), "formula": "y ~ x", "family": family}
        )


def _generated_inputs() -> Iterator[tuple[str, Inputs]]:
    data = graded(1)
    for number, (family, link) in enumerate(product(ORDINAL_FAMILIES[1:], LINKS[1:])):
        chosen = {"link": link, "reverse": number % 2 == 1, "parallel": number != 4, "weights": "w"}
        yield f"{family}, {link}", {"family": family, **chosen}
    yield "cumulative, not parallel", {"family": "cumulative", "data": graded(5, 400), "formula": "y ~ x"}
    yield "multinomial, parallel", {"parallel": True}
    yield "no intercept", {"formula": "y ~ 0 + g + x"}
    yield "intercepts alone", {"formula": "y ~ 1", "family": "acat"}
    yield "offset", {"formula": "y ~ x + offset(o)", "family": "sratio"}
    yield "interaction, Helmert contrasts", {"formula": "y ~ x * g", "contrasts": {"g": "contr.helmert"}}
    yield "missing values", {"data": with_gaps(data)}
    yield "missing values, excluded", {"data": with_gaps(data), "na_action": "exclude"}
    yield "unused level", {"data": data[data["y"] != "L2"]}
    yield "fourteen levels", {"data": graded(2, 300, 14), "formula": "y ~ x", "family": "propodds"}
    yield "scaled by 1e6", {"data": data.assign(z=data["z"] * 1e6)}
    yield "shifted by 2000", {"data": data.assign(z=data["z"] + 2000)}
    yield "nearly collinear", {"data": data.assign(z=data["x"] + data["z"] / 1000)}
    yield "step limit", {"control": {"maxit": 2}}
    yield "loose tolerance", {"control": {"epsilon": 0.01}, "family": "propodds"}


def fit_cases() -> Iterator[Case]:
    yield from _real_cases()
    data = graded(1)
    base = {"data": data, "formula": "y ~ x + z + g", "family": "multinomial"}
    for name, inputs in _generated_inputs():
        yield Case(name, {**base, **inputs}, (_CANCELLING_SLOPES,) if name in _ILL_CONDITIONED else ())
    empty_cell = data[(data["g"] != "b") | (data["y"] != "L1")]
    yield Case("separated", {**base, "data": empty_cell})
    yield Case("cheese, separated", {"data": cheese_table(), "formula": SCORES, "family": "multinomial"})
    iris = {"data": load("iris"), "formula": "Species ~ Sepal.Length + Sepal.Width"}
    yield Case("iris, separated", {**base, **iris})
    few = pd.DataFrame(
        {
            "y": pd.Categorical.from_codes([2, 1, 1, 2, 2, 0, 0, 2, 2, 2, 1], list("LMH"), ordered=True),
            "x": [1.102, 2.523, 1.431, 3.825, 1.731, 1.164, 0.62, 1.732, 0.657, 4.526, 1.689],
            "g": list("abcccaabccb"),
        }
    )
    one_separated = {"data": few, "formula": "y ~ x * g", "family": "cratio", "reverse": True}
    noisy = Quantity(
        "separated_coefficients", 5, 1e-2, reason="the order of the rows moves R by 1e-7", fallback=True
    )
    yield Case("one linear predictor separated", one_separated, (noisy,))
    crossing = {"data": graded(7, 50), "formula": "y ~ x + z", "family": "cumulative"}
    yield Case("crossing curves", crossing)
    yield Case("aliased", {**base, "formula": "y ~ x + I(2 * x)"}, refused=True)
    yield Case("ordinal without intercept", {**base, "formula": "y ~ 0 + g", "family": "acat"}, refused=True)
    pneumo: pd.DataFrame = load("pneumo")
    counts = {"formula": PNEUMO, "family": "multinomial"}
    yield Case("weighted counts", {**counts, "data": pneumo.assign(w=pneumo.index / 4 + 0.5), "weights": "w"})
    yield Case("empty column", {**counts, "data": pneumo.assign(mild=0)})
    yield Case("fractional counts", {**counts, "data": pneumo.assign(mild=pneumo["mild"] / 2)}, refused=True)
    yield Case("empty row", {**counts, "data": pneumo.assign(normal=0)}, refused=True)


def inference_cases() -> Iterator[Case]:
    foods = {"formula": f"{FOODS} ~ Lake + Size + Gender", "smaller": f"{FOODS} ~ Lake + Size"}
    yield Case("alligator", {"data": load("alligator"), "family": "multinomial", **foods})
    lungs = {"formula": PNEUMO, "smaller": "cbind(normal, mild, severe) ~ 1"}
    yield Case("pneumo", {"data": load("pneumo"), "family": "acat", "level": 0.9, **lungs})
    inputs = {"data": graded(4, 100), "formula": "y ~ x * g + z", "smaller": "y ~ x + g", "weights": "w"}
    yield Case("interaction", {**inputs, "family": "cumulative", "parallel": True, "link": "probitlink"})
    yield Case(
        "offset",
        {**inputs, "formula": "y ~ x + g + z + offset(o)", "family": "sratio", "parallel": "FALSE ~ z"},
    )
    yield Case("partly parallel", {**inputs, "family": "cratio", "parallel": "FALSE ~ x", "reverse": True})


def constrained(family: str, seed: int, levels: int, criterion: str, with_offset: bool) -> Inputs:
    """A model whose slopes are shared, left out or graded over the linear predictors, as ``seed`` decides."""
    rng, size = np.random.default_rng(seed), levels - 1
    steps = np.arange(1.0, levels)[:, None]
    shapes = [
        np.ones((size, 1)),
        steps,
        np.eye(size)[:, 1:],
        np.hstack([steps**0, steps - 2.5]),
        np.eye(size),
    ]
    terms = {term: shapes[rng.integers(len(shapes))] for term in ("x", "z", "g")}
    return {
        "data": (data := graded(seed, 200, levels)),
        "formula": "y ~ x + z + g",
        "family": family,
        "constraints": {"(Intercept)": np.eye(size), **terms},
        "offset": rng.normal(0, 0.2, (len(data), size)) if with_offset else None,
        "criterion": criterion,
    }


def constraint_cases() -> Iterator[Case]:
    for number, family in enumerate(FAMILY_CALLS):
        criterion = ("deviance", "coefficients")[number % 2]
        yield Case(family, constrained(family, number, 3 + number % 3, criterion, number < 4))
