"""``rparity compare``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rparity.cli.outputs import noise_option, reports_audit, timeout_option

if TYPE_CHECKING:
    from rparity.audit.findings import Audit


@click.command("compare")
@click.argument("analysis", type=click.Path(path_type=Path), metavar="ANALYSIS.R")
@click.argument("port", type=click.Path(path_type=Path), metavar="PORT.py")
@click.option("--profile", help="The R profile to run, such as r4.3.")
@timeout_option
@noise_option
@reports_audit
def command(analysis: Path, port: Path, profile: str | None, timeout: float, noise: bool) -> "Audit":
    """Run an R script and its Python port, compare their variables and name the cause of a difference."""
    from rparity.errors import RparityError
    from rparity.oracle import R
    from rparity.scripts.comparison import compare_scripts
    from rparity.scripts.python_script import PythonScript
    from rparity.scripts.r_script import RScript
    from rparity.scripts.settings import find_settings

    if analysis.suffix == ".py":
        raise RparityError(f"Give the R script first and the port second, got {analysis} first.")
    settings = find_settings(port)
    with R(profile, timeout=timeout) as r:
        return compare_scripts(RScript(analysis, r), PythonScript(port, timeout), settings, noise=noise)
