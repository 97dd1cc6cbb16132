"""Comparing the two scripts of a folder, without the command line around it."""

from rparity.experiments.explain import Explainer
from rparity.scripts.comparison import compare_scripts
from rparity.scripts.project import set_up
from rparity.scripts.python_script import PythonScript
from rparity.scripts.r_script import RScript, Rscript
from rparity.scripts.settings import find_settings


def compare_folder(
    folder, *, analysis="analysis.R", port="port.py", digits=None, budget=0, patch=None, **options
):
    in_r, in_port = set_up([folder / analysis, folder / port], root=folder, timeout=120)
    settings = find_settings(folder / port, digits)
    return compare_scripts(
        RScript(in_r, Rscript.find()),
        PythonScript(in_port),
        settings,
        explain=Explainer(budget, patch),
        **options,
    )
