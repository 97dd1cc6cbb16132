"""The options that the auditing commands share."""

import functools
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rparity.audit.findings import Audit

_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)

noise_option = click.option(
    "--noise", is_flag=True, help="Move R's inputs by one rounding unit, and show the digits that R holds."
)
digits_option = click.option(
    "--digits",
    type=click.FloatRange(0, 17, min_open=True),
    help="The significant digits that must agree.  [default: 6, and whole numbers exactly]",
)
rscript_option = click.option(
    "--rscript", metavar="PATH", help="The Rscript of any R, to run in place of a pinned one."
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=300,
    show_default=True,
    help="Seconds that a script may take.",
)


def reports_audit(run: Callable[..., "Audit"]) -> Callable[..., None]:
    """Turn a function that returns an audit into a command that prints it, saves it and sets the status."""

    @click.option("--report", "html", type=_FILE, help="Write the audit report, one HTML file.")
    @click.option("--json", type=_FILE, help="Write the findings as JSON.")
    @click.option("--junit", type=_FILE, help="Write the findings as JUnit XML.")
    @functools.wraps(run)
    def command(*, html: Path | None, json: Path | None, junit: Path | None, **options: Any) -> None:
        outputs = [path for path in (html, json, junit) if path]
        _refuse_overwriting(outputs, options)
        # An earlier run's files must not stand for this one, even if this one is killed.
        for path in outputs:
            if path.is_file() and not path.absolute().is_relative_to("/dev"):
                path.resolve().unlink()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        failure = None
        try:
            audit = run(**options)
        except (Exception, KeyboardInterrupt) as error:
            failure = error
        from rparity.audit.findings import Audit, Finding, Section
        from rparity.report.formats import save_audit
        from rparity.report.terminal import print_audit

        if failure is None:
            print_audit(audit)
        else:
            name = click.get_current_context().command_path
            finding = Finding("run", "error", detail=str(failure) or repr(failure))
            audit = Audit(name, (Section(name, "", (finding,)),))
        save_audit(audit, html=html, json=json, junit=junit)
        raise failure or SystemExit(audit.exit_status)

    return command


def _refuse_overwriting(outputs: list[Path], options: dict[str, Any]) -> None:
    given = [part for value in options.values() for part in (value if isinstance(value, tuple) else [value])]
    taken = {Path(part).resolve() for part in given if isinstance(part, Path | str)}
    for path in outputs:
        if path.resolve() in taken:
            raise click.UsageError(f"Writing {path} would overwrite an input or another output.")
        taken.add(path.resolve())
