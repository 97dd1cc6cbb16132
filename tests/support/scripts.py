"""Comparing scripts without paying for a new Python, and its imports, each time."""

import contextlib
import warnings

from rparity.scripts.comparison import compare_scripts
from rparity.scripts.harvest import harvest
from rparity.scripts.python_script import PythonScript
from rparity.scripts.r_script import RScript
from rparity.scripts.settings import find_settings


class InProcess(PythonScript):
    def run(self):
        with contextlib.chdir(self.path.parent), warnings.catch_warnings(action="ignore"):
            return harvest(self.path, {"__name__": "__main__"}, [])


def compare_folder(folder, r, **options):
    port = folder / "port.py"
    return compare_scripts(
        RScript(folder / "analysis.R", r), InProcess(port, 60), find_settings(port), **options
    )
