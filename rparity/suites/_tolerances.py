"""The tolerances of the recorded cases, which are as tight as those cases support.

A suite states tolerances wide enough for any input, as the fuzzer and a user's data need. Each method's
``tolerances.json`` narrows them for its recorded cases, and can never widen them.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rparity.audit.findings import Finding, Section
from rparity.audit.run import judge
from rparity.audit.suite import Case, Quantity, Suite
from rparity.files import write_atomically

# Room for another CPU, BLAS or version of numpy and scipy.
_SPARE_DIGITS, _MOST_DIGITS = 2, 11
# An allowance above this stands for a solver's error and is set case by case. One below is for rounding.
_ROUNDING = 1e-9
# The margin and the least power of ten. R's own error, in a declared deviation, is alike on every machine.
_FOR_DEVIATIONS, _FOR_OTHERS = (2, -6), (10, -4)


def with_recorded_tolerances(suite: Suite, file: Path) -> Suite:
    """The suite, with its recorded cases held to the file's tolerances and to printouts' exact text."""

    def cases() -> Iterator[Case]:
        entry = _read(file).get(suite.name, {})
        for case in suite.cases():
            narrowed = tuple(_narrowed(quantity, case, entry) for quantity in suite.quantities)
            yield replace(case, quantities=narrowed + case.quantities)

    return replace(suite, cases=cases)


def _narrowed(quantity: Quantity, case: Case, entry: Mapping[str, Any]) -> Quantity:
    digits = entry.get("digits", {}).get(quantity.name, 0)
    atol = entry.get("atol", {}).get(quantity.name, {}).get(case.name, math.inf)
    return replace(
        quantity, digits=max(quantity.digits, digits), atol=min(quantity.atol, atol), printout=False
    )


def write_tolerances(suite: Suite, sections: Sequence[Section], file: Path) -> None:
    """Measure what the sections need. They must come from the suite as stated, and agree."""
    own = {(case.name, quantity.name) for case in suite.cases() for quantity in case.quantities}
    entry: dict[str, dict[str, Any]] = {"digits": {}, "atol": {}}
    for quantity in suite.quantities:
        findings = {
            section.case: finding
            for section in sections
            for finding in section.findings
            if finding.name == quantity.name and finding.tolerance and (section.case, finding.name) not in own
        }
        if quantity.atol > _ROUNDING:
            entry["atol"][quantity.name] = {case: _allowance(f, quantity) for case, f in findings.items()}
        elif findings and not quantity.fallback and (digits := _digits(list(findings.values()), quantity)):
            entry["digits"][quantity.name] = digits
    document = _read(file) | {suite.name: {key: value for key, value in entry.items() if value}}
    write_atomically(file, json.dumps(dict(sorted(document.items())), indent=1) + "\n")


def _digits(findings: Sequence[Finding], quantity: Quantity) -> int | None:
    for digits in range(_MOST_DIGITS, math.floor(quantity.digits), -1):
        stricter = replace(quantity, digits=digits + _SPARE_DIGITS)
        if all(_holds(finding, stricter) for finding in findings):
            return digits
    return None


def _allowance(finding: Finding, quantity: Quantity) -> float:
    """The least number of one digit that leaves the margin."""
    margin, least = _FOR_DEVIATIONS if quantity.deviation else _FOR_OTHERS
    powers = range(least, math.ceil(math.log10(quantity.atol)))
    sizes = (float(f"{digit}e{power}") for power in powers for digit in range(1, 10))
    fitting = (size for size in sizes if _holds(finding, replace(quantity, atol=size / margin)))
    return min(next(fitting, math.inf), quantity.atol)


def _holds(finding: Finding, quantity: Quantity) -> bool:
    return judge(finding.name, finding.port_value, finding.r_value, quantity).verdict != "differ"


def _read(file: Path) -> dict[str, Any]:
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
