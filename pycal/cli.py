"""The ``pycal`` command. Heavy imports wait until a command runs, so that ``--help`` is quick."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pycal.errors import PycalError
from pycal.io.options import read_with_options, reading_options

if TYPE_CHECKING:
    from pycal.report.result import CalibrationReport

_FAMILIES = ("binomial", "poisson", "negbin", "gaussian", "Gamma", "ordinal", "multinomial")
_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


class _CouldNotRun(click.ClickException):
    exit_code = 2


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pycal")
def main() -> None:
    """R's regression and calibration results, without R."""


@main.command()
@click.argument("file", type=_INPUT)
@click.option(
    "--formula", metavar="F", help="Fit this R formula, such as 'died ~ age + sex', and validate it."
)
@click.option("--observed", metavar="COL", help="The column of outcomes, for predictions made elsewhere.")
@click.option(
    "--predicted",
    metavar="COL",
    multiple=True,
    help="The column of their predicted probabilities. Repeat it for one per level.",
)
@click.option("--validate", type=_INPUT, metavar="FILE", help="Judge the fitted formula on this other file.")
@click.option(
    "--event", metavar="LEVEL", help="The outcome that is predicted.  [default: 1, or the second level]"
)
@click.option("--family", type=click.Choice(_FAMILIES), help="The formula's family.  [default: binomial]")
@click.option("--link", metavar="NAME", help="The formula's link, such as probit.")
@click.option("--levels", metavar="A,B,C", help="The outcome's levels, in order.")
@click.option("--weights", metavar="COL", help="The column of weights or frequencies.")
@click.option("--subset", metavar="EXPR", help="Fit only these rows, such as 'age >= 18'.")
@click.option("--penalty", type=click.FloatRange(0), help="Fit by rms's lrm with this ridge penalty.")
@click.option("--group", metavar="COL", help="Set the values of this column, such as centres, side by side.")
@click.option(
    "--against",
    metavar="F|COL",
    multiple=True,
    help="Set another formula, or column of predictions, beside it. May be repeated.",
)
@click.option("--internal", is_flag=True, help="The predictions come from a model fitted to these same rows.")
@click.option(
    "-B", "rounds", type=click.IntRange(0), default=200, show_default=True, help="Bootstrap rounds."
)
@click.option(
    "--seed", type=int, default=1, show_default=True, help="R's seed for the bootstrap and residuals."
)
@click.option(
    "-o", "--output", type=_OUTPUT, metavar="FILE.html", help="Write the full report as one web page."
)
@click.option("--json", "json_file", type=_OUTPUT, metavar="FILE", help="Write the numbers as JSON.")
@reading_options
def report(file: Path, output: Path | None, json_file: Path | None, **choices: Any) -> None:
    """Check how well a model's predictions are calibrated.

    FILE is a CSV, TSV, Excel, Parquet, RDS, SAS, SPSS or Stata table. Give either --formula, or --observed
    with --predicted. The exit status is 0 when the report was made, and 2 when it could not be.
    """
    _check_choices(choices)
    for data in filter(None, (file, choices["validate"])):
        _check_outputs(data, [path for path in (output, json_file) if path])

    from rich.console import Console

    from pycal.report.output import write_all

    try:
        result = _make_report(file, choices)
        forms = {output: result.to_html, json_file: result.to_json}
        write_all({path: form() for path, form in forms.items() if path})
    except (PycalError, OSError) as error:
        raise _CouldNotRun(str(error)) from None
    except MemoryError:
        raise _CouldNotRun(f"There is not enough memory for a report on {file.name}.") from None
    # Redirected output may have an encoding that lacks the letters of a level's name.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    heading, _, body = str(result).partition("\n")
    console.print(heading, style="bold")
    console.print(body)
    console.print(
        f"\nThe plots are in {output}." if output else "\nAdd -o report.html for the plots.", style="dim"
    )


def _check_choices(choices: dict[str, Any]) -> None:
    given = {
        name for name, value in choices.items() if value is not None and value is not False and value != ()
    }
    if given & {"formula", "observed", "predicted"} not in ({"formula"}, {"observed", "predicted"}):
        raise click.UsageError("Give either --formula, or both --observed and --predicted.")
    family, by_level = choices["family"] or "binomial", len(choices["predicted"]) > 1
    has_levels = family in ("ordinal", "multinomial")
    if "formula" not in given and given & {"link", "validate", "subset", "penalty"}:
        raise click.UsageError("--link, --validate, --subset and --penalty go with --formula.")
    if "formula" not in given and "family" in given and not (by_level and has_levels):
        raise click.UsageError(
            "--family and --link go with --formula, but for ordinal or multinomial columns."
        )
    if "levels" in given and not (has_levels or by_level):
        raise click.UsageError(
            "--levels goes with --family ordinal or multinomial, or with several --predicted."
        )
    if "penalty" in given and (
        family not in ("binomial", "ordinal") or choices["link"] not in (None, "logit")
    ):
        raise click.UsageError("--penalty goes with a binomial or ordinal model with the logit link.")
    if by_level and "against" in given:
        raise click.UsageError("--against goes with --formula, or with one --predicted.")
    if {"internal", "validate"} <= given:
        raise click.UsageError("--validate is external, so it cannot go with --internal.")


def _check_outputs(file: Path, outputs: list[Path]) -> None:
    for path in outputs:
        if not path.parent.is_dir():
            raise click.UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and path.samefile(file):
            raise click.UsageError(f"Writing {path} would overwrite the data. Choose another name.")
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise click.UsageError("-o and --json name the same file.")


def _make_report(file: Path, choices: dict[str, Any]) -> "CalibrationReport":
    from pycal.formula.terms import names_used
    from pycal.report.from_file import Model, report_on_columns, report_on_formula

    formula, against, weights, subset = (
        choices[name] for name in ("formula", "against", "weights", "subset")
    )
    levels = [level.strip() for level in choices["levels"].split(",")] if choices["levels"] else []
    if len(set(levels)) < len(levels):
        raise click.UsageError("--levels names a level twice.")
    model = Model(
        choices["family"] or "binomial", choices["link"], levels, weights, subset, choices["penalty"]
    )
    options = {name: choices[name] for name in ("event", "seed", "group")}
    title = " on ".join(click.format_filename(path.name) for path in (file, choices["validate"]) if path)
    options |= {"B": choices["rounds"], "title": f"Calibration report: {title}"}
    needed: set[str] | None = set(filter(None, (weights, choices["group"])))
    assert needed is not None
    if formula is None:
        observed, predicted = choices["observed"], choices["predicted"]
        data = read_with_options(file, {observed, *predicted, *against, *needed}, choices)
        options["devel"] = "internal" if choices["internal"] else None
        return report_on_columns(data, observed, predicted, model, against, **options)
    for text in (formula, *against, *([f"~ I({subset})"] if subset else [])):
        needed = None if needed is None or (names := names_used(text)) is None else needed | set(names)
    data = read_with_options(file, needed, choices)
    new = choices["validate"] and read_with_options(choices["validate"], needed, choices)
    return report_on_formula(data, formula, model, new, against, **options)
