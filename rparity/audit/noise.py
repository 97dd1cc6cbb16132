"""R's own noise: how many digits of its answer survive the last bit of its inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from rparity.audit.findings import Finding, Section
from rparity.audit.nudge import nudged_answers
from rparity.audit.suite import Case, Suite
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.oracle import R
from rparity.values import from_python, wire
from rparity.values.node import named_list

ROUNDS = 3


def measure_noise(section: Section, suite: Suite, case: Case, r: R) -> Section:
    """The section, with R's noise on the case's inputs. ``r`` must be live.

    Inputs that are all whole numbers carry no rounding error, so they have no noise to show.
    """
    inputs = suite.inputs_of(case)
    exact = wire.dump(named_list({name: from_python(inputs[name]) for name in sorted(inputs)}))
    answers = nudged_answers(r, suite.r_code, inputs, ROUNDS)
    return with_noise(
        section, [answer.value or {} for answer in answers if wire.dump(answer.inputs) != exact]
    )


def with_noise(section: Section, repeats: Iterable[Mapping[str, Any]]) -> Section:
    """The section, with the digits that each of R's values keeps in its worst repeat."""
    repeats = list(repeats)

    def measured(finding: Finding) -> Finding:
        if finding.digits is None or not repeats:
            return finding
        tolerance = finding.tolerance or Tolerance()
        comparisons = (compare(repeat.get(finding.name), finding.r_value, tolerance) for repeat in repeats)
        return replace(finding, noise=min(leaf.digits for leaves in comparisons for leaf in leaves))

    return replace(section, findings=tuple(map(measured, section.findings)))
