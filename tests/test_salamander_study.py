import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from rparity.cli import main

STUDY = Path(__file__).parents[1] / "examples" / "salamanders"


def test_the_study_finds_both_faults_and_mends_them():
    results = runpy.run_path(str(STUDY / "port.py"))
    assert max(results["poisson_checks"].values()) < 0.05
    assert results["inflated_checks"]["dispersion"] < 0.05 < results["inflated_checks"]["zeros"]
    assert min(results["final_checks"].values()) > 0.05


@pytest.mark.live_r
@pytest.mark.usefixtures("r")
def test_the_study_in_pycal_agrees_with_the_study_in_r():
    result = CliRunner().invoke(main, ["compare", str(STUDY / "analysis.R"), str(STUDY / "port.py")])
    assert result.exit_code == 0, result.output
