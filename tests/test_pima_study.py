import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from rparity.cli import main

STUDY = Path(__file__).parents[1] / "examples" / "pima"
RESULTS = {
    "fit.coefficients",
    "logistic.coefficients",
    "odds_ratios.OR",
    "interaction_p",
    "corrected_indexes",
    "corrected_curve",
    "uniformity_p",
    "dispersion_p",
    "effect_sizes",
    "glucose_points",
    "risk_points",
    "selected_coefficients",
    "selected_indexes",
    "risk",
    "external",
    "smoothed_risk",
}


@pytest.mark.live_r
@pytest.mark.usefixtures("r")
def test_the_study_in_pycal_agrees_with_the_study_in_r(tmp_path):
    scripts = [str(STUDY / "analysis.R"), str(STUDY / "port.py")]
    result = CliRunner().invoke(main, ["compare", *scripts, "--json", str(tmp_path / "audit.json")])
    assert result.exit_code == 0, result.output
    quantities = json.loads((tmp_path / "audit.json").read_text())["quantities"]
    assert {quantity["name"] for quantity in quantities if quantity["digits"] >= 8} >= RESULTS
