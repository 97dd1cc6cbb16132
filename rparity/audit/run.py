"""Running a suite's cases in R and in a port, and judging each quantity."""

import copy
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rparity.audit.causes import context_of, with_causes
from rparity.audit.findings import Finding, Section, Verdict
from rparity.audit.noise import measure_noise
from rparity.audit.port import NOT_OFFERED, method_of
from rparity.audit.suite import Case, Quantity, Suite
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.errors import NotOffered, RparityError
from rparity.oracle import Answer, R

REFUSAL = "refusal"
# Python raises these for a slip in the port's code. They are no considered refusal of an input.
_SLIPS = (AttributeError, IndexError, KeyError, NameError, TypeError, UnboundLocalError, ZeroDivisionError)


def judge(name: str, port_value: Any, r_value: Any, quantity: Quantity) -> Finding:
    """Compare one quantity."""
    tolerance = Tolerance(quantity.digits, quantity.floor, quantity.atol)
    comparisons = compare(port_value, r_value, tolerance, name)
    details = [comparison.detail for comparison in comparisons if not comparison.agrees]
    if not any(comparison.size for comparison in comparisons):
        return Finding(name, "error", detail=f"{name}   both sides are empty, so nothing was compared")
    return Finding(
        name,
        "differ" if details else "agree",
        min(comparison.digits for comparison in comparisons),
        tolerance,
        "\n".join(details[:5]),
        quantity.reason,
        quantity.deviation,
        port_value,
        r_value,
    )


def run_suite(suite: Suite, port: Any, r: R, *, noise: bool = False) -> Iterator[Section]:
    """A section for each case, or a single one if the port lacks the method. ``noise`` needs live R."""
    if method_of(port, suite.name) is None:
        yield Section(suite.name, "", (Finding(suite.title, "not offered"),))
        return
    for case in suite.cases():
        section = run_case(suite, case, port, r)
        yield measure_noise(section, suite, case, r) if noise and section.source == "live" else section


def run_case(suite: Suite, case: Case, port: Any, r: R) -> Section:
    """Ask R and the port, compare their answers and diagnose a difference."""
    try:
        answer = r.evaluate(suite.r_code, suite.inputs_of(case))
    except RparityError as error:
        return Section(suite.name, case.name, (Finding("R", "error", detail=str(error)),), suite.r_code)
    context = context_of(suite.inputs_of(case), drew_random=answer.drew_random)
    return with_causes(judge_case(suite, case, port, answer), context)


def judge_case(suite: Suite, case: Case, port: Any, answer: Answer) -> Section:
    """Compare the port with an answer that R has already given."""
    return Section(
        suite.name,
        case.name,
        tuple(_findings(suite, case, method_of(port, suite.name), answer)),
        suite.r_code,
        answer.source,
        warnings=answer.warnings,
        checksums=answer.checksums,
        environment=answer.environment,
    )


def _findings(suite: Suite, case: Case, method: Callable[..., Any] | None, answer: Answer) -> list[Finding]:
    if (answer.error is not None) != case.refused:
        problem = f"R stopped: {answer.error}" if answer.error is not None else "R did not refuse this input"
        return [Finding("R", "error", detail=problem)]
    if method is None:
        return [Finding(suite.title, "not offered")]
    try:
        with warnings.catch_warnings(action="ignore"):
            # A port that changes its arguments must not change the next case.
            values = method(**copy.deepcopy(suite.inputs_of(case)))
    except NotOffered as reason:
        return [Finding(suite.title, "not offered", detail=str(reason))]
    except (Exception, SystemExit) as error:
        failure = f"the port raised {type(error).__name__}: {error}"
        if not case.refused:
            return [Finding(REFUSAL, "differ", detail=f"R answered, but {failure}")]
        verdict: Verdict = "differ" if type(error) in _SLIPS else "agree"
        return [Finding(REFUSAL, verdict, detail=f"R stopped ({answer.error}), and {failure}")]
    if case.refused:
        return [Finding(REFUSAL, "differ", detail=f"R stopped ({answer.error}), but the port answered")]
    return _compared(suite.quantities_of(case), values, answer.value)


def _compared(quantities: tuple[Quantity, ...], values: Any, expected: Any) -> list[Finding]:
    for side, result in (("The port", values), ("The R code", expected)):
        if not isinstance(result, Mapping):
            problem = f"{side} must return its quantities by name, but gave a {type(result).__name__}."
            return [Finding("quantities", "error", detail=problem)]
    findings = []
    for quantity in quantities:
        if (r_value := expected.get(quantity.name)) is None:
            continue
        if (value := values.get(quantity.name, NOT_OFFERED)) is NOT_OFFERED:
            findings.append(Finding(quantity.name, "not offered"))
            continue
        finding = judge(quantity.name, value, r_value, quantity)
        # Where R gives an empty vector, such as no warnings, the port's emptiness is an answer.
        findings.append(
            replace(finding, verdict="agree", detail="") if finding.verdict == "error" else finding
        )
    if all(finding.verdict == "agree" and finding.digits is None for finding in findings):
        return [Finding("quantities", "error", detail="R gave no value to compare.")]
    return findings
