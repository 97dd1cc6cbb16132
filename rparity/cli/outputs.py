"""The output options that the auditing commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rparity.errors import RparityError

if TYPE_CHECKING:
    from rparity.audit.findings import Audit

_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def reports_audit(run: Callable[..., "Audit"]) -> Callable[..., None]:
    """Turn a function that returns an audit into a command that prints it, saves it and sets the status."""

    @click.option("--json", "json_file", type=_FILE, help="Write the findings as JSON.")
    @functools.wraps(run)
    def command(*, json_file: Path | None, **options: Any) -> None:
        from rparity.audit.findings import Audit, Finding, Section
        from rparity.files import write_atomically
        from rparity.report.json_report import render_json
        from rparity.report.terminal import print_audit

        def save(audit: Audit) -> None:
            if json_file:
                write_atomically(json_file, render_json(audit))

        try:
            audit = run(**options)
        except (RparityError, OSError) as error:
            # An earlier run's files must not stand for this one.
            name = click.get_current_context().command_path
            save(Audit(name, (Section(name, "", (Finding("run", "error", detail=str(error)),)),)))
            raise
        print_audit(audit)
        save(audit)
        raise SystemExit(audit.exit_status)

    return command
