"""Auditing a port on a user's own data and formula."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rparity.audit.causes import context_of, with_causes
from rparity.audit.findings import Audit, Finding, Section, Verdict
from rparity.audit.noise import measure_noise
from rparity.audit.port import method_of
from rparity.audit.suite import Case, Model, Suite
from rparity.audit.trial import FLIPS, REFUSED, SET_ASIDE, UNSTABLE, try_case
from rparity.errors import MissingPackage
from rparity.oracle import R

_UNSTABLE = "R's own answer moves as much as the port's when the data changes in its last bit"


def audit_model(title: str, model: Model, suites: Iterable[Suite], port: Any, r: R, *, noise: bool) -> Audit:
    """Run every suite that suits the model. What R cannot judge is waived, with the reason."""
    sections = []
    for suite in suites:
        if suite.for_model is not None and (inputs := suite.for_model(model)) is not None:
            sections.append(_section(suite, Case(model.formula, inputs), port, r, noise))
    note = f"The response was read as {model.response}, from {len(model.data)} rows."
    return Audit(title, tuple(sections), (note,))


def _section(suite: Suite, case: Case, port: Any, r: R, noise: bool) -> Section:
    def alone(verdict: Verdict, why: str) -> Section:
        finding = Finding(suite.title, verdict, reason=why if verdict == "waived" else "")
        return Section(suite.name, case.name, (finding,), notes=(f"{suite.name} was not checked: {why}",))

    if method_of(port, suite.name) is None:
        return Section(suite.name, case.name, (Finding(suite.title, "not offered"),))
    try:
        outcome, section = try_case(suite, case, port, r)
    except MissingPackage as error:
        return alone("not offered", str(error))
    if section is None:
        return alone("waived" if outcome.startswith(SET_ASIDE) else "not offered", outcome)
    if outcome in (REFUSED, FLIPS):
        return alone("waived", f"{outcome}: {section.findings[0].detail}")
    if outcome == UNSTABLE:
        findings = (
            Finding(f.name, "waived", reason=_UNSTABLE) if f.verdict == "differ" else f
            for f in section.findings
        )
        section = replace(section, findings=tuple(findings))
    section = with_causes(section, context_of(case.inputs))
    return measure_noise(section, suite, case, r) if noise else section
