"""``rparity audit``."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rparity.cli.outputs import reports_audit

if TYPE_CHECKING:
    from rparity.audit.findings import Audit, Section


@click.command("audit")
@click.argument("names", nargs=-1, metavar="[PAIR]...")
@click.option(
    "--project",
    type=click.Path(path_type=Path),
    default=".",
    help="The project's folder or pyproject.toml.  [default: the nearest]",
)
@click.option("--record", is_flag=True, help="Run R and store its side, so that later audits need no R.")
@click.option(
    "--replay", is_flag=True, help="Use recordings alone. One that is missing or stale is an error."
)
@click.option("--live", is_flag=True, help="Run R, whatever is recorded.")
@click.option(
    "--since",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="OLD.json",
    help="Say what changed in code, data, versions and numbers since an earlier --json.",
)
@click.option("--rscript", metavar="PATH", help="Run the R scripts with this Rscript.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1), help="Pairs to run at once.  [default: one for each core]"
)
@reports_audit
def command(
    names: tuple[str, ...],
    project: Path,
    since: Path | None,
    rscript: str | None,
    jobs: int | None,
    **modes: bool,
) -> "Audit":
    """Compare every pair of scripts that pyproject.toml lists, for one verdict and one report.

    R's side is replayed where its recording is up to date, and otherwise run.
    """
    asked = [mode for mode, wanted in modes.items() if wanted]
    if len(asked) > 1:
        raise click.UsageError("Give only one of --record, --replay and --live.")
    from dataclasses import replace
    from typing import cast

    from rparity.oracle import Mode
    from rparity.projects.pairs import find_project
    from rparity.projects.run import audit_project
    from rparity.report.changes import changes_since, read_audit
    from rparity.report.json_report import document_of

    earlier = since and read_audit(since)
    file, mode = find_project(project), cast(Mode, asked[0] if asked else "auto")
    rscript = rscript and (str(Path(rscript).absolute()) if "/" in rscript else rscript)
    # Where the user stands must not change how a script runs.
    with contextlib.chdir(file.parent):
        audit = audit_project(file, names, mode=mode, rscript=rscript, jobs=jobs, on_section=_progress)
    if not earlier:
        return audit
    changes = changes_since(earlier, document_of(audit))
    # A pair that was not asked for has not gone.
    return replace(audit, changes=tuple(c for c in changes if not names or c.text != "is no longer audited"))


def _progress(section: "Section") -> None:
    if sys.stderr.isatty():
        click.echo(f"{section.suite}: {section.verdict}", err=True)
