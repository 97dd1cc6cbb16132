"""Adding the diagnosis to a section that differs."""

from dataclasses import replace
from typing import Any

import pandas as pd

from rparity.audit.findings import Finding, Section
from rparity.audit.suite import Inputs
from rparity.diagnosis.diagnose import diagnose
from rparity.diagnosis.evidence import Context, Randomness


def with_causes(section: Section, context: Context) -> Section:
    if section.verdict != "differ":
        return section
    # An accepted deviation is no evidence that the two sides agree.
    compared = [
        (finding.name, _port_value(finding), finding.r_value, finding.tolerance)
        for finding in section.findings
        if finding.tolerance and not (finding.deviation and finding.verdict == "agree")
    ]
    if not compared:
        return section
    differing = {finding.name for finding in section.findings if finding.verdict == "differ"}
    return replace(section, causes=tuple(c for c in diagnose(compared, context) if c.quantities & differing))


def _port_value(finding: Finding) -> Any:
    """Printed values that agree to their last place may still be apart, which no cause has to explain."""
    is_settled = finding.verdict == "agree" and finding.pairing == "printed words"
    return finding.r_value if is_settled else finding.port_value


def context_of(inputs: Inputs, *, drew_random: bool = True) -> Context:
    """What a case's inputs tell the diagnosis."""
    tables = [value for value in inputs.values() if isinstance(value, pd.DataFrame)]
    return Context(tables, randomness=None if drew_random else Randomness())
