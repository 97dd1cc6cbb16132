"""``rparity check``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rparity.cli.outputs import noise_option, reports_audit
from rparity.ports.reading import reading_options

if TYPE_CHECKING:
    from rparity.audit.findings import Audit


@click.command("check")
@click.argument("names", nargs=-1, metavar="[SUITE]...")
@click.option("--port", default="pycal", show_default=True, help="pycal, statsmodels or module:object.")
@click.option("--live", is_flag=True, help="Ask R instead of replaying its recorded answers.")
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    help="Your own data file: the suites that suit --formula run on it, against live R.",
)
@click.option("--formula", help="The model for --data, as in R.")
@click.option("--strict", is_flag=True, help="Anything that is not offered makes the verdict incomplete.")
@reading_options
@noise_option
@reports_audit
def command(
    names: tuple[str, ...],
    port: str,
    live: bool,
    data: Path | None,
    formula: str | None,
    strict: bool,
    noise: bool,
    **reading: Any,
) -> "Audit":
    """Check a port against R on the built-in suites, with their cases or with your own data."""
    if (data is None) != (formula is None) or (data is None and any(reading.values())):
        raise click.UsageError("--data and --formula go together, and the options for reading need them.")
    from rparity.audit.coverage import strictly
    from rparity.audit.findings import Audit, Section
    from rparity.audit.own_model import audit_model
    from rparity.audit.run import run_suite
    from rparity.oracle import R
    from rparity.ports import load_port
    from rparity.runtime.location import locate
    from rparity.suites import find_suites, shipped_recordings

    suites, methods = find_suites(names), load_port(port)
    if data is not None and formula is not None:
        from rparity.ports.user_model import read_model

        model = read_model(data, formula, reading)
        with R() as r:
            audit = audit_model(f"{port} against R on {data.name}", model, suites, methods, r, noise=noise)
        return strictly(audit) if strict else audit
    live = live or noise
    if live:
        locate()
    sections: list[Section] = []
    with R(recordings=shipped_recordings(suites[0]), mode="live" if live else "replay") as r:
        for suite in suites:
            r.store = shipped_recordings(suite)
            sections += run_suite(suite, methods, r, noise=noise)
    audit = Audit(f"{port} against R", tuple(sections))
    return strictly(audit) if strict else audit
