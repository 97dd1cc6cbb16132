"""Families, constraints and controls as they are written in R scripts."""

import numpy as np
import pytest

import pycal
from rparity import assert_parity

FORMULA = "cbind(normal, mild, severe) ~ let"
SHARES = np.tile([0.5, 0.3, 0.2], (8, 1))
OFFSETS = np.column_stack([np.arange(8) / 10, np.arange(8) / 10 + 0.2 + np.arange(8) % 2 / 10])


@pytest.fixture(scope="module")
def miners():
    data = pycal.datasets.load("pneumo")
    return data.assign(let=np.log(data["exposure.time"]), a=OFFSETS[:, 0], b=OFFSETS[:, 1])


@pytest.mark.parametrize(
    "family",
    [
        "quasi(link = power(1/3), variance = 'mu')",
        "quasi(log, var = mu^2)",
        "MASS::negative.binomial(2)",
        "MASS::negative.binomial(link = sqrt, theta = 1 / 3)",
        "poisson(sqrt)",
        "quasipoisson()",
        "inverse.gaussian(link = '1/mu^2')",
    ],
)
def test_glm_takes_its_family_and_control_as_calls(r, family):
    data, control = pycal.datasets.load("warpbreaks"), "glm.control(1e-10, max = 50)"
    expected = r(f"coef(summary(glm(breaks ~ wool + tension, {family}, d, control = {control})))", d=data)
    fit = pycal.glm("breaks ~ wool + tension", data, family, control=control)
    assert_parity(fit.summary().coefficients, expected, digits=9)


VGLM = {
    "reversed": ("cumulative(parallel = TRUE, reverse = TRUE)", "", {}),
    "link by position": ("VGAM::cumulative(probitlink, par = T, whitespace = TRUE)", "", {}),
    "formula": ("cratio('clogloglink', parallel = FALSE ~ 1, whitespace = TRUE)", "", {}),
    "reference": ("multinomial(refLevel = 2, whitespace = TRUE)", "", {}),
    "zero": ("acat(zero = 2, reverse = TRUE, whitespace = TRUE)", "", {}),
    "constraints": (
        "acat(reverse = TRUE)",
        "constraints = list('(Intercept)' = cbind(1, c(0.5, -1)), let = rbind(1, 2.5))",
        {"constraints": {"let": [1, 2.5], "(Intercept)": [[1, 0.5], [1, -1]]}},
    ),
    "constraints that pick": (
        "multinomial(refLevel = 1)",
        "constraints = list('(Intercept)' = diag(2), let = rbind(0, 1))",
        {"constraints": {"(Intercept)": np.eye(2), "let": [[0], [1]]}},
    ),
    "offsets": ("sratio(reverse = TRUE, whitespace = TRUE)", "offset = o", {"offset": OFFSETS}),
    "offsets by name": ("multinomial(refLevel = 1)", "offset = cbind(a, b)", {"offset": "cbind(a, b)"}),
    "mustart": ("propodds", "mustart = m", {"mustart": SHARES}),
    "etastart": ("sratio(reverse = TRUE)", "etastart = o", {"etastart": OFFSETS}),
    "coefstart": ("acat", "coefstart = c(-1, -1, 0.1, 0.2)", {"coefstart": [-1, -1, 0.1, 0.2]}),
    "coefficients": ("propodds()", "crit = 'coef'", {"crit": "coef"}),
    "log-likelihood": ("sratio", "criterion = 'l', epsilon = 1e-3", {"criterion": "l", "epsilon": 1e-3}),
}


@pytest.mark.parametrize("name", VGLM)
def test_vglm_takes_r_s_arguments(r, miners, name):
    family, in_r, options = VGLM[name]
    code = f"""
    library(VGAM)
    f <- vglm({FORMULA}, {family}, d, {in_r})
    list(
      coefficients = coef(f), errors = sqrt(diag(vcov(f))), iterations = f@iter, deviance = deviance(f),
      names = f@misc$predictors.names, matrix = unname(coef(f, matrix = TRUE)), fitted = unname(fitted(f)),
      link = unname(predict(f)), hat = unname(c(hatvalues(f))),
      hdeff = unname(tail(c(hdeff(f, derivative = 1)), length(coef(f)))),
      link_errors = unname(predict(f, se.fit = TRUE)$se.fit)
    )
    """.replace(", )", ")")
    expected = r(code, d=miners, o=OFFSETS, m=SHARES)
    fit = pycal.vglm(FORMULA, miners, family, **options)
    assert list(fit.coefficients.index) == list(expected["coefficients"].index)
    found = {
        "coefficients": fit.coefficients,
        "errors": fit.std_errors,
        "iterations": fit.iterations,
        "deviance": fit.deviance,
        "names": list(fit.coefficient_matrix),
        "matrix": fit.coefficient_matrix.to_numpy(),
        "fitted": fit.fitted_values.to_numpy(),
        "link": fit.predict().to_numpy(),
        "hat": fit.hatvalues().to_numpy().T.ravel(),
        "hdeff": fit.hdeff(1).to_numpy(),
        "link_errors": fit.predict(se_fit=True)["se_fit"].to_numpy(),
    }
    assert_parity(found, expected, digits=8)
    again = fit.predict(miners, "response", offset=OFFSETS if name == "offsets" else None)
    assert_parity(again.to_numpy(), expected["fitted"], digits=8)


@pytest.mark.parametrize("name", ["zero", "constraints"])
def test_the_printed_call_fits_the_same_model(r, miners, name):
    fit = pycal.vglm(FORMULA, miners, VGLM[name][0], **VGLM[name][2])
    call = str(fit.summary()).split("\n")[2]
    assert_parity(fit.coefficients, r(f"library(VGAM); coef({call[:-1]}, data = d))", d=miners), digits=8)


def test_tests_and_plots_keep_the_constraints_and_offsets(r, miners):
    from matplotlib.figure import Figure

    rules = {"(Intercept)": np.eye(2), "let": [1, 2], "a": [1, 0]}
    fit = pycal.vglm(f"{FORMULA} + a", miners, "acat", constraints=rules, offset=OFFSETS)
    code = """
    library(VGAM)
    rules <- list("(Intercept)" = diag(2), let = rbind(1, 2), a = rbind(1, 0))
    of <- function(f, kept) deviance(vglm(f, acat, d, constraints = rules[kept], offset = o))
    c(of(cbind(normal, mild, severe) ~ a, -2), of(cbind(normal, mild, severe) ~ let, -3))
    """
    assert_parity(pycal.drop1(fit)["Deviance"].to_numpy()[1:], r(code, d=miners, o=OFFSETS), digits=7)
    assert len(fit.plot("let", ax=Figure().subplots()).lines) == 3


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("cumulative(paralel = TRUE)", {}, "Did you mean 'parallel'"),
        ("cumulative(Thresh = 'equid')", {}, "no argument 'Thresh'"),
        ("cumulative(reverse = TRUE)", {"reverse": False}, "reverse is given twice"),
        ("poissonff()", {}, "family cannot be"),
        ("acat", {"constraints": {"let": [1, 1]}}, r"lacks '\(Intercept\)'"),
        ("acat", {"constraints": {"Let": [1, 1]}}, "Did you mean 'let'"),
        ("acat", {"constraints": {"(Intercept)": np.eye(2), "let": [1, 1, 1]}}, "each of the 2 linear"),
        ("acat", {"constraints": {"(Intercept)": np.ones((2, 2)), "let": [1, 1]}}, "follow from each other"),
        ("propodds", {"constraints": {}}, "parallel or constraints"),
        ("acat(zero = 1:2)", {}, "but not all"),
        ("acat", {"offset": SHARES}, "offset needs 2 columns"),
        ("acat", {"mustart": OFFSETS}, "mustart needs 3 columns"),
        ("acat", {"mustart": 4 * SHARES - 1}, "start values"),
        ("acat", {"coefstart": [0]}, "has 4 coefficients"),
    ],
)
def test_wrong_arguments_of_vglm_are_named(miners, family, options, message):
    with pytest.raises(pycal.PycalError, match=message):
        pycal.vglm(FORMULA, miners, family, **options)


def test_only_vglm_takes_an_offset_of_several_columns(miners):
    for call in (
        lambda: pycal.lm("let ~ a", miners, offset=OFFSETS),
        lambda: pycal.lm("let ~ offset(cbind(a, b))", miners),
    ):
        with pytest.raises(pycal.DataError, match="one-dimensional"):
            call()
