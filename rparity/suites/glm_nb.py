"""MASS's ``glm.nb``, with its tests and profile intervals."""

from collections.abc import Iterator

from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._glm_results import FIT_QUANTITIES, FIT_RESULTS, SEPARATED
from rparity.suites._regression import (
    DEFAULTS,
    PRELUDE,
    ROW_DEFAULTS,
    TABLE_QUANTITIES,
    case,
    generated,
    numeric_inputs,
    tall,
    thinned,
)

_DEFAULTS = {**DEFAULTS, "link": "log", "init_theta": None, "maxit": None}

_MODEL = """
model <- function(formula) fit_with(
  quote(MASS::glm.nb), formula, link = as.name(link), init.theta = init_theta, maxit = maxit
)
fit <- model(formula)
"""

# R's score for theta has an error of 1e-15 a row, which moves theta by that times its variance. With little
# or no overdispersion this nears the stopping rule's 1e-8, and rounding error decides where R stops.
_FIT = f"""
if (deviance(fit_with(quote(glm), formula, family = "quasipoisson")) < 1e-6) {{
  list(set_aside = "a perfect fit leaves theta to rounding error")
}} else {{
  {_MODEL}
  if (isTRUE(sum(fit$prior.weights) * fit$SE.theta^2 < 1e5)) {{{FIT_RESULTS}}}
  else if (is_separated(fit)) list(set_aside = "separated, with an unbounded theta")
  else list(near_poisson = list(coefficients = coef(fit), std_errors = sqrt(diag(vcov(summary(fit))))))
}}
"""

_INFERENCE = """
both <- anova(fit, model(smaller))
c(
  read_table("anova", anova(fit), "^Analysis"), read_table("drop1", drop1(fit, test = "LRT"), " Df "),
  list(ratio_test = as.matrix(both[c(2:4, 6:7)], rownames.force = TRUE), ratio_test_p = both[2, 8]),
  list(confint = suppressMessages(confint(fit, level = level)))
)
"""

_SUBTRACTED_FROM_ONE = "R subtracts the distribution function from one, which leaves 1e-16 of noise"
_NEAR_POISSON = Quantity(
    "near_poisson", 4, floor=1e-3, reason="rounding error decides where R stops raising a large theta"
)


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
    yield case("two row blocks", tall(), "count ~ x")
    yield case("no overdispersion", made, "w ~ x")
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
        PRELUDE + SEPARATED + _FIT,
        (*FIT_QUANTITIES, Quantity("theta"), Quantity("se_theta"), _NEAR_POISSON),
        lambda: thinned(_fit_cases()),
        {**_DEFAULTS, **ROW_DEFAULTS},
        _for_counts,
    ),
    Suite(
        "glm_nb_tests",
        "anova, drop1 and profile intervals of negative binomial regression",
        PRELUDE + _MODEL + _INFERENCE,
        (
            *TABLE_QUANTITIES,
            *map(Quantity, ("ratio_test", "confint")),
            Quantity("ratio_test_p", atol=1e-15, reason=_SUBTRACTED_FROM_ONE, deviation=True),
        ),
        _inference_cases,
        {**_DEFAULTS, "level": 0.95},
    ),
)
