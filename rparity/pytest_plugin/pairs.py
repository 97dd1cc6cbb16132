"""The pairs of a ``pyproject.toml``, each as a test."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pytest

from rparity.audit.coverage import Coverage
from rparity.audit.findings import Section
from rparity.errors import RparityError
from rparity.projects.pairs import Pair, read_pairs


class Project(pytest.File):
    def collect(self) -> Iterator["PairTest"]:
        try:
            pairs = read_pairs(self.path)
        except RparityError as error:
            raise self.CollectError(str(error)) from error
        for pair in pairs:
            yield PairTest.from_parent(self, name=pair.name, pair=pair)


class PairTest(pytest.Item):
    """``section`` is there once it has run, for the audit report."""

    def __init__(self, *, pair: Pair, **node: Any) -> None:
        super().__init__(**node)
        self.pair = pair
        self.section: Section | None = None

    def runtest(self) -> None:
        from rparity.projects.run import audit_pair
        from rparity.report.terminal import explain

        with contextlib.chdir(self.pair.root):
            self.section = section = audit_pair(self.pair, self.config.getoption("--r") or "auto").section
        if section.verdict != "agree":
            verdict = f"Verdict: {section.verdict} ({Coverage.of([section])})"
            pytest.fail("\n".join([verdict, explain(section), *section.notes]), pytrace=False)

    def reportinfo(self) -> tuple[Any, int | None, str]:
        return self.path, 0, f"{self.pair.r} against {self.pair.port}"
