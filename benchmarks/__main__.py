"""Time pycal beside live R and the Python peers: ``python -m benchmarks [NAME...]``."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from benchmarks.measure import measure
from benchmarks.tables import HEADER, table_line
from rparity import R
from rparity.discovery import public_modules


@click.command()
@click.argument("names", nargs=-1)
@click.option("--goals", is_flag=True, help="Only the rows that have a goal of their own, at that size.")
@click.option("--max-rows", type=int, default=10**9, help="Leave out larger inputs.")
@click.option("--min-rows", type=int, default=0, help="Leave out smaller inputs.")
@click.option("--seed", type=int, help="By default, fresh data.")
@click.option("--json", "json_file", type=click.Path(path_type=Path), help="Append each result as a line.")
def main(
    names: tuple[str, ...],
    goals: bool,
    max_rows: int,
    min_rows: int,
    seed: int | None,
    json_file: Path | None,
) -> None:
    """Run the rows whose name or file contains one of NAMES. Exits with 1 if pycal's answer differs."""
    differs = False
    click.echo(HEADER)
    with R(timeout=900) as r:
        for module in public_modules("benchmarks.rows"):
            for row in module.ROWS:
                if names and not any(
                    name in f"{module.__name__.split('.')[-1]} {row.name}" for name in names
                ):
                    continue
                sizes = row.sizes[-1:] * bool(row.goals) if goals else row.sizes
                for n in (n for n in sizes if min_rows <= n <= max_rows):
                    result = measure(row, n, r, seed)
                    differs |= not result.agrees
                    click.echo(table_line(result))
                    if json_file:
                        with json_file.open("a") as file:
                            file.write(json.dumps(asdict(result)) + "\n")
    raise SystemExit(differs)


main()
