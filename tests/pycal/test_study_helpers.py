"""The small functions that a study calls around its models."""

import numpy as np
import pandas as pd
import pytest

import pycal
from rparity import assert_parity

pytestmark = pytest.mark.live_r

d = pycal.datasets.load("pima_tr2")


@pytest.mark.parametrize("column", ["ped", "npreg", "bmi", "glu"])
@pytest.mark.parametrize(("name", "value"), [("g", 1), ("g", 5), ("g", 40), ("m", 70)])
def test_cut2_has_hmiscs_groups_and_labels(r, column, name, value):
    groups = pycal.cut2(d[column], **{name: value})
    expected = r(f"f <- Hmisc::cut2(x, {name} = {value}); list(levels(f), as.numeric(f))", x=d[column])
    assert list(groups.cat.categories) == list(np.atleast_1d(expected[0]))
    assert_parity((groups.cat.codes + 1).where(groups.notna()).to_numpy(), expected[1])


def test_cut2_keeps_the_labels_of_its_rows():
    assert list(pycal.cut2(pd.Series([3, 1, 2], list("abc")), g=2).index) == list("abc")


@pytest.mark.parametrize(
    ("formula", "options", "in_r"),
    [
        ("bmi ~ age + type", {}, ""),
        ("bmi ~ age + I(2 * age) + type", {"studentize": False}, "studentize = FALSE"),
        ("bmi ~ 0 + age + glu", {}, ""),
        ("bmi ~ age", {"varformula": "~ glu + I(glu^2)"}, "~ glu + I(glu^2), data = d"),
    ],
)
def test_bptest(r, formula, options, in_r):
    found = pycal.bptest(pycal.lm(formula, d), **options)
    code = f"t <- lmtest::bptest(lm({formula}, d), {in_r}); unname(c(t$statistic, t$parameter, t$p.value))"
    assert_parity([found.statistic, found.df, found.p_value], r(code, d=d), digits=9)


def test_bptest_refuses_what_it_would_test_wrongly():
    for fit in (pycal.glm("npreg ~ age", d, family="poisson"), pycal.lm("glu ~ age", d, weights="ped")):
        with pytest.raises(pycal.DataError, match="by lm without weights"):
            pycal.bptest(fit)
    with pytest.raises(pycal.DataError, match="missing values"):
        pycal.bptest(pycal.lm("glu ~ age", d), "~ bmi")


@pytest.mark.parametrize("direction", ["<", ">"])
@pytest.mark.parametrize(
    ("x", "in_r"), [("all", "'all'"), ("best", "'best'"), ([100, 125.5], "c(100, 125.5)")]
)
def test_coords(r, direction, x, in_r):
    ret = ["threshold", "specificity", "sensitivity", "accuracy", "tn", "tp", "fn", "fp", "npv", "ppv"]
    ret += ["fpr", "tpr", "precision", "recall", "1-specificity", "youden"]
    curve = f"pROC::roc(d$type, d$glu, direction = '{direction}', quiet = TRUE)"
    expected = r(f"unname(as.matrix(pROC::coords({curve}, {in_r}, ret = ret)))", d=d, ret=ret)
    assert_parity(pycal.roc(d.type, d.glu, direction=direction).coords(x, ret=ret).to_numpy(), expected)


@pytest.fixture
def rms(r):
    return lambda code, **values: r(f"suppressMessages(library(rms)); {code}", **values)


def assert_table(found, r, code, digits=9, atol=0.0, **values):
    expected = r(
        f"m <- as.matrix({code}); list(unname(unclass(m)[, , drop = FALSE]), dimnames(m))", d=d, **values
    )
    found = pd.DataFrame(found)
    assert_parity(found.to_numpy(), expected[0], digits=digits, atol=atol)
    assert list(found.index) == list(np.atleast_1d(expected[1][0]))
    assert found.shape[1] == 1 or list(found.columns) == list(expected[1][1])


@pytest.mark.parametrize(
    "g",
    [
        "exp(glu + age) - exp(glu) - exp(age) + 1",
        "-(Intercept) / glu",
        "(-glu)^2 * sqrt(age) / log(age)^3 + 2^glu",
        "pnorm(age) + atan(glu) * tanh(age) - sin(pi * glu) / cos(age)",
        "log1p(age) * log10(glu) * log2(age) * expm1(glu)",
    ],
)  # fmt: skip
def test_delta_method(r, g):
    fit = pycal.glm("type ~ glu + age", d, family="binomial")
    code = "car::deltaMethod(glm(type ~ glu + age, binomial, d), g, level = 0.9, rhs = 0.01)"
    assert_table(pycal.delta_method(fit, g, level=0.9, rhs=0.01), r, code, g=g)


def test_delta_method_takes_other_names_and_a_covariance(r):
    fit = pycal.lm("glu ~ age * type", d)
    code = """{f <- lm(glu ~ age * type, d); car::deltaMethod(
      f, "b1 / b3 * k", sandwich::vcovHC(f), parameterNames = paste0("b", 0:3), constants = list(k = 3))}"""
    names, options = ["b0", "b1", "b2", "b3"], {"constants": {"k": 3}}
    assert_table(
        pycal.delta_method(fit, "b1 / b3 * k", pycal.vcov_hc, parameter_names=names, **options), r, code
    )
    loose = fit.coefficients.set_axis(names)
    assert_table(pycal.delta_method(loose, "b1 / b3 * k", pycal.vcov_hc(fit), **options), r, code)
    for g, message in (
        ("age:typeYes", "backticks"),
        ("agee", "no coefficient"),
        ("abs(age)", "differentiate"),
    ):
        with pytest.raises(pycal.DataError, match=message):
            pycal.delta_method(fit, g)


@pytest.mark.parametrize(
    ("fit", "in_r"),
    [
        (lambda: pycal.lm("ped ~ age + bmi", d), "lm(ped ~ age + bmi, d)"),
        (lambda: pycal.glm("type ~ glu", d, family="binomial"), "glm(type ~ glu, binomial, d)"),
        (lambda: pycal.glm_nb("bp ~ age", d), "MASS::glm.nb(bp ~ age, d)"),
    ],
)
def test_outlier_test(r, fit, in_r):
    found = pycal.outlier_test(fit())
    code = f"with(car::outlierTest({in_r}), unname(cbind(as.numeric(names(p)) - 1, rstudent, p, ifelse(bonf.p > 1, NA, bonf.p))))"  # noqa: E501
    assert_parity(found.reset_index().to_numpy(), r(code, d=d), digits=8)


@pytest.mark.parametrize("about", [None, "~ glu + type"])
def test_ncv_test(r, about):
    found = pycal.ncv_test(pycal.lm("bmi ~ age + npreg", d), about)
    code = f"with(car::ncvTest(lm(bmi ~ age + npreg, d), {about or ''}), c(ChiSquare, Df, p))"
    assert_parity([found.statistic, found.df, found.p_value], r(code, d=d), digits=9)


def test_prop_trend_test(r):
    x, n, score = [3, 9, 14, 30], [40, 51, 38, 77], [0, 1, 5, 6.5]
    found = [pycal.prop_trend_test(x, n).p_value, pycal.prop_trend_test(x, n, score).p_value]
    code = "c(prop.trend.test(x, n)$p.value, prop.trend.test(x, n, score)$p.value)"
    assert_parity(found, r(code, x=np.array(x), n=np.array(n), score=np.array(score)), digits=10)
    with pytest.raises(pycal.DataError, match="between 0 and"):
        pycal.prop_trend_test(n, x)


def test_hmiscs_rank_correlations(rms):
    assert_table(pycal.somers2(d.bp, d.type), rms, "somers2(d$bp, d$type == 'Yes')")
    for y in ("type", "npreg", "bmi"):
        assert_table(pycal.rcorr_cens(d.bp, d[y]), rms, f"rcorr.cens(d$bp, as.numeric(d${y}))")
    for p in (1, 2):
        formula = "bmi ~ age + type + log(ped) + skin + factor(pmin(npreg, 3))"
        code = f"unclass(spearman2({formula}, data = d, p = {p}))"
        # R subtracts its p-values from 1.
        assert_table(pycal.spearman2(formula, d, p=p), rms, code, atol=3e-16)


@pytest.mark.parametrize(("fitter", "response"), [("lrm", "type"), ("ols", "bp"), ("orm", "npreg")])
def test_what_rms_adds_to_a_fit(rms, fitter, response):
    formula = f"{response} ~ rcs(age, 3) * glu + rcs(bmi, 4) + ped"
    fit, in_r = getattr(pycal, fitter)(formula, d), f"{fitter}({formula}, d, x = TRUE, y = TRUE"
    if fitter != "orm":  # where rms's vif stops
        assert_table(pycal.vif(fit, by="column"), rms, f"rms::vif({in_r}))", digits=8)
    if fitter != "ols":  # which keeps nothing of a penalty of 0
        assert_table(
            pycal.effective_df(pycal.update(fit, penalty=0)), rms, f"effective.df({in_r}, penalty = 0))"
        )
    assert_table(pycal.effective_df(pycal.update(fit, penalty=3)), rms, f"effective.df({in_r}, penalty = 3))")
    for names in (["bmi", "ped"], ["age"], ["glu", "bmi"], ["bmi", "age", "glu"], ["ped"]):
        code = f"unclass(anova({in_r}), {', '.join(names)}))"
        assert_table(pycal.anova(fit, *names), rms, code, digits=8, atol=3e-16)


@pytest.mark.parametrize("fitter", ["lrm", "ols", "orm"])
def test_the_draws_after_bootcov_are_rs(rms, fitter):
    rng = pycal.Rng(7)
    pycal.bootcov(getattr(pycal, fitter)("I(glu > 120) + 0 ~ age", d), B=9, seed=rng)
    code = f"set.seed(7); bootcov({fitter}(I(glu > 120) + 0 ~ age, d, x = TRUE, y = TRUE), B = 9); runif(3)"
    assert_parity(rng.runif(3), rms(code, d=d), digits=15)


def test_a_contrast_as_a_ratio(rms):
    found = pycal.contrast(pycal.lrm("type ~ age", d), {"age": [40, 50]}, {"age": 30}, fun="exp").table
    code = "with(contrast(lrm(type ~ age, d), list(age = 4:5 * 10), list(age = 30)), unname(cbind(exp(cbind(Contrast, Lower, Upper)), Z)))"  # noqa: E501
    assert_parity(found[["Contrast", "Lower", "Upper", "Z"]].to_numpy(), rms(code, d=d), digits=9)
    assert "S.E." not in found


def test_a_covariance_function_gets_the_further_options(r):
    fit = pycal.lm("glu ~ age", d)
    code = "lmtest::coefci(lm(glu ~ age, d), vcov. = sandwich::vcovCL, cluster = d$npreg)"
    assert_table(pycal.coefci(fit, vcov=pycal.vcov_cl, cluster="npreg"), r, code)
    with pytest.raises(pycal.ArgumentError, match="'cluster', unless vcov is a function"):
        pycal.coeftest(fit, cluster="npreg")


@pytest.mark.parametrize(
    ("formula", "family", "var"),
    [
        ("glu ~ type * poly(age, 2) + ped", "gaussian", "age"),
        ("npreg ~ type * log(age) + offset(ped)", "poisson", "log(age)"),
    ],
)
def test_emtrends(r, formula, family, var):
    found = pycal.emtrends(pycal.glm(formula, d, family=family), "pairwise ~ type", var)
    code = f"""e <- emmeans::emtrends(glm({formula}, {family}, d), pairwise ~ type, var = "{var}", data = d)
      list(a = as.data.frame(e[[1]])[-1], b = as.data.frame(e[[2]])[-1])"""
    for ours, theirs in zip((found.emmeans, found.contrasts), r(code, d=d).values(), strict=True):
        assert_parity(pd.DataFrame(ours.table.iloc[:, 1:]), theirs, digits=8)


@pytest.mark.parametrize("levels", [3, 6, 11])
def test_polynomial_contrasts(r, levels):
    rows = d.assign(g=np.minimum(d.npreg, levels - 1))
    found = pycal.emmeans(pycal.lm("glu ~ factor(g)", rows), "g").contrast("poly").table
    code = "emmeans::contrast(emmeans::emmeans(lm(glu ~ factor(g), d), 'g', data = d), 'poly')"
    expected = r(f"transform(as.data.frame({code}), contrast = as.character(contrast))", d=rows)
    assert_parity(pd.DataFrame(found), expected, digits=9)


@pytest.mark.parametrize(
    ("formula", "power"), [("bmi ~ age + glu", [2, 3]), ("glu ~ age", [4]), ("bp ~ 0 + age + glu", [2])]
)
def test_resettest(r, formula, power):
    found = pycal.resettest(pycal.lm(formula, d), power)
    code = f"with(lmtest::resettest(lm({formula}, d), power), unname(c(statistic, parameter, p.value)))"
    assert_parity([found.statistic, *found.df, found.p_value], r(code, d=d, power=np.array(power)), digits=9)


@pytest.mark.parametrize(
    ("formula", "family"), [("type ~ many + age", "binomial"), ("npreg ~ type + age", "poisson")]
)
def test_regridded_means_have_differences_on_the_scale_of_the_response(r, formula, family):
    data = d.assign(many=np.where(d["npreg"] > 2, "yes", "no"))
    name = "type" if family == "poisson" else "many"
    expected = r(
        """library(emmeans)
        means <- regrid(emmeans(glm(as.formula(formula), family, d), name))
        lapply(list(summary(means), summary(pairs(means), infer = TRUE)), function(x) data.frame(x))""",
        d=data,
        formula=formula,
        family=family,
        name=name,
    )
    means = pycal.emmeans(pycal.glm(formula, data, family=family), name).regrid()
    assert_parity([means.table, means.pairs().summary(infer=True)], expected, digits=8)


@pytest.mark.parametrize("cluster", [None, "npreg"])
@pytest.mark.parametrize(
    ("fitter", "formula", "family"),
    [("lm", "bp ~ age + glu", {}), ("glm", "type ~ age + bp", {"family": "binomial"})],
)
def test_a_bootstrap_covariance_is_sandwichs_seed_for_seed(r, fitter, formula, family, cluster):
    fit = f"{fitter}({formula}, data = d{', family = binomial' * bool(family)})"
    expected = r(f"set.seed(5); sandwich::vcovBS({fit}, {'~ npreg' if cluster else 'NULL'}, R = 30)", d=d)
    found = pycal.vcov_bs(getattr(pycal, fitter)(formula, d, **family), cluster, 30, seed=5)
    assert_parity(found, expected, digits=8)


def test_the_errors_of_means_do_not_depend_on_a_columns_scale(r):
    expected = r("summary(emmeans::emmeans(lm(glu ~ type + age, d), 'type'))$SE", d=d)
    fit = pycal.lm("glu ~ type + age", d.assign(age=d["age"] * 1e-10))
    assert_parity(pycal.emmeans(fit, "type").table["SE"].to_numpy(), expected, digits=9)
