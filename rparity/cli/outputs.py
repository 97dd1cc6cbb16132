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
        from rparity.audit.findings import Audit, Finding, Section
        from rparity.report.formats import save_audit
        from rparity.report.terminal import print_audit

        save = functools.partial(save_audit, html=html, json=json, junit=junit)
        _refuse_overwriting([path for path in (html, json, junit) if path], options)
        name = click.get_current_context().command_path

        def failure(detail: str) -> Audit:
            return Audit(name, (Section(name, "", (Finding("run", "error", detail=detail),)),))

        # An earlier run's files must not stand for this one, even if this one is killed.
        old = {
            kind: path
            for kind, path in {"html": html, "json": json, "junit": junit}.items()
            if path and path.is_file()
        }
        if old:
            save_audit(failure("The run has not finished."), **old)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            audit = run(**options)
        except (Exception, KeyboardInterrupt) as error:
            save(failure(str(error) or repr(error)))
            raise
        print_audit(audit)
        save(audit)
        raise SystemExit(audit.exit_status)

    return command


def _refuse_overwriting(outputs: list[Path], options: dict[str, Any]) -> None:
    given = [part for value in options.values() for part in (value if isinstance(value, tuple) else [value])]
    taken = {Path(part).resolve() for part in given if isinstance(part, Path | str)}
    for path in outputs:
        if path.resolve() in taken:
            raise click.UsageError(f"Writing {path} would overwrite an input or another output.")
        taken.add(path.resolve())
