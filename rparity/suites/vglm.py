"""vglm: every categorical family and option, with residuals, the Hauck-Donner check and the tests."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._categorical import FOODS, PNEUMO, PRINTED, SCORES, cheese_table, graded, with_gaps

ORDINAL_FAMILIES = ("acat", "cumulative", "cratio", "sratio")
LINKS = ("logitlink", "probitlink", "clogloglink", "cauchitlink")

SETUP = """
library(VGAM)
if (is.character(parallel)) parallel <- as.formula(parallel)
options <- list(link = link, parallel = parallel, reverse = reverse, refLevel = ref_level)
# Curves that are not parallel can meet at some step. Its weights reach 1e16, and its solution is noise.
met <- FALSE
note_meeting <- function(w) {
  if (family == "cumulative" && !isTRUE(parallel) && grepl("close to 0", w$message)) met <<- TRUE
}
fit_of <- function(formula) withCallingHandlers(warning = note_meeting, do.call(vglm, c(control, list(
  as.formula(formula), do.call(family, Filter(Negate(is.null), options)), data, weights = row_weights,
  subset = subset, contrasts = contrasts, na.action = paste0("na.", na_action)))))
"""

# Runs a suite's ``results``, unless the fit is separated: that is held to six digits, in its main quantities.
RUN = """
overflow <- function(e) if (family == "acat" && grepl("not finite|NaN/Inf in '", e$message)) NULL else stop(e)
fit <- tryCatch(fit_of(formula), error = overflow)
# Once separation is complete, R's acat derivatives overflow, or cancel to within 1e-12 of nothing.
if (is.null(fit) || (family == "acat" && deviance(fit) < 1e-8 && max(fit@fitted.values) > 1 - 1e-10))
  list(set_aside = "complete separation in acat") else {
  complete <- data[rownames(fit@x), ]
  link_scale <- predict(fit, complete, se.fit = TRUE)
  errors <- sqrt(diag(vcov(fit)))
  crossed <- min(fit@fitted.values) < 0  # weights of 1e16 then round the information's other terms away
  if (min(fit@fitted.values) <= 0 || max(link_scale$se.fit) > 100)
    list(separated_coefficients = coef(fit), separated_errors = if (!crossed) errors,
      separated_deviance = deviance(fit))
  else {
    answer <- if (!met) results()
    if (met) list(set_aside = "cumulative curves met on the way") else answer
  }
}
"""

FIT_CODE = """
results <- function() {
  report <- summary(fit, HDEtest = TRUE)
  # Rounding takes the digits of a row's weights as its probabilities near 0.
  weighed <- function(x) if (min(head(fit@fitted.values, 6)) > 1e-6) first_rows(x)
  list(labels = c(names(coef(fit)), fit@misc$predictors.names), coefficients = coef(fit), std_errors = errors,
    correlations = unname(cov2cor(vcov(fit))), deviance = deviance(fit), log_lik = logLik(fit),
    aic = AIC(fit), bic = BIC(fit), nobs = nobs(fit), df_residual = df.residual(fit), iterations = fit@iter,
    fitted_values = first_rows(fitted(fit)), predictions = first_rows(predict(fit, complete, "response")),
    link_predictions = first_rows(link_scale$fitted.values), link_errors = first_rows(link_scale$se.fit),
    working_residuals = weighed(residuals(fit)), pearson_residuals = weighed(residuals(fit, "pearson")),
    response_residuals = if (na_action == "omit") first_rows(residuals(fit, "response")),
    hatvalues = if (na_action == "omit") weighed(hatvalues(fit)),
    hauck_donner = report@post$hdeff[, "deriv1"] * errors,
    summary = if (deviance(fit) > 1e-8) printed(report, "^Coef"))  # a perfect fit prints its rounding noise
}
"""

INFERENCE_CODE = """
results <- function() {
  if (min(fit@fitted.values) < 1e-15) return(list(set_aside = "R's refits overflow near separation"))
  small <- fit_of(smaller)
  fit@offset <- matrix(fit@offset, nobs(fit), npred(fit))  # R's refits need one column per linear predictor
  tables <- list(type_1 = anova(fit, type = 1), type_2 = anova(fit), type_3 = anova(fit, type = 3),
    anova = anova(small, fit, type = 1), drop1 = drop1(fit, test = "LRT"))
  ratio <- as.matrix(lrtest(fit, small)@Body)
  if (ratio[2, "Df"] == 0) ratio[2, "Pr(>Chisq)"] <- NA  # R gives 0
  c(lapply(tables, as.matrix), list(lrtest = ratio, wald = confint(fit, level = level),
    profile = as.vector(confint(fit, length(coef(fit)), level, method = "profile")),
    text = c(printed(tables$type_1), printed(tables$type_2), printed(tables$drop1, "Deviance")),
    summary = if (min(abs(residuals(fit, "pearson"))) > 1e-6)  # smaller ones print their rounding noise
      printed(summary(fit, HDEtest = TRUE, presid = TRUE), "^Pearson|^Coef")))
}
"""

_DEFAULTS = {
    **dict.fromkeys(
        ("link", "parallel", "reverse", "ref_level", "weights", "subset", "contrasts", "control")
    ),
    "na_action": "omit",
}
_ILL_CONDITIONED = ("shifted by 2000", "nearly collinear")
_CANCELLING_SLOPES = Quantity("hauck_donner", 7, 1.0, reason="R's check squares the condition number")
_WEIGHTS_SPAN = "separated: the weights that R solves with span ten orders of magnitude"
_SEPARATED = (
    Quantity("separated_coefficients", 6, 1e-2, reason=_WEIGHTS_SPAN),
    Quantity("separated_errors", 6, reason=_WEIGHTS_SPAN),
    Quantity("separated_deviance", 6, atol=1e-12, reason=_WEIGHTS_SPAN),
)
_QUANTITIES = (
    *map(Quantity, ("labels", "nobs", "df_residual", "iterations", "summary")),
    *map(Quantity, ("std_errors", "log_lik", "aic", "bic", "link_errors")),
    Quantity("deviance", atol=1e-12),
    *(Quantity(name, floor=1e-3, atol=1e-12) for name in ("coefficients", "link_predictions")),
    *(Quantity(name, floor=1e-5) for name in ("fitted_values", "predictions", "hatvalues")),
    *(Quantity(f"{kind}_residuals", floor=1e-2, atol=1e-12) for kind in ("working", "pearson", "response")),
    *(Quantity(name, floor=1.0) for name in ("correlations", "hauck_donner")),
    *_SEPARATED,
)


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
    noisy = Quantity("separated_coefficients", 5, 1e-2, reason="the order of the rows moves R by 1e-7")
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


def _for_model(model: Model) -> Inputs | None:
    family = {"nominal": "multinomial", "ordinal": "propodds"}.get(model.response)
    return {"data": model.data, "formula": model.formula, "family": family} if family else None


SUITES = (
    Suite(
        "vglm",
        "Multinomial and ordinal families of vglm",
        PRINTED + SETUP + FIT_CODE + RUN,
        _QUANTITIES,
        fit_cases,
        _DEFAULTS,
        _for_model,
    ),
    Suite(
        "vglm_inference",
        "Likelihood-ratio tests and intervals for vglm",
        PRINTED + SETUP + INFERENCE_CODE + RUN,
        (
            *(
                Quantity(name, atol=1e-11)
                for name in ("type_1", "type_2", "type_3", "anova", "drop1", "lrtest")
            ),
            Quantity("wald", floor=1e-3),
            Quantity("profile", floor=0.1),
            Quantity("text"),
            Quantity("summary"),
            *_SEPARATED,
        ),
        inference_cases,
        {**_DEFAULTS, "level": 0.95},
    ),
)
