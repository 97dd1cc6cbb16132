"""``rparity drift``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rparity.cli.outputs import reports_audit, timeout_option
from rparity.runtime.profiles import DEFAULT_PROFILE

if TYPE_CHECKING:
    from rparity.audit.findings import Audit


@click.command("drift")
@click.argument("targets", nargs=-1, metavar="[ANALYSIS.R | SUITE...]")
@click.option("--from", "old", default="r4.3", show_default=True, help="The R profile before the upgrade.")
@click.option("--to", "new", default=DEFAULT_PROFILE, show_default=True, help="The R profile after it.")
@timeout_option
@reports_audit
def command(targets: tuple[str, ...], old: str, new: str, timeout: float) -> "Audit":
    """Run a script, or the suites, under two R profiles and report what changes."""
    from rparity.oracle import R
    from rparity.runtime.location import locate
    from rparity.scripts.drift import drift_of_script, drift_of_suites
    from rparity.scripts.project import set_up
    from rparity.scripts.settings import find_settings
    from rparity.suites import find_suites

    for profile in (old, new):
        locate(profile)
    if len(targets) == 1 and (script := Path(targets[0])).suffix:
        return drift_of_script(set_up([script], timeout=timeout)[0], (old, new), find_settings(script))
    with R(old, timeout=timeout) as before, R(new, timeout=timeout) as after:
        return drift_of_suites(find_suites(targets), before, after)
