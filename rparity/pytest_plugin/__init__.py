"""The pytest plugin. It loads in every pytest run, so it imports the library only once a test uses R."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from rparity.pytest_plugin.run import ParityRun

if TYPE_CHECKING:
    from rparity.oracle import R

_RUN = pytest.StashKey[ParityRun]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rparity")
    group.addoption(
        "--r",
        choices=("replay", "live", "record"),
        help="Where R's answers come from: recordings alone, R itself, or R with its answers recorded. "
        "By default, recordings, and R for the rest if it is installed.",
    )
    for option, kind in (("--r-report", "one HTML file"), ("--r-json", "JSON"), ("--r-junit", "JUnit XML")):
        group.addoption(
            option, type=Path, metavar="FILE", help=f"Write the audit of the parity tests as {kind}."
        )
    parser.addini("r_timeout", "Seconds that one evaluation in R may take.", default="600")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "live_r: always asks R itself; skipped without R or under --r=replay.")
    config.stash[_RUN] = run = ParityRun(config)
    config.pluginmanager.register(run, "rparity-run")
    files = {"html": config.option.r_report, "json": config.option.r_json, "junit": config.option.r_junit}
    if any(files.values()):
        from rparity.pytest_plugin.audit import AuditReporter

        config.pluginmanager.register(AuditReporter(run, files), "rparity-audit")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.name != "pyproject.toml" or b"tool.rparity.audit" not in file_path.read_bytes():
        return None
    from rparity.pytest_plugin.pairs import Project

    return Project.from_parent(parent, path=file_path)


@pytest.fixture(scope="session")
def r(pytestconfig: pytest.Config) -> Iterator["R"]:
    """Evaluate R code on Python values: ``r("mean(x)", x=values)``. Usable under ``@given``."""
    with pytestconfig.stash[_RUN].open_oracle() as oracle:
        yield oracle
