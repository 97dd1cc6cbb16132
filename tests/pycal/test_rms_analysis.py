"""What the suites leave out: pycal's departures from rms, its refusals, its plots and orm's size."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError, FitError, FormulaError
from pycal.models.rms.present.axes import pretty
from rparity import assert_parity
from rparity.suites.rms.cases import cohort

DATA = cohort(2, 200)
FIT = pycal.lrm("y ~ rcs(age, 3) * sex + dose + site", DATA)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_a_scored_factor_has_the_effects_of_its_fitted_values(r):
    fit = pycal.lrm("y ~ stage", DATA)
    fitted = r("tapply(predict(rms::lrm(y ~ stage, d)), d$stage, mean) |> as.vector()", d=DATA)
    assert_parity(
        pycal.effects(fit, antilog=False).table["Effect"].to_numpy(), np.delete(fitted - fitted[1], 1)
    )
    assert_parity(pycal.predict_grid(fit, stage=4).table["yhat"].item(), fitted[3])


def test_a_category_of_numbers_is_held_at_a_level():
    data = DATA.assign(visits=np.arange(200) % 4)
    assert set(pycal.predict_grid(pycal.lrm("y ~ age + catg(visits)", data), "age").table["visits"]) == {1}


def test_a_grid_includes_the_offset_and_lists_the_values_that_it_used():
    fit = pycal.lrm("y ~ age + dose + offset(log(w))", DATA)
    grid = pycal.predict_grid(fit, age=50, offset={"w": 2}, adj_zero=True)
    assert_parity(grid.table["yhat"].item(), fit.predict({"age": [50], "dose": [0], "w": [2]}).item())
    assert grid.table.equals(pycal.predict_grid(fit, age=50, offset=np.log(2), adj_zero=True).table)
    assert "Adjust to: dose=0 " in str(grid)


def test_limits_from_a_reference_are_those_of_the_contrast():
    for fit in (FIT, pycal.bootcov(FIT, B=30, seed=1)):
        grid = pycal.predict_grid(fit, age=[30, 70], ref_zero=True, adj_to={"age": 45}).table
        pairs = pycal.contrast(fit, {"age": [30, 70]}, {"age": 45}).table
        assert_parity(
            grid[["yhat", "lower", "upper"]].to_numpy(), pairs[["Contrast", "Lower", "Upper"]].to_numpy()
        )


@pytest.mark.parametrize("model", [pycal.lrm, pycal.ols, pycal.orm])
def test_robust_errors_count_a_weight_as_repeated_rows_of_a_cluster(model):
    repeated = DATA.loc[DATA.index.repeat(DATA["visits"])]
    weighted = pycal.robcov(model("grade ~ age + offset(o)", DATA, weights="visits"), "ward")
    expected = pycal.robcov(model("grade ~ age + offset(o)", repeated), "ward")
    assert_parity(weighted.std_errors, expected.std_errors, digits=7)
    assert_parity(pycal.robcov(weighted, "ward").std_errors, weighted.std_errors)


def test_each_resample_is_the_whole_model_on_those_rows():
    rows = pycal.Rng(7).indices(len(DATA), replace=True)
    for model in (pycal.lrm, pycal.ols):
        boot = pycal.bootcov(model("y ~ age + offset(o)", DATA, weights="w"), B=2, seed=7)
        expected = model("y ~ age + offset(o)", DATA.iloc[rows], weights="w")
        assert_parity(boot.boot_coefs.iloc[0], expected.coefficients, digits=7)


def test_a_group_of_one_row_keeps_that_row():
    fit = pycal.ols("score ~ age", DATA)
    assert_parity(pycal.bootcov(fit, B=2, group=np.arange(200)).boot_coefs.iloc[1], fit.coefficients)


def test_tall_resamples_are_the_fits_of_their_rows_on_any_executor():
    data = cohort(1, 1500)
    fit = pycal.lrm("y ~ rcs(age, 4) + site + offset(o)", data, weights="w")
    boot = pycal.bootcov(fit, B=3, seed=5)
    again = fit.solution.problem.on_rows(pycal.Rng(5).indices(1500, replace=True)).solve()
    assert_parity(boot.boot_coefs.iloc[0].to_numpy(), again.estimates, digits=10)
    with ThreadPoolExecutor(2) as pool:
        assert pycal.bootcov(fit, B=3, seed=5, executor=pool).vcov.equals(boot.vcov)


def test_a_trace_refits_the_same_model_under_each_penalty():
    options = {"formula": "grade ~ age + site + offset(o)", "data": DATA, "weights": "w", "family": "probit"}
    trace = pycal.pentrace(pycal.orm(**options, penalty=50), [2])
    for row, penalty in enumerate([0, 2]):
        assert_parity(trace.coefficients.iloc[row], pycal.orm(**options, penalty=penalty).coefficients)
    assert_parity(pycal.update(trace.fit, ". ~ .").coefficients, trace.fit.coefficients)


def test_a_forced_term_stays_whatever_goes_before_it():
    fit = pycal.lrm("y ~ o + visits + sex + w + dose", DATA)
    assert pycal.fastbw(fit, type="individual", aics=1000, force="w").names_kept == ("w",)


def test_r_squared_after_deletion_is_that_of_the_smaller_weighted_fit():
    chosen = pycal.fastbw(pycal.ols("score ~ dose + sex + o", DATA, weights="w"), force="dose")
    smaller = pycal.ols(f"score ~ {' + '.join(chosen.names_kept)}", DATA, weights="w")
    assert_parity(chosen.table["R2"].iloc[-1], smaller.stats["R2"])


def test_a_penalised_ols_is_validated_with_selection():
    fit = pycal.ols("score ~ dose + age + site", DATA, penalty=5)
    none_go = pycal.validate(fit, B=5, seed=1, bw=True, aics=-1000)
    assert_parity(none_go.table, pycal.validate(fit, B=5, seed=1).table)
    assert not pycal.validate(fit, B=5, seed=1, bw=True, aics=5).kept.all(axis=None)


def test_ols_and_orm_include_the_offset():
    for model in (pycal.ols, pycal.orm):
        plain, shifted = model("marks ~ age", DATA), model("marks ~ age + offset(age / 50)", DATA)
        assert_parity(shifted.linear_predictors, plain.linear_predictors, digits=6, floor=1)
        assert_parity(shifted.predict(DATA), plain.predict(DATA), digits=6, floor=1)


def test_a_summary_of_the_distribution_has_the_fits_own_limits():
    fit = pycal.orm("grade ~ age", DATA)
    robust, row = pycal.robcov(fit, "ward"), {"age": [50.0]}
    link = robust.predict(row, kint=4, se_fit=True).iloc[0]
    expected = 1 / (1 + np.exp(-link["fit"] - 1.959963984540054 * link["se_fit"] * np.array([0, -1, 1])))
    assert_parity(pycal.ExProb(robust).predict(5, row).to_numpy()[0], expected)
    assert pycal.Mean(robust).predict(row)["upper"].item() != pycal.Mean(fit).predict(row)["upper"].item()
    assert pycal.predict_grid(fit, **row, fun="mean").table.iloc[:, 1:].equals(pycal.Mean(fit).predict(row))
    assert pycal.ExProb(fit)(0.0, [1, 5.5]).to_numpy().tolist() == [[1, 0]]
    assert pycal.Quantile(fit)(0.4, fit.predict(row)) == pycal.Quantile(fit).predict(0.4, row)["yhat"].item()


def test_orm_holds_nothing_for_each_pair_of_intercepts():
    rng = np.random.default_rng(1)
    x = rng.normal(size=8000)
    pycal.orm("grade ~ age", DATA).summary()
    tracemalloc.start()
    fit = pycal.orm("y ~ x", {"x": x, "y": x + rng.logistic(size=len(x))})
    for use in (str, pycal.anova, pycal.effects, pycal.predict_grid, lambda fit: (fit.confint(), fit.vcov)):
        use(fit)
    pycal.Mean(fit).predict({"x": [0.0]})
    pycal.Quantile(fit).predict(0.5, {"x": [0.0]})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < fit.non_slopes**2 / 2


def test_round_marks_are_rs(r):
    rng = np.random.default_rng(3)
    lows = (rng.normal(size=150) * 10.0 ** rng.integers(-3, 4, 150)).round(3)
    highs, counts = lows + (rng.lognormal(0, 3, 150) + 0.001).round(3), rng.integers(1, 15, 150)
    expected = r("unlist(Map(function(a, b, n) pretty(c(a, b), n), a, b, n))", a=lows, b=highs, n=counts)
    found = [pretty([low, high], count) for low, high, count in zip(lows, highs, counts, strict=True)]
    assert_parity(np.concatenate(found), expected, atol=1e-12)


def test_a_nomograms_points_add_up_to_the_prediction():
    chart = pycal.nomogram(FIT, age=[30, 60], dose=[1, 5])
    points = chart.table.set_index(["axis", "value"])["points"]
    total = points["age (sex=male)", 60] + points["dose", 5] + points["site", "west"]
    expected = FIT.predict({"age": [60], "sex": ["male"], "dose": [5], "site": ["west"]}).item()
    assert_parity(chart.intercept + total / chart.points_per_unit, expected)


def test_predictors_with_awkward_names_are_given_in_a_dict_or_with_underscores():
    fit = pycal.lrm("y ~ np + blood.sugar", DATA.rename(columns={"age": "np", "dose": "blood.sugar"}))
    assert pycal.predict_grid(fit, {"np": [40, 50]}, blood_sugar=1).table.shape == (2, 5)


def test_knots_are_read_from_any_fit():
    fit = pycal.glm("y ~ rcs(age, c(30, 45, 70)) + lsp(log(dose), 0)", DATA, family="binomial")
    assert {name: knots.tolist() for name, knots in fit.knots.items()} == {"age": [30, 45, 70], "dose": [0]}


def test_the_plots_show_the_tables():
    effects = pycal.effects(FIT)
    forest = effects.plot(Figure().subplots())
    assert list(forest.lines[-1].get_xdata()) == list(effects.table["Effect"][1::2])
    assert "Adjusted to: age=" in forest.get_xlabel()
    grid = pycal.predict_grid(FIT, "age", "sex", np=5)
    curves = grid.plot(ax=Figure().subplots())
    assert [value for line in curves.lines for value in line.get_ydata()] == list(grid.table["yhat"])
    assert [ax.get_xlabel() for ax in pycal.predict_grid(FIT, np=3).plot()] == ["age", "sex", "dose", "site"]
    assert len(pycal.predict_grid(FIT, "age", "sex", "site", np=3).plot()) == 3
    assert pycal.predict_grid(FIT, "age", "dose", np=15).plot().get_ylabel() == "dose"
    chart = pycal.nomogram(FIT, fun={"Risk": "plogis"}).plot(Figure().subplots())
    assert [label.get_text() for label in chart.get_yticklabels()][-3:] == [
        "Total Points",
        "Linear Predictor",
        "Risk",
    ]
    trace = pycal.pentrace(FIT, [1, 4])
    assert list(trace.plot(Figure().subplots()).lines[0].get_ydata()) == list(trace.table["aic.c"])
    linear = pycal.ols("score ~ age + site", DATA)
    assert len(pycal.anova(linear).plot(Figure().subplots()).lines[0].get_xdata()) == 2
    assert pycal.calibrate(linear, B=2).plot(Figure().subplots()).get_ylabel() == "Observed score"


REFUSALS = [
    (lambda: pycal.effects(FIT, agee=(1, 2)), "Did you mean 'age'"),
    (lambda: pycal.effects(FIT, sex="Male"), "no level 'Male'"),
    (lambda: pycal.effects(FIT, sex=("male", "female")), "give one level"),
    (lambda: pycal.effects(FIT, age="old"), "age takes finite numbers"),
    (lambda: pycal.effects(FIT, boot_type="bca"), "boot_type"),
    (lambda: pycal.predict_grid(FIT, "age", "dose", "site"), "120,000 combinations"),
    (lambda: pycal.predict_grid(FIT, "age", fun=np.mean), "one number for each"),
    (lambda: pycal.predict_grid(pycal.lrm("y ~ log(dose)", DATA), dose=0), "no finite value at dose=0"),
    (lambda: pycal.contrast(FIT, {"age": 1}, {"age": 2}, {"age": 3}), "needs all of"),
    (lambda: pycal.nomogram(pycal.lrm("y ~ age * dose", DATA)), "interact={'dose'"),
    (lambda: pycal.nomogram(pycal.lrm("y ~ age + offset(o)", DATA)), "no axis for an offset"),
    (lambda: pycal.robcov(FIT, np.ones(200)), "only one value"),
    (lambda: pycal.anova(pycal.robcov(FIT, "site")), "singular"),
    (lambda: pycal.fastbw(FIT, force=1), "force names terms"),
    (lambda: pycal.validate(FIT, rule="p"), "needs bw=True"),
    (lambda: pycal.pentrace(FIT, [-1]), "none of them negative"),
    (lambda: pycal.Mean(FIT), "three or more levels"),
    (lambda: FIT.predict(kint=2), "kint picks"),
    (lambda: pycal.ols("site ~ age", DATA), "one column of numbers"),
    (lambda: pycal.lrm("y ~ age + age %ia% dose", DATA), "main effect of 'dose'"),
    (lambda: pycal.lrm("y ~ scored(site)", DATA), "levels that are numbers"),
]


@pytest.mark.parametrize(("call", "words"), REFUSALS, ids=[words for _, words in REFUSALS])
def test_bad_input_is_refused_with_its_cause(call, words):
    with pytest.raises((DataError, FormulaError), match=words):
        call()


@pytest.mark.parametrize("model", [pycal.ols, pycal.orm])
def test_a_dependent_column_is_named(model):
    with pytest.raises(FitError, match="cannot estimate 'twice'"):
        model("marks ~ age + twice", DATA.assign(twice=2 * DATA["age"]))


@pytest.mark.parametrize(
    ("formula", "family", "method"),
    [
        ("age ~ dose + sex", "logistic", "boot"),
        ("grade ~ rcs(age, 3) + dose", "logistic", ".632"),
        ("age ~ dose + sex", "probit", "crossvalidation"),
        ("age ~ dose + sex", "loglog", "randomization"),
    ],
)
def test_an_orm_is_validated_by_its_own_indexes(r, formula, family, method):
    expected = r(
        """library(rms)
        fit <- do.call(orm, list(as.formula(formula), d, family = family, x = TRUE, y = TRUE))
        set.seed(4)
        validate(fit, method, B = 20)[, ]""",
        d=DATA,
        formula=formula,
        family=family,
        method=method,
    )
    found = pycal.validate(pycal.orm(formula, DATA, family=family), method=method, B=20, seed=4)
    assert_parity(found.table, expected, digits=8, floor=0.01)


def test_the_scores_of_a_binary_orm_are_its_familys(r):
    expected = r("unname(sandwich::estfun(glm(y ~ age, binomial('probit'), d, epsilon = 1e-14)))", d=DATA)
    assert_parity(pycal.orm("y ~ age", DATA, family="probit").residuals("score").to_numpy(), expected)


def test_an_orm_that_stops_at_a_saddle_point_warns(r):
    data = cohort(10, 60)
    formula = "score ~ rcs(age, 5) * sex + smokes"
    assert r(f"library(rms); min(diag(as.matrix(vcov(orm({formula}, d, family = 'cauchit')))))", d=data) < 0
    with pytest.warns(pycal.PycalWarning, match="saddle"):
        pycal.orm(formula, data, family="cauchit")
