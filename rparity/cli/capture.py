"""``rparity capture``."""

from pathlib import Path

import click

from rparity.cli.outputs import rscript_option, timeout_option


class _Capture(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """``--run`` takes every file up to the next option, as a shell's ``scripts/*.R`` gives them."""
        spelled: list[str] = []
        for argument in args:
            more = (
                spelled[-2:-1] == ["--run"]
                and not argument.startswith("-")
                and argument.lower().endswith(".r")
            )
            spelled += ["--run", argument] if more else [argument]
        return super().parse_args(ctx, spelled)


@click.command("capture", cls=_Capture)
@click.argument("source", nargs=-1, required=True)
@click.option(
    "--run",
    "scripts",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    metavar="FILE...",
    help="R scripts that call the functions, besides the tests and examples.",
)
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder for the calls."
)
@click.option("--profile", help="The R profile to run, such as r4.3.")
@rscript_option
@timeout_option
def command(
    source: tuple[str, ...],
    scripts: tuple[Path, ...],
    out: Path,
    profile: str | None,
    rscript: str | None,
    timeout: float,
) -> None:
    """Record the calls that an R package's tests and examples make of its functions.

    SOURCE is a package's folder, the name of an installed package, or R files of functions.
    """
    from rparity.packages.capture import capture, summary
    from rparity.packages.captures import save
    from rparity.packages.in_r import Source, open_code
    from rparity.scripts.r_script import Rscript

    if profile and rscript:
        raise click.UsageError("Give --profile or --rscript, not both.")
    with open_code(Source.of(source), Rscript.find(profile, rscript), timeout) as code:
        captures = capture(code, scripts, out)
    save(captures, out)
    click.echo("\n".join(summary(captures)))
    if next(captures.calls, None) is None:
        click.echo("Nothing was captured. Give scripts that call the functions with --run.")
        raise SystemExit(2)
