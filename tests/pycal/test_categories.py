import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from statsmodels.miscmodels.ordinal_model import OrderedModel

import pycal
from pycal.errors import DataError, PycalWarning
from rparity import assert_parity
from rparity.suites.categories.cases import ordinal_model

FOODS = "cbind(Bird, Invertebrate, Reptile, Other, Fish) ~ Lake + Size"

pytestmark = pytest.mark.filterwarnings("ignore:The response 'y' is ordered")


@pytest.fixture(scope="module")
def d():
    data = ordinal_model(np.random.default_rng(5), 240, 4)["data"]
    return data.assign(
        y=data["y"].cat.rename_categories(["none", "mild", "bad", "awful"]), w=np.arange(240) % 3
    )


def numbers(*given, **options):
    result = pycal.category_calibration(*given, B=5, **options)
    return np.concatenate([np.ravel(part) for part in (result.table, result.overall)])


def test_every_librarys_proportional_odds_model_gives_the_same(d):
    expected = numbers(pycal.polr("y ~ x", d))
    theirs = OrderedModel(d["y"], (d[["x"]] - 50) / 10, distr="logit").fit(method="newton", disp=0)
    for fit in (pycal.lrm("y ~ x", d), pycal.vglm("y ~ x", d, "propodds", epsilon=1e-12), theirs):
        assert_parity(numbers(fit), expected, atol=1e-5)
        assert list(pycal.category_calibration(fit, B=0).cuts.index) == [">=mild", ">=bad", ">=awful"]


def test_every_librarys_multinomial_model_gives_the_same(d):
    rows = d.assign(y=d["y"].astype(str), x=(d["x"] - 50) / 10)
    expected = pycal.category_calibration(pycal.vglm("y ~ x", rows, "multinomial", epsilon=1e-12))
    classifier = LogisticRegression(C=np.inf, tol=1e-10).fit(rows[["x"]], rows["y"])
    numbered = smf.mnlogit("code ~ x", rows.assign(code=10 * pd.factorize(rows["y"], sort=True)[0])).fit(
        disp=0
    )
    for given in ([numbered], [classifier, rows[["x"]], rows["y"]], [rows["y"], numbered.predict()]):
        found = pycal.category_calibration(*given)
        assert found.cuts is None
        assert_parity(found.table.to_numpy(), expected.table.to_numpy(), atol=1e-4)
    assert list(pycal.category_calibration(numbered).table.index) == ["0", "10", "20", "30"]


def test_columns_are_matched_by_name_and_ordered_by_the_outcome(d):
    fit = pycal.polr("y ~ x + g", d[:150])
    probabilities = fit.predict(d[150:], type="probs")
    assert_parity(numbers(d["y"][150:], probabilities.sort_index(axis=1)), numbers(fit, d[150:]), atol=1e-9)
    classifier = LogisticRegression(max_iter=999).fit(d[["x"]], d["y"])
    assert list(pycal.category_calibration(classifier, d[["x"]], d["y"]).table.index) == list(fit.levels)


def test_counts_and_weights_are_repeated_rows(d):
    repeated = d.loc[d.index.repeat(d["w"])]
    assert_parity(
        numbers(pycal.polr("y ~ x", d, weights="w")), numbers(pycal.polr("y ~ x", repeated)), atol=1e-8
    )
    fit = pycal.polr("y ~ x", d, weights="w")
    for options in ({}, {"weights": "w"}):
        assert_parity(numbers(fit, d, **options), numbers(fit), atol=1e-9)
    alligators = pycal.datasets.load("alligator")
    fit = pycal.vglm(FOODS, alligators, "multinomial")
    assert pycal.category_calibration(fit, B=0).table["observed"].to_dict() == dict(
        alligators[list(fit.levels)].sum()
    )
    assert_parity(numbers(fit, alligators), numbers(fit), atol=1e-9)


def test_an_event_picks_levels_for_the_binary_methods(d):
    fit = pycal.polr("y ~ x + g", d)
    result = pycal.category_calibration(fit, B=0)
    assert_parity(pycal.roc(fit, event="mild").auc, result.table["C"]["mild"])
    assert_parity(
        pycal.val_prob(fit, event=["bad", "awful"])["Slope"], result.cuts["slope"][">=bad"], digits=6
    )
    assert result.plot(Figure().subplots(), cuts=True).get_legend()
    with pytest.raises(DataError, match="Name a level, as in event='awful'"):
        pycal.performance(fit)


def test_bad_input_is_named(d):
    fit = pycal.polr("y ~ x", d)
    p = fit.predict(d, type="probs")
    for given, message in [
        ((d["y"], p.cumsum(axis=1).clip(0, 1)), "must add up to 1, but those of row 0"),
        ((d["y"].where(d["y"] == "bad"), p), "only one level"),
        ((fit, d.assign(y=d["y"].cat.rename_categories({"bad": "Bad"}))), "'Bad', which the model never saw"),
        (
            (d["y"].astype(str).replace("bad", "mild"), p.to_numpy()),
            "4 columns of probabilities, but .* 3 levels",
        ),
        ((pycal.glm("I(w > 0) ~ x", d, "binomial"),), "use performance"),
    ]:
        with pytest.raises(DataError, match=message):
            pycal.category_calibration(*given)
    with pytest.warns(PycalWarning, match="For 'none': No row has this outcome"):
        pycal.category_calibration(pycal.vglm("y ~ x", d, "multinomial"), d[d["y"] != "none"], ordered=False)


@pytest.mark.parametrize("kind", ["polr", "vglm", "lrm"])
def test_a_weighted_proportional_odds_model_gets_rmss_validation(r, d, kind):
    fit = getattr(pycal, kind)("y ~ x + g", d, *["propodds"] * (kind == "vglm"), weights=d["w"] + 1)
    code = """
        f <- rms::lrm(y ~ x + g, d[rep(seq_len(nrow(d)), d$w + 1), ], x = TRUE, y = TRUE)
        set.seed(3); v <- rms::validate(f, B = 8)
        set.seed(3); unname(c(v[, "index.corrected"], rms::calibrate(f, B = 8)[, "calibrated.corrected"]))
    """
    found = [
        pycal.validate(fit, B=8, seed=3).table["index.corrected"],
        pycal.calibrate(fit, B=8, seed=3).table["calibrated.corrected"],
    ]
    assert_parity(np.concatenate(found), r(code, d=d), digits=8, atol=1e-10)


@pytest.mark.parametrize(
    ("family", "options", "columns"),
    [("cumulative(probitlink, parallel = TRUE)", {}, "3:4"), ("multinomial", {"event": "mild"}, "2")],
)
def test_other_models_are_refitted_and_judged_on_one_event(r, d, family, options, columns):
    code = f"""
        library(VGAM); chosen <- {columns}; y <- as.numeric(as.integer(d$y) %in% chosen)
        risk <- function(i) {{
          fit <- suppressWarnings(vglm(y ~ x + g, {family}, d[i, ], epsilon = 1e-12))
          rowSums(predict(fit, d, type = "response")[, chosen, drop = FALSE])
        }}
        indexes <- function(p, y) c(Hmisc::somers2(p, y)[["Dxy"]], mean((p - y)^2))
        set.seed(3); resamples <- replicate(4, sample(nrow(d), replace = TRUE))
        optimism <- apply(resamples, 2, function(i) indexes(risk(i)[i], y[i]) - indexes(risk(i), y))
        indexes(risk(TRUE), y) - rowMeans(optimism)
    """
    expected = r(code, d=d)
    fits = [pycal.vglm("y ~ x + g", d, family, epsilon=1e-12)]
    for fit in fits + [pycal.polr("y ~ x + g", d, method="probit")] * (not options):
        found = pycal.validate(fit, B=4, seed=3, **options).table["index.corrected"]
        assert_parity(found[["Dxy", "B"]].to_numpy(), expected, digits=8)


def test_the_score_test_is_the_same_for_every_kind_and_refuses_others(d):
    expected = pycal.proportional_odds_test(pycal.polr("y ~ x + g", d)).table
    for fit in (pycal.lrm("y ~ x + g", d), pycal.vglm("y ~ x + g", d, "propodds", epsilon=1e-13)):
        assert_parity(pycal.proportional_odds_test(fit).table.to_numpy(), expected.to_numpy(), digits=5)
    for fit, message in [
        (pycal.vglm("y ~ x", d, "acat"), "one slope for all the cuts"),
        (pycal.lrm("y ~ x", d, penalty=2), "without its penalty"),
    ]:
        with pytest.raises(DataError, match=message):
            pycal.proportional_odds_test(fit)


def test_the_ordinal_checks_pass_a_right_model_and_flag_a_wrong_one():
    rng, studies = np.random.default_rng(11), 100

    def flagged(spread):
        development = ordinal_model(rng, 600, 4, spread)["data"]
        fit = pycal.polr("y ~ x + g", development)
        residuals = pycal.simulate_residuals(fit, n=100)
        by_x = residuals.test_categorical(pd.qcut(development["x"], 3, labels=list("abc")))
        slopes = pycal.category_calibration(fit, B=0).cuts
        return [
            pycal.proportional_odds_test(fit).p_value < 0.05,
            by_x.p_value < 0.05,
            ((slopes["slope_lower"] > 1) | (slopes["slope_upper"] < 1)).any(),
        ]

    right, wrong = (np.mean([flagged(spread) for _ in range(studies)], axis=0) for spread in (0, 0.6))
    assert right.max() <= 0.1
    assert wrong.min() >= 0.9
