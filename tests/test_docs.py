"""The examples, and the Python in the README and docs, run as written."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
NEEDS_R = ("rparity.R(", "rparity.fuzz")


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def pages_with_code():
    for page in PAGES:
        if code := "\n".join(BLOCK.findall(page.read_text(encoding="utf-8"))):
            marks = [pytest.mark.live_r] * (any(text in code for text in NEEDS_R) or "def test_" in code)
            yield pytest.param(code, id=name_of(page), marks=marks)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("Agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("code", list(pages_with_code()))
def test_page_runs(code, r):
    names = {"__name__": "page"}
    exec(code, names)
    for name, test in names.items():
        if name.startswith("test_"):
            test(r)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=name_of)
def test_example_prints_or_draws(script, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path)])
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out or list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_declared_deviation_names_a_test_that_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs" / "deviations.md").read_text(encoding="utf-8")))
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/pycal/*.py"))
    assert named
    assert named - set(re.findall(r"def (test_\w+)", sources)) == set()
