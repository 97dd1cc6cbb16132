"""The audit report of a pytest run: a section for each test that asserts parity."""

import pickle
import sys
from collections.abc import Generator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from rparity.audit.findings import Audit, Finding, Section
from rparity.diagnosis.evidence import Side
from rparity.oracle import Answer, R
from rparity.pytest_plugin.pairs import PairTest
from rparity.pytest_plugin.run import ParityRun
from rparity.report.formats import save_audit
from rparity.testing import observers


class _NotingR(R):
    """Keeps the latest answer to each piece of code."""

    @cached_property
    def answers(self) -> dict[str, Answer]:
        return {}

    def evaluate(self, code: str, *arguments: Any, **options: Any) -> Answer:
        self.answers[code] = answer = super().evaluate(code, *arguments, **options)
        return answer


class AuditReporter:
    """A test's section travels on its report, so the audit is whole under pytest-xdist too."""

    def __init__(self, run: ParityRun, files: dict[str, Path | None]) -> None:
        self.run, self.config = run, run.config
        self.files = {kind: path and path.absolute() for kind, path in files.items()}
        self.assertions: dict[str, Section] = {}
        self.sections: list[Section] = []
        run.oracle_class = _NotingR
        observers.append(self._note_assertion)
        self.config.add_cleanup(lambda: observers.remove(self._note_assertion))

    @property
    def answers(self) -> dict[str, Answer]:
        return self.run.oracle.answers if isinstance(self.run.oracle, _NotingR) else {}

    def _note_assertion(self, assertion: Section) -> None:
        """An assertion is known by its line. Of a property's many examples, the worst stands for all."""
        finding = assertion.findings[0]
        name = f"{finding.name}, line {sys._getframe(2).f_lineno}"
        # The plot needs plain numbers, and a port's own objects may not survive the trip from a worker.
        sides = [Side.of(finding.port_value), Side.of(finding.r_value)] if finding.verdict == "differ" else []
        port, r = (finding.port_value, finding.r_value) if sides and all(sides) else (None, None)
        assertion = replace(
            assertion,
            findings=(replace(finding, name=name, port_value=port, r_value=r),),
            causes=assertion.causes
            and tuple(replace(c, quantities=frozenset([name])) for c in assertion.causes),
        )
        earlier = self.assertions.get(name)
        if earlier is None or finding.verdict != "agree" or _rank(assertion) < _rank(earlier):
            self.assertions[name] = assertion

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if report.when == "call" or not report.passed:
            if section := self._section(item, report):
                report.rparity_section = pickle.dumps(section)
            self.answers.clear()
            self.assertions.clear()
        return report

    def _section(self, item: pytest.Item, report: pytest.TestReport) -> Section | None:
        if isinstance(item, PairTest) and item.section:
            return item.section
        assertions, answers = list(self.assertions.values()), list(self.answers.values())
        findings = [assertion.findings[0] for assertion in assertions]
        differing = [assertion for assertion in assertions if assertion.verdict == "differ"]
        if report.skipped and hasattr(report, "wasxfail"):
            findings = [_accepted(finding, report.wasxfail) for finding in findings]
        elif not report.failed:
            # A difference that the test expected and caught is not a finding.
            findings = [finding for finding in findings if finding.verdict == "agree"]
        uses_r = "r" in getattr(item, "fixturenames", ())
        if report.failed and not differing and (findings or uses_r):
            findings.append(Finding("test", "error", detail=report.longreprtext[-2000:]))
        elif report.skipped and uses_r and not findings:
            findings.append(Finding("skipped", "not offered"))
        if not findings:
            return None
        return Section(
            item.nodeid,
            "",
            tuple(findings),
            "\n\n".join(answer.code.strip() for answer in answers),
            " and ".join(sorted({answer.source for answer in answers})),
            differing[-1].causes if differing and report.failed else None,
            tuple(dict.fromkeys(text for answer in answers for text in answer.warnings)),
            {name: checksum for answer in answers for name, checksum in answer.checksums.items()},
            answers[-1].environment if answers else {},
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if section := getattr(report, "rparity_section", None):
            self.sections.append(pickle.loads(section))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            problem = Finding("collection", "error", detail=report.longreprtext[-2000:])
            self.sections.append(Section(report.nodeid, "", (problem,)))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if hasattr(self.config, "workerinput"):
            return
        sections = sorted(self.sections, key=lambda section: section.suite)
        if exitstatus == pytest.ExitCode.INTERRUPTED:
            sections.append(Section("pytest", "", (Finding("run", "error", detail="It was interrupted."),)))
        save_audit(Audit(f"The parity tests of {self.config.rootpath.name}", tuple(sections)), **self.files)


def _rank(assertion: Section) -> tuple[bool, float]:
    return assertion.verdict == "agree", assertion.findings[0].digits or 0.0


def _accepted(finding: Finding, reason: str) -> Finding:
    """An expected failure is a declared deviation."""
    if finding.verdict != "differ":
        return finding
    return replace(finding, verdict="agree", deviation=True, reason=reason, tolerance=None)
