"""``rparity compare``."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rparity.cli.outputs import digits_option, noise_option, reports_audit, rscript_option, timeout_option

if TYPE_CHECKING:
    from rparity.audit.findings import Audit, Section

_FOLDER = click.Path(file_okay=False, path_type=Path)


@contextmanager
def _lasting_objects() -> Iterator[None]:
    """For imports: the collector would search their objects again and again, and once more at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@click.command("compare")
@click.argument("analysis", type=click.Path(path_type=Path), metavar="R_FILE")
@click.argument("port", type=click.Path(path_type=Path), metavar="PORT")
@click.argument("arguments", nargs=-1, metavar="[-- ARGUMENT...]")
@digits_option
@click.option("--profile", help="The R profile to run, such as r4.3.")
@rscript_option
@click.option("--root", type=_FOLDER, help="The project's folder, of which each side gets a private copy.")
@click.option("--keep", type=_FOLDER, help="Save what the scripts wrote in this folder, under r/ and port/.")
@click.option(
    "--patch",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write the checked fixes to the port as a diff for git apply.",
)
@click.option(
    "--budget",
    type=click.FloatRange(0),
    default=20,
    show_default=True,
    help="Seconds for the experiments that look for causes. With 0, no script is varied.",
)
@timeout_option
@noise_option
@reports_audit
def command(
    analysis: Path,
    port: Path,
    arguments: tuple[str, ...],
    digits: float | None,
    profile: str | None,
    rscript: str | None,
    root: Path | None,
    keep: Path | None,
    patch: Path | None,
    budget: float,
    timeout: float,
    noise: bool,
) -> "Audit":
    """Run an R script or document and its Python port, check every result, and explain what differs."""
    from rparity.errors import RparityError
    from rparity.experiments.patches import clear
    from rparity.scripts.project import set_up
    from rparity.scripts.python_script import PythonScript
    from rparity.scripts.r_script import RScript, Rscript
    from rparity.scripts.running import start_both
    from rparity.scripts.settings import find_settings

    if analysis.suffix in (".py", ".ipynb"):
        raise RparityError(f"Give the R script first and the port second, got {analysis} first.")
    if profile and rscript:
        raise click.UsageError("Give --profile or --rscript, not both.")
    if patch:
        clear(patch)
    in_r, in_port = set_up([analysis, port], root=root, arguments=arguments, timeout=timeout)
    sides = RScript(in_r, Rscript.find(profile, rscript)), PythonScript(in_port), find_settings(port, digits)
    started = start_both(*sides)
    with _lasting_objects():
        from rparity.scripts.comparison import Comparison, compare_scripts

    def explain(comparison: Comparison, section: "Section") -> "Section":
        from rparity.experiments.explain import Explainer

        return Explainer(budget, patch)(comparison, section)

    return compare_scripts(*sides, noise=noise, keep=keep, started=started, explain=explain)
