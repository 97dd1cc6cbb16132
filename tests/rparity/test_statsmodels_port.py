"""The audit of statsmodels: where it has R's numbers, where it has not, and what it lacks."""

import json

import pytest
from click.testing import CliRunner

from pycal_fixtures import load
from rparity.audit.run import run_case
from rparity.cli import main
from rparity.errors import NotOffered
from rparity.oracle import R
from rparity.ports import load_port
from rparity.ports.statsmodels_port._design import build_design
from rparity.suites import find_suites, shipped_recordings


def section_of(suite_name, case_name):
    (suite,) = find_suites([suite_name])
    case = next(case for case in suite.cases() if case.name == case_name)
    with R(recordings=shipped_recordings(suite), mode="replay") as r:
        return run_case(suite, case, load_port("statsmodels"), r)


@pytest.mark.parametrize(
    ("suite", "case", "quantity", "digits"),
    [
        ("lm", "two factors", "coefficients", 9),
        ("lm", "ordered factors", "std_errors", 9),
        ("lm", "sum contrasts", "coefficients", 9),
        ("lm", "zero weights", "aic", 9),
        ("lm_anova", "two factors", "anova", 9),
        ("glm", "challenger logit", "coefficients", 8),
        ("glm", "exposure", "deviance", 8),
        ("glm_confint", "gaussian", "wald", 9),
        ("glm_nb", "given theta", "theta", 5),
        ("polr", "cheese, logistic", "zeta", 6),
        ("vglm", "alligator, reference by name", "coefficients", 6),
        ("vglm", "pneumo, propodds", "coefficients", 4),
        ("lrm", "challenger", "std_errors", 8),
        ("lowess", "cars", "y", 9),
        ("density", "eruptions, nrd0", "y", 2),
        ("links", "probit", "link", 6),
    ],
)
def test_a_careful_user_gets_these_digits(suite, case, quantity, digits):
    section = section_of(suite, case)
    assert next(finding.digits for finding in section.findings if finding.name == quantity) >= digits


@pytest.mark.parametrize(
    ("suite", "case", "tag"),
    [
        ("glm", "aliased", "aliased"),
        ("glm", "challenger logit", "convergence"),
        ("vglm", "cheese as counts", "covariance-type"),
    ],
)
def test_a_real_difference_is_diagnosed(suite, case, tag):
    assert section_of(suite, case).causes[0].tag == tag


def test_an_absent_method_reads_not_offered(tmp_path):
    file = tmp_path / "audit.json"
    result = CliRunner().invoke(main, ["check", "loess", "lm_anova", "--port", "statsmodels", "--json", file])
    assert result.exit_code == 0
    assert "loess   not offered" in result.output
    assert json.loads(file.read_text())["quantities"][0]["verdict"] == "not offered"


@pytest.mark.parametrize(
    "term", ["print(x)", "x.__class__", "x(x)(x)", "[x]", "I(print('x'))", "x if x else x"]
)
def test_a_formula_is_never_run_as_python(term):
    with pytest.raises(NotOffered):
        build_design(load("challenger"), f"y ~ {term}")
