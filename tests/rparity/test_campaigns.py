"""Short seeded campaigns against live R, through the command line."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from rparity.cli import main
from rparity.fuzz.inputs import find_strategies

pytestmark = pytest.mark.live_r


def fuzz(*arguments):
    return CliRunner().invoke(main, ["fuzz", *map(str, arguments)], catch_exceptions=False)


def test_pycal_shows_no_difference_in_any_suite(tmp_path):
    # Hypothesis draws on the constants of every module loaded, so only a new process repeats a seed's cases.
    command = [sys.executable, "-m", "rparity", "fuzz", "--cases", "10", "--seed", "1", "--out", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    fuzzed = {suite for suite in find_strategies() if f"\n{suite}: 10 cases" in result.stdout}
    # givitiR is not among the pinned packages.
    assert find_strategies().keys() - fuzzed <= {"calibration_belt", "calibration_test"}


def test_difference_in_statsmodels_is_found_and_its_test_fails(tmp_path, pytester):
    result = fuzz("glm", "--port", "statsmodels", "--cases", 50, "--seconds", 6, "--out", tmp_path)
    assert result.exit_code == 1, result.output
    (folder,) = tmp_path.iterdir()
    assert {"data.csv", "analysis.R", "port.py"} <= {path.name for path in folder.iterdir()}
    pytester.runpytest_subprocess("--r=replay", folder).assert_outcomes(failed=1)


def test_suite_that_the_port_lacks_is_an_error(tmp_path):
    result = fuzz("loess", "--port", "statsmodels", "--out", tmp_path)
    assert result.exit_code == 2
    assert "Cannot fuzz loess" in result.output
