"""Each folder of tests/ports holds an R script, a port and, first in cause.txt, why the port differs."""

import ast
from pathlib import Path

import pytest
from support.scripts import compare_folder

from rparity.diagnosis.cause import FIXES
from rparity.errors import ScriptError

pytestmark = pytest.mark.live_r

FOLDERS = sorted(path.parent for path in (Path(__file__).parents[1] / "ports").glob("*/cause.txt"))
UNDIAGNOSED = {"lowess-zero-residuals": "one smooth curve alone does not show how many passes made it"}


def cause_of(folder):
    return (folder / "cause.txt").read_text().split()[0]


def audit_of(folder, r):
    for node in ast.parse((folder / "port.py").read_text()).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("skmisc", "glum")):
            pytest.importorskip(node.module)
    return compare_folder(folder)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_known_port_gets_its_verdict_and_cause(folder, r):
    expected = cause_of(folder)
    if expected == "error-instead-of-missing":
        with pytest.raises(ScriptError, match="Extrapolation"):
            audit_of(folder, r)
        return
    audit = audit_of(folder, r)
    tags = [cause.tag for cause in audit.sections[0].causes or () if cause.tag]
    assert audit.verdict == ("agree" if expected == "none" else "differ")
    if folder.name in UNDIAGNOSED and not tags:
        pytest.xfail(UNDIAGNOSED[folder.name])
    assert tags[:1] == ([expected] if expected in FIXES else [])


def test_every_tag_has_a_known_port():
    assert set(filter(None, FIXES)) <= set(map(cause_of, FOLDERS))
