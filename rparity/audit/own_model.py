"""Auditing a port on a user's own data and formula."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rparity.audit.causes import context_of, with_causes
from rparity.audit.findings import Audit
from rparity.audit.noise import measure_noise
from rparity.audit.suite import Case, Model, Suite
from rparity.audit.trial import REFUSED, UNSTABLE, try_case
from rparity.errors import MissingPackage
from rparity.oracle import R


def audit_model(title: str, model: Model, suites: Iterable[Suite], port: Any, r: R, *, noise: bool) -> Audit:
    """Run every suite that suits the model. What cannot be judged goes into the notes, with the reason."""
    sections, notes = [], [f"The response was read as {model.response}, from {len(model.data)} rows."]
    for suite in suites:
        if suite.for_model is None or (inputs := suite.for_model(model)) is None:
            continue
        case = Case(model.formula, inputs)
        try:
            outcome, section = try_case(suite, case, port, r)
        except MissingPackage as error:
            outcome, section = str(error), None
        if section is None or outcome == REFUSED:
            notes.append(
                f"{suite.name} was not checked: {section.findings[0].detail if section else outcome}"
            )
            continue
        if outcome == UNSTABLE:
            unstable = [finding.name for finding in section.findings if finding.verdict != "agree"]
            notes.append(
                f"{suite.name} was not checked in {', '.join(unstable)}: R's own answer moves as much as the "
                "port's when the data changes in its last bit."
            )
            section = replace(section, findings=tuple(f for f in section.findings if f.verdict == "agree"))
        section = with_causes(section, context_of(inputs))
        sections.append(measure_noise(section, suite, case, r) if noise else section)
    return Audit(title, tuple(sections), tuple(notes))
