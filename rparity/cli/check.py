"""``rparity check``."""

from typing import TYPE_CHECKING

import click

from rparity.cli.outputs import reports_audit

if TYPE_CHECKING:
    from rparity.audit.findings import Audit


@click.command("check")
@click.argument("names", nargs=-1, metavar="[SUITE]...")
@click.option("--port", default="pycal", show_default=True, help="pycal, statsmodels or module:object.")
@click.option("--live", is_flag=True, help="Ask R instead of replaying its recorded answers.")
@reports_audit
def command(names: tuple[str, ...], port: str, live: bool) -> "Audit":
    """Check a port against R on the built-in suites."""
    from rparity.audit.findings import Audit, Section
    from rparity.audit.run import run_suite
    from rparity.oracle import R
    from rparity.ports import load_port
    from rparity.runtime.location import locate
    from rparity.suites import find_suites, shipped_recordings

    suites, methods = find_suites(names), load_port(port)
    if live:
        locate()
    sections: list[Section] = []
    with R(recordings=shipped_recordings(suites[0]), mode="live" if live else "replay") as r:
        for suite in suites:
            r.store = shipped_recordings(suite)
            sections += run_suite(suite, methods, r)
    return Audit(f"{port} against R", tuple(sections))
