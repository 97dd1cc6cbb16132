"""``rparity fuzz``."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rparity.cli.outputs import reports_audit, rscript_option
from rparity.errors import RparityError

if TYPE_CHECKING:
    from rparity.audit.findings import Audit

_PORT_SOURCE = """from rparity.audit.port import method_of
from rparity.ports import load_port

port = method_of(load_port({port!r}), {suite!r})"""


@click.command("fuzz")
@click.argument("names", nargs=-1, metavar="[SUITE]... | DIR")
@click.option("--port", default="pycal", show_default=True, help="pycal, statsmodels or module:object.")
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), help="Time for all suites.  [default: 60]"
)
@click.option("--cases", type=click.IntRange(1), help="Cases for each suite, instead of or besides a time.")
@click.option("--seed", default=0, show_default=True, help="The same seed draws the same cases.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="fuzz-failures",
    show_default=True,
    help="Where a difference's data, scripts and regression test go.",
)
@click.option("--keep-going", is_flag=True, help="Go on past a suite's differences, and shrink none.")
@click.option("--add", is_flag=True, help="With a DIR: add the smallest differing calls to its captures.")
@rscript_option
@reports_audit
def command(
    names: tuple[str, ...],
    port: str,
    seconds: float | None,
    cases: int | None,
    seed: int,
    out: Path,
    keep_going: bool,
    add: bool,
    rscript: str | None,
) -> "Audit":
    """Run a port beside live R on generated inputs, and shrink any difference.

    With a DIR that `rparity capture` wrote, the inputs are variations of the captured calls.
    """
    budget = seconds or (float("inf") if cases else 60)
    if len(names) == 1 and (add or rscript or "/" in names[0] or Path(names[0], "captures.json").exists()):
        from rparity.packages.fuzz import fuzz_folder

        if keep_going:
            raise click.UsageError("--keep-going goes with suites, and not with a folder of captures.")
        return fuzz_folder(Path(names[0]), port, rscript, seed=seed, seconds=budget, cases=cases, add=add)
    if add or rscript:
        raise click.UsageError("--add and --rscript go with a folder of captures.")
    from rparity.audit.causes import context_of, with_causes
    from rparity.audit.findings import Audit, Finding, Section
    from rparity.audit.port import method_of
    from rparity.errors import MissingPackage
    from rparity.fuzz.campaign import run_campaign
    from rparity.fuzz.inputs import find_strategies
    from rparity.fuzz.reproduce import write_failure
    from rparity.oracle import R
    from rparity.ports import load_port
    from rparity.suites import find_suites

    methods, strategies = load_port(port), find_strategies()
    suites = [
        suite for suite in find_suites(names) if suite.name in strategies and method_of(methods, suite.name)
    ]
    if lacking := sorted(set(names) - {suite.name for suite in suites}):
        raise RparityError(f"Cannot fuzz {', '.join(lacking)}: {port} lacks it, or it has fixed cases only.")
    end = time.monotonic() + budget
    sections, notes = [], []
    with R() as r:
        for position, suite in enumerate(suites):
            left = max(end - time.monotonic(), 0)
            try:
                campaign = run_campaign(
                    suite,
                    strategies[suite.name],
                    methods,
                    r,
                    seed=seed,
                    seconds=left / (len(suites) - position),
                    cases=cases,
                    shrink_seconds=min(max(left / 3, 1), 30),
                    keep_going=keep_going,
                )
            except MissingPackage as error:
                if names:
                    raise
                notes.append(f"{suite.name} was not fuzzed. {error}")
                continue
            click.echo(f"{suite.name}: {campaign}", err=True)
            notes.append(f"{suite.name}: {campaign}")
            for failure in campaign.failures:
                folder = write_failure(
                    suite, failure, _PORT_SOURCE.format(port=port, suite=suite.name), out, r
                )
                notes.append(f"  {'One' if keep_going else 'The smallest'} is in {folder}")
                sections.append(with_causes(failure.section, context_of(failure.inputs)))
            if campaign.compared and not campaign.failures:
                agreed = Finding(f"{campaign.compared} cases", "agree")
                sections.append(Section(suite.name, "fuzzed", (agreed,), suite.r_code, "live"))
    return Audit(f"{port} against R, fuzzed with seed {seed}", tuple(sections), tuple(notes))
