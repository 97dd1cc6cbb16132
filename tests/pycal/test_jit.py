import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pycal

PACKAGE = Path(pycal.__file__).parent
FIRST_DRAW = "import pycal; print(pycal.__file__, pycal.Rng(1).runif(1)[0], sep='\\n')"


def test_kernels_run_where_no_cache_can_be_written(r, tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "pycal", ignore=shutil.ignore_patterns("__pycache__"))
    # A file where a folder is needed stops every user, root included.
    for source in list(copy.rglob("__init__.py")):
        source.with_name("__pycache__").touch()
    blocked = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(copy / "__pycache__"))
    output = subprocess.check_output(
        [sys.executable, "-c", FIRST_DRAW], cwd=tmp_path, env=os.environ | blocked, text=True
    )
    imported, draw = output.splitlines()
    assert Path(imported).parent.samefile(copy)
    assert float(draw) == pytest.approx(r("set.seed(1); runif(1)"), rel=1e-15)


def test_no_kernel_insists_on_a_cache():
    insisting = [file.name for file in PACKAGE.rglob("*.py") if b"cache=True" in file.read_bytes()]
    assert insisting == ["jit.py"]
