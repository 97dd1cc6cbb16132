import json
import pickle

import numpy as np
import pytest
import statsmodels.formula.api as smf
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import pycal
from pycal.report.r_literals import r_string
from rparity import assert_parity

FORMULA = "type ~ glu + bmi * age + ns(ped, 2)"
SECTIONS = [
    "summary",
    "roc",
    "decision",
    "model",
    "discrimination",
    "calibration",
    "brier",
    "loess",
    "kernel",
    "belt",
    "hosmer_lemeshow",
    "bootstrap",
    "residuals",
]
MARKUP = "<img src=x onerror=document.title=1>"


@pytest.fixture(scope="module")
def pima():
    return pycal.datasets.load("pima_tr2")


@pytest.fixture(scope="module")
def fit(pima):
    return pycal.glm(FORMULA, pima, family="binomial")


@pytest.fixture(scope="module")
def report(fit):
    return pycal.calibration_report(fit, B=20)


def missing(report):
    return {name: section.problem for name, section in report.sections.items() if section.problem}


def assert_r_calls_give_the_numbers(r, report, names, atol=1e-9, rtol=1e-7, **inputs):
    calls = ", ".join(f"{name} = unname(local({{\n{report.sections[name].r_call}\n}}))" for name in names)
    # The plots are left out: they take R seconds, and give no number.
    answers = r(f"plot <- function(...) NULL\n{report.r_setup}\nlist({calls})", **inputs)
    assert list(answers) == names
    for name, expected in answers.items():
        section = report.sections[name]
        if name == "model":
            assert_parity(section.table.to_numpy(), expected, rtol=max(rtol, 1e-6), atol=atol * (rtol > 1e-6))
        elif np.ndim(expected) == 2:
            numbers = section.table.to_numpy(float)[:, : expected.shape[1]]
            assert_parity(numbers, np.where(np.isnan(expected), np.nan, expected), rtol=rtol, atol=atol)
        else:
            numbers = [value.number for value in section.values][: len(expected)]
            assert_parity(np.array(numbers), expected, rtol=rtol, atol=atol)


def test_the_r_calls_reproduce_an_internal_report(r, report, pima):
    as_text = pima.astype({"type": str})
    assert_r_calls_give_the_numbers(r, report, [name for name in SECTIONS if name != "belt"], d=as_text)


def test_the_r_call_reproduces_the_belt(r, report, pima):
    # givitiR's p-value is good to about 1e-6, which is a declared deviation.
    assert_r_calls_give_the_numbers(r, report, ["belt"], atol=1e-5, d=pima)


def test_the_r_calls_reproduce_an_external_report(r, fit, pima):
    new = pycal.datasets.load("pima_te")
    report = pycal.calibration_report(fit, new, B=10)
    assert (report.devel, report.nobs, list(missing(report))) == ("external", 332, ["bootstrap"])
    names = [name for name in SECTIONS if name not in ("belt", "bootstrap")]
    assert_r_calls_give_the_numbers(r, report, names, d=pima, new=new)


def test_the_r_calls_reproduce_a_report_on_a_count_model(r, pima):
    report = pycal.calibration_report(
        pycal.glm("npreg ~ glu + offset(log(age))", pima, family="poisson"), B=10
    )
    assert list(report.sections) == ["summary", "errors", "counts", "model", "residuals"]
    assert "dispersion p < 0.004" in str(report)
    assert_r_calls_give_the_numbers(r, report, list(report.sections), d=pima)


FOODS = "cbind(Bird, Invertebrate, Reptile, Other, Fish) ~ Lake + Size"
OTHER_OUTCOMES = {
    "cheese": ("cheese", lambda d: pycal.polr("Taste ~ Cheese", d, weights="N")),
    "cloglog": ("cheese", lambda d: pycal.polr("Taste ~ Cheese", d, weights="N", method="cloglog")),
    "lrm": ("cheese", lambda d: pycal.lrm("Taste ~ Cheese", d, weights="N", subset="N > 0")),
    "propodds": (
        "cheese",
        lambda d: pycal.vglm("Taste ~ Cheese", d, "propodds", weights="N", subset="N > 0", epsilon=1e-12),
    ),
    "orm": ("cheese", lambda d: pycal.orm("Taste ~ Cheese", d, family="loglog", weights="N", subset="N > 0")),
    "ols": ("quine", lambda d: pycal.ols("Days ~ Eth + Age", d)),
    "partial": ("quine", lambda d: pycal.vglm("Age ~ Days + Sex", d, "sratio", parallel="FALSE ~ Sex")),
    "alligator": ("alligator", lambda d: pycal.vglm(FOODS, d, "multinomial")),
    "grouped": ("alligator", lambda d: pycal.glm("cbind(Fish, Invertebrate) ~ Lake + Size", d, "binomial")),
    "quine": ("quine", lambda d: pycal.glm_nb("Days ~ Eth + Age + Lrn", d)),
}


@pytest.mark.filterwarnings("ignore::rparity.RWarning", "ignore:The response 'Age' is not ordered")
@pytest.mark.parametrize("name", OTHER_OUTCOMES)
def test_the_r_calls_reproduce_a_report_on_any_outcome(r, name):
    data, model = OTHER_OUTCOMES[name]
    fit = model(d := pycal.datasets.load(data))
    # polr's optimiser stops at about five digits however it is set, and its Hessian is a numerical one.
    loose = {"rtol": 2e-4, "atol": 2e-5} if fit.kind.name == "polr" else {"rtol": 1e-6, "atol": 1e-7}
    report = pycal.calibration_report(fit, B=4)
    assert (missing(report), "corrected" in report.sections["summary"].table) == ({}, True)
    assert_r_calls_give_the_numbers(
        r, report, [each for each in report.sections if each != "belt"], d=d, **loose
    )
    if name != "grouped":
        external = pycal.calibration_report(fit, d[1:], B=4)
        assert_r_calls_give_the_numbers(r, external, ["summary"], d=d, new=d[1:], **loose)


def test_one_event_of_an_ordinal_model_gets_the_binary_report(r):
    fit = pycal.polr("Taste ~ Cheese", d := pycal.datasets.load("cheese"), weights="N")
    for given in ([fit], [fit, d]):
        report = pycal.calibration_report(*given, event=["S8", "S9"], B=4)
        assert (report.event, report.events) == ("S8 or S9", 37)
        assert_r_calls_give_the_numbers(r, report, ["roc", "brier"], rtol=2e-4, d=d, new=d)


def test_models_and_groups_stand_side_by_side(r, fit, pima):
    new = pycal.datasets.load("pima_te").assign(site=np.resize(["north", "south"], 332))
    small = pycal.glm("type ~ bmi", pima, family="binomial")
    report = pycal.calibration_report(fit, new, B=5, group="site", against={"BMI alone": small})
    assert list(report.sections["models"].shown) == ["This model", "BMI alone"]
    assert (
        report.sections["models"].values[0].number
        == pycal.roc_test(pycal.roc(fit, new), pycal.roc(small, new)).p_value
    )
    assert_r_calls_give_the_numbers(r, report, ["models", "groups"], d=pima, new=new, g=new["site"].tolist())
    assert "not drawn" not in report.to_html()
    with pytest.raises(pycal.DataError, match="the same outcome and event"):
        pycal.calibration_report(fit, against=pycal.lm("glu ~ bmi", pima))


def test_the_settings_of_the_fit_are_stated(pima):
    fit = pycal.lrm("type ~ glu + bmi", pima, penalty=2, subset="age > 25", weights="npreg + 1")
    facts = pycal.calibration_report(fit, B=0).facts
    assert (facts["Penalty"], facts["Subset"], facts["Weights"]) == ("2", "age > 25", "npreg + 1")


def test_an_outcome_with_one_level_is_refused():
    with pytest.raises(pycal.DataError, match="only one level"):
        pycal.calibration_report([1, 1, 1], [0.2, 0.5, 0.7])


def test_the_r_calls_reproduce_a_negative_binomial_with_odd_names(r, pima):
    data = pima[["npreg", "age"]].set_axis(['births ~ "all"', "a`); stop(); (`"], axis=1)
    report = pycal.calibration_report(pycal.glm_nb('`births ~ "all"` ~ .', data), B=0)
    assert_r_calls_give_the_numbers(r, report, ["model", "residuals"], d=data)


WEIGHTS = np.arange(300) % 3 + 1.0
MODELS = {
    "subset": lambda d: pycal.glm("type ~ ns(glu, 2) + bmi", d, "binomial", subset="age > 25"),
    "subset as an array": lambda d: pycal.glm("type ~ glu", d, "binomial", subset=d["age"] > 25),
    "weights": lambda d: pycal.glm("type ~ glu", d, "binomial", weights="npreg + 1"),
    "weights as an array": lambda d: pycal.glm("I(npreg > 2) ~ age", d, "binomial", weights=WEIGHTS),
    "offset and probit": lambda d: pycal.glm("type ~ glu", d, "binomial", link="probit", offset="ped / 2"),
    "start": lambda d: pycal.glm("type ~ g", d, "binomial", link="log", start=[-1, 0, 0], maxit=99),
    "contrasts": lambda d: pycal.glm("type ~ g + glu", d, "binomial", contrasts={"g": "contr.sum"}),
    "constants": lambda d: pycal.glm("type ~ ns(glu, knots = kn)", {**d, "kn": [100, 150]}, "binomial"),
    "dot": lambda d: pycal.glm("type ~ . - skin", d[["type", "glu", "skin"]], "binomial"),
    "quasi": lambda d: pycal.glm("npreg ~ age", d, "quasi", link="log", variance="mu"),
    "lm": lambda d: pycal.lm("glu ~ bmi", d, subset="age > 25", weights="age"),
    "lrm": lambda d: pycal.lrm("type ~ rcs(glu, 3) + bmi", d, subset="age > 25"),
    "penalised lrm": lambda d: pycal.lrm("type ~ rcs(glu, 3) + g", d, penalty={"simple": 9, "nonlinear": 40}),
    "lrm with an offset": lambda d: pycal.lrm("type ~ bmi + offset(ped)", d, offset="age / 50", penalty=2),
    "weighted lrm": lambda d: pycal.lrm("type ~ glu", d, weights="npreg + 1"),
}


@pytest.mark.filterwarnings("ignore::rparity.RWarning")
@pytest.mark.parametrize("name", MODELS)
def test_the_r_code_fits_the_same_model(r, pima, name):
    data = pima.assign(g=np.resize(["a", "b", "c"], 300), w=0)
    report = pycal.calibration_report(MODELS[name](data), B=5)
    names = [section for section in report.sections if section != "belt" and section not in missing(report)]
    assert "model" in names
    assert_r_calls_give_the_numbers(r, report, names, d=data, w=WEIGHTS)


@pytest.mark.parametrize("name", ["penalised lrm", "lrm with an offset", "offset and probit"])
def test_the_r_code_predicts_the_same_for_new_rows(r, pima, name):
    data = pima.assign(g=np.resize(["a", "b", "c"], 300))
    new = data[200:].assign(glu=lambda d: d["glu"].mask(d["age"] > 60))
    report = pycal.calibration_report(MODELS[name](data[:200]), new)
    assert_r_calls_give_the_numbers(r, report, ["discrimination", "brier", "loess"], d=data[:200], new=new)


def test_the_r_code_repeats_a_statsmodels_fit(r, pima):
    result = smf.logit("y ~ glu + age", pima.assign(y=(pima["type"] == "Yes") * 1)).fit(disp=0)
    names = [name for name in SECTIONS if name != "belt"]
    arrays = {"X": result.model.exog, "y": result.model.endog}
    assert_r_calls_give_the_numbers(r, pycal.calibration_report(result, B=5), names, **arrays)


def test_coefficients_with_one_label_are_both_kept(pima):
    data = pima.assign(x1=(pima["age"] > 30).astype(int).astype("category"), x11=pima["glu"])
    fit = pycal.glm("type ~ x1 + x11", data, family="binomial")
    content = pycal.calibration_report(fit, B=0).to_dict()
    assert content["coefficients"] == dict(
        zip(["(Intercept)", "x11", "x11.1"], fit.coefficients, strict=True)
    )
    assert list(content["sections"]["model"]["table"]) == list(content["coefficients"])


def test_text_stays_one_r_string(r):
    text = 'a"); stop("run\\\n\x1b`é\u2028'
    assert r(r_string(text)) == text


def test_rows_and_the_event_come_first(report):
    top = str(report).split("\n\n")[0]
    assert "297 used, 3 dropped for missing values" in top
    assert '"Yes", seen 105 times' in top
    assert (list(report.sections), missing(report)) == (SECTIONS, {})


def test_json_keeps_every_digit_and_is_strict(fit, pima):
    aliased = pycal.calibration_report(pycal.glm("type ~ glu + I(2 * glu)", pima, family="binomial"), B=0)
    content = json.loads(aliased.to_json(), parse_constant=pytest.fail)
    assert content["nobs"] == 300
    assert content["coefficients"] == {**aliased.coefficients.dropna().to_dict(), "I(2 * glu)": None}
    assert content["sections"]["belt"]["values"]["p_value"] == aliased.sections["belt"].result.p_value


def test_other_libraries_models_get_the_same_report(pima):
    rows = pima.assign(y=(pima["type"] == "Yes") * 1)
    features = rows[["ped", "npreg"]]
    unpenalised = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(features, rows["y"])
    ours, *theirs = (
        pycal.calibration_report(*model, B=5)
        for model in (
            [pycal.glm("y ~ ped + npreg", rows, family="binomial")],
            [smf.logit("y ~ ped + npreg", rows).fit(disp=0)],
            [unpenalised, features, rows["y"]],
        )
    )
    for other in theirs:
        for name in ("discrimination", "brier", "belt", "bootstrap", "residuals"):
            numbers = [[value.number for value in each.sections[name].values] for each in (other, ours)]
            assert numbers[0] == pytest.approx(numbers[1], rel=1e-5), name


def test_a_diagnostic_that_fails_says_why_and_the_rest_appear(r, pima):
    features = pima[["glu", "age"]]
    tree = DecisionTreeClassifier(max_depth=4, random_state=0).fit(features, pima["type"])
    report = pycal.calibration_report(tree, features, pima["type"], B=5)
    assert "exactly 0 or 1" in missing(report)["belt"]
    assert not {"discrimination", "brier", "residuals"} & set(missing(report))
    assert "exactly 0 or 1" in report.to_html()
    pairs = {"y": (pima["type"] == "Yes").to_numpy(float), "p": tree.predict_proba(features)[:, 1]}
    assert_r_calls_give_the_numbers(r, report, ["discrimination", "brier"], **pairs)


def test_warnings_become_notes(fit, recwarn):
    report = pycal.calibration_report(fit.y, fit.fitted_values)
    assert 'use devel="internal"' in report.sections["belt"].notes[0]
    assert not recwarn


def test_a_report_survives_pickling_and_saves_by_suffix(report, tmp_path):
    pickle.loads(pickle.dumps(report)).save(tmp_path / "r.json")
    assert (tmp_path / "r.json").read_text() == report.to_json()
    with pytest.raises(pycal.DataError, match=r"\.html or \.json"):
        report.save(tmp_path / "r.pdf")
    assert [path.name for path in tmp_path.iterdir()] == ["r.json"]


@pytest.mark.browser
def test_the_page_stands_alone_and_fits_a_phone(page, report, tmp_path):
    report.save(tmp_path / "report.html")
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto((tmp_path / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert messages == []
    assert "3 dropped" in page.locator("header").inner_text()
    for name in SECTIONS:
        assert page.locator(f"#{name} .reading").is_visible()
        assert page.locator(f"#{name} code").text_content() == report.sections[name].r_call
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == 9
    assert min(widths) > 500
    page.set_viewport_size({"width": 1280, "height": 720})
    assert page.evaluate("document.querySelector('#summary img').getBoundingClientRect().bottom") <= 720
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.browser
def test_names_and_levels_stay_text_on_the_page(page, pima, tmp_path):
    event = r"z</dd><script>document.title=2</script>$\oops$"
    data = {"y": np.where(pima["type"] == "Yes", event, "no"), MARKUP: pima["glu"]}
    fit = pycal.glm(f"y ~ `{MARKUP}`", data, family="binomial")
    pycal.calibration_report(fit, B=5, title="</title><b>").save(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == "</title><b>"
    assert event in page.locator(".facts").inner_text()
    assert MARKUP in page.locator("#model tbody").inner_text()
    assert page.locator("script, b, img[src=x], .problem").count() == 0


@pytest.mark.filterwarnings("ignore::rparity.RWarning")
def test_the_r_calls_reproduce_the_report_on_the_launches(r):
    d = pycal.datasets.load("challenger")
    report = pycal.calibration_report(pycal.glm("y ~ x", d, family="binomial"), B=10)
    assert_r_calls_give_the_numbers(r, report, [each for each in report.sections if each != "belt"], d=d)
