"""Adding the diagnosis to a section that differs."""

from dataclasses import replace

import pandas as pd

from rparity.audit.findings import Section
from rparity.audit.suite import Inputs
from rparity.diagnosis.diagnose import diagnose
from rparity.diagnosis.evidence import Context, Randomness


def with_causes(section: Section, context: Context) -> Section:
    if section.verdict != "differ":
        return section
    # An accepted deviation is no evidence that the two sides agree.
    compared = [
        (finding.name, finding.port_value, finding.r_value, finding.tolerance)
        for finding in section.findings
        if finding.tolerance and not (finding.deviation and finding.verdict == "agree")
    ]
    if not compared:
        return section
    # Printed values that agree to their last place may still be apart.
    differing = {finding.name for finding in section.findings if finding.verdict == "differ"}
    return replace(section, causes=tuple(c for c in diagnose(compared, context) if c.quantities & differing))


def context_of(inputs: Inputs, *, drew_random: bool = True) -> Context:
    """What a case's inputs tell the diagnosis."""
    tables = [value for value in inputs.values() if isinstance(value, pd.DataFrame)]
    return Context(tables, randomness=None if drew_random else Randomness())
