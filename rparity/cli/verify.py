"""``rparity verify``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rparity.cli.outputs import digits_option, reports_audit

if TYPE_CHECKING:
    from rparity.audit.findings import Audit


@click.command("verify")
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@click.option("--port", required=True, metavar="MODULE", help="The port: a module's name or its file.")
@digits_option
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=60,
    show_default=True,
    help="Seconds that one call of the port may take.",
)
@reports_audit
def command(folder: Path, port: str, digits: float | None, timeout: float) -> "Audit":
    """Hold a Python port to the calls that `rparity capture` recorded. Needs no R."""
    from rparity.packages.port import open_port
    from rparity.packages.verify import verify

    return verify(open_port(folder, port, digits), timeout)
