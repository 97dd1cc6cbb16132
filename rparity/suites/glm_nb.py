"""MASS's ``glm.nb``, with its tests and profile intervals."""

from collections.abc import Iterator

from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._glm_results import FIT_QUANTITIES, FIT_RESULTS
from rparity.suites._regression import (
    DEFAULTS,
    PRELUDE,
    ROW_DEFAULTS,
    case,
    generated,
    numeric_inputs,
    thinned,
)

_DEFAULTS = {**DEFAULTS, "link": "log", "init_theta": None, "maxit": None}

_MODEL = """
model <- function(formula) fit_with(
  quote(MASS::glm.nb), formula, link = as.name(link), init.theta = init_theta, maxit = maxit
)
fit <- model(formula)
"""

_INFERENCE = """
list(
  anova = columns_of(anova(fit)), drop1 = columns_of(drop1(fit, test = "LRT")),
  comparison = columns_of(anova(fit, model(smaller))[c(2:4, 6:7)]),
  comparison_p = anova(fit, model(smaller))[2, 8], confint = suppressMessages(confint(fit, level = level))
)
"""

_SUBTRACTED_FROM_ONE = "R subtracts the distribution function from one, which leaves 1e-16 of noise"


def _fit_cases() -> Iterator[Case]:
    made = generated()
    yield case("quine", "quine", "Days ~ Sex / (Age + Eth * Lrn)")
    for link in ("sqrt", "identity"):
        yield case(f"warpbreaks {link}", "warpbreaks", "breaks ~ wool + tension", link=link)
    yield case("empty cells", "quine", "Days ~ Age * Lrn")
    yield case("weights and offset", made, "count ~ x + g + offset(shift)", weights="w")
    yield case("padded rows", made, "count ~ gappy", na_action="exclude", subset="keep")
    yield case("given theta", made, "count ~ x + z", init_theta=5.0, newdata=made.head(3))
    yield case("fractional counts", made.assign(count=made["count"] * 1.5), "count ~ x")
    yield case("stopped early", "quine", "Days ~ Eth + Age", maxit=3)
    yield case("two row blocks", generated(34_000), "count ~ x")
    yield case("negative counts", made, "y ~ x", refused=True)


def _inference_cases() -> Iterator[Case]:
    yield case("quine", "quine", "Days ~ Eth + Age + Lrn", smaller="Days ~ Eth")
    yield case("weighted", generated(), "count ~ x + g", smaller="count ~ x", weights="fraction", level=0.9)


def _for_counts(model: Model) -> Inputs | None:
    return numeric_inputs(model) if model.response == "count" else None


SUITES = (
    Suite(
        "glm_nb",
        "Negative binomial regression",
        PRELUDE + _MODEL + FIT_RESULTS,
        (*FIT_QUANTITIES, Quantity("theta"), Quantity("se_theta")),
        lambda: thinned(_fit_cases()),
        {**_DEFAULTS, **ROW_DEFAULTS},
        ("MASS",),
        _for_counts,
    ),
    Suite(
        "glm_nb_tests",
        "anova, drop1 and profile intervals of negative binomial regression",
        PRELUDE + _MODEL + _INFERENCE,
        (
            *map(Quantity, ("anova", "drop1", "comparison", "confint")),
            Quantity("comparison_p", atol=1e-15, reason=_SUBTRACTED_FROM_ONE, deviation=True),
        ),
        _inference_cases,
        {**_DEFAULTS, "level": 0.95},
        ("MASS",),
    ),
)
