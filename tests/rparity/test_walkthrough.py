"""docs/walkthrough.md, followed step by step."""

import re
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from pycal_fixtures import load
from rparity.cli import main

PAGE = (Path(__file__).parents[2] / "docs/walkthrough.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def compare():
    return CliRunner().invoke(
        main, ["compare", "analysis.R", "port.py", "--patch", "fix.patch", "--budget", "600"]
    )


@pytest.mark.live_r
def test_the_walk_goes_as_written(pytester, monkeypatch):
    (analysis,), (port, fix, test), (shown,) = blocks("r"), blocks("py"), blocks("text")
    load("challenger").to_csv("launches.csv", index=False)
    for name, text in {"analysis.R": analysis, "port.py": port, "test_port.py": test}.items():
        Path(name).write_text(text)

    result = compare()
    assert result.exit_code == 1
    assert shown[shown.index("    First differs") :] in result.output

    subprocess.run(["git", "apply", "fix.patch"], check=True)
    assert Path("port.py").read_text() == re.sub(r"^model = .*\n", fix, port, flags=re.MULTILINE)
    assert compare().exit_code == 0
    pytester.runpytest_subprocess("--r=record").assert_outcomes(passed=1)

    monkeypatch.setenv("RPARITY_HOME", str(pytester.path / "no R here"))
    pytester.runpytest_subprocess("--r=replay").assert_outcomes(passed=1)
    Path("analysis.R").write_text(analysis.replace("binomial", 'binomial("probit")'))
    pytester.runpytest_subprocess("--r=replay").stdout.fnmatch_lines(["*pytest --r=record*"])
