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
from rparity.audit.printed import say_the_same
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
    if details and quantity.printout and say_the_same(port_value, r_value):
        return Finding(name, "agree", None, tolerance, port_value=port_value, r_value=r_value)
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
        size=sum(comparison.size for comparison in comparisons),
        gap=max(comparison.gap for comparison in comparisons),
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
        reference=str(suite.reference),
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
    stand_ins = [q.reason for q in quantities if q.fallback and expected.get(q.name) is not None]
    findings = []
    for quantity in quantities:
        name = quantity.name
        mark = (expected.get("marks") or {}).get(name, {})
        if expected.get(name) is None:
            if reason := mark.get("dropped") or (stand_ins and not quantity.fallback and stand_ins[0]):
                findings.append(Finding(name, "waived", reason=reason, deviation=True))
        elif (value := values.get(name, NOT_OFFERED)) is NOT_OFFERED:
            findings.append(Finding(name, "not offered"))
        else:
            findings.append(_judge_marked(quantity, value, expected[name], mark))
    if not any(finding.tolerance or finding.verdict == "not offered" for finding in findings):
        return [Finding("quantities", "error", detail="R gave no value to compare.")]
    return findings


def _judge_marked(quantity: Quantity, value: Any, r_value: Any, mark: Mapping[str, Any]) -> Finding:
    """A value that the suite has edited is a declared deviation, and plain R's is compared beside it."""
    finding = judge(quantity.name, value, r_value, quantity)
    # Where R gives an empty vector, such as no warnings, the port's emptiness is an answer.
    if finding.verdict == "error":
        return replace(finding, verdict="agree", detail="")
    if "edited" in mark:
        finding = replace(finding, reason=mark["edited"], deviation=True)
    if mark.get("plain") is not None:
        bare = Quantity(quantity.name, floor=quantity.floor)
        finding = replace(finding, plain=judge(quantity.name, value, mark["plain"], bare).digits)
    return finding
