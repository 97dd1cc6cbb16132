"""What an upgrade of R changes, in the suites or in a user's script."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from rparity.audit.findings import Audit, Finding, Section
from rparity.audit.run import judge
from rparity.audit.suite import Case, Quantity, Suite
from rparity.compare.tolerance import Tolerance
from rparity.errors import MissingPackage, RInterrupted
from rparity.oracle import Answer, R
from rparity.scripts.comparison import checksums, judge_pairing, notes_on, read_code
from rparity.scripts.context import changed
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing import Pairing
from rparity.scripts.r_script import RScript
from rparity.scripts.settings import Settings

_SIDE = re.compile(r"(?<=  )(R|port)(?= )|(?<=only )(R|the port)(?= has)|(?<=and )the port|(?<=  )the port")


def drift_of_suites(suites: Iterable[Suite], old: R, new: R) -> Audit:
    """Each suite's cases under both, held to the tolerances that a port must meet."""
    with ThreadPoolExecutor(1) as beside:
        sections = [section for suite in suites for section in _suite_sections(suite, old, new, beside)]
    moved = dict.fromkeys(section.suite for section in sections if section.verdict == "differ")
    notes = [f"The upgrade changes: {', '.join(moved)}"] * bool(moved)
    return Audit(f"From {old.profile} to {new.profile}", tuple(sections), tuple(notes))


def _suite_sections(suite: Suite, old: R, new: R, beside: ThreadPoolExecutor) -> Iterator[Section]:
    for case in suite.cases():
        inputs = suite.inputs_of(case)
        earlier = beside.submit(old.evaluate, suite.r_code, inputs)
        try:
            after, before = new.evaluate(suite.r_code, inputs), earlier.result()
        except MissingPackage as error:
            yield Section(suite.name, "", (Finding(suite.title, "not offered", detail=str(error)),))
            return
        except RInterrupted as error:
            yield Section(suite.name, case.name, (Finding("R", "error", detail=str(error)),), suite.r_code)
            continue
        yield Section(
            suite.name,
            case.name,
            _between(_changes(suite, case, before, after), old, new),
            suite.r_code,
            "live",
            warnings=tuple(dict.fromkeys(before.warnings + after.warnings)),
            checksums=after.checksums,
            environment=_environment(before, after),
            sides=(str(old.profile), str(new.profile)),
        )


def _changes(suite: Suite, case: Case, before: Answer, after: Answer) -> Iterator[Finding]:
    if before.error is not None or after.error is not None:
        said = [
            "answers" if answer.error is None else f"stops ({answer.error})" for answer in (before, after)
        ]
        same = before.error is not None and after.error is not None
        yield Finding(
            "refusal", "agree" if same else "differ", detail=f"refusal   R {said[0]}   port {said[1]}"
        )
        return
    for quantity in suite.quantities_of(case):
        finding = judge(
            quantity.name, after.value.get(quantity.name), before.value.get(quantity.name), quantity
        )
        if finding.verdict != "error":
            yield replace(finding, deviation=False)


def drift_of_script(script: Path, old: R, new: R, settings: Settings) -> Audit:
    """Every variable that the script leaves, under both."""
    code = read_code(script)
    before, after = RScript(script, old).run(), RScript(script, new).run()
    pairing = Pairing.of(before, after, settings)
    # One program in two versions has no second stopping rule to allow for.
    pairing.paired = [
        replace(paired, quantity=Quantity(paired.quantity.name, Tolerance.digits, paired.quantity.floor))
        for paired in pairing.paired
    ]
    findings = _between(judge_pairing(pairing), old, new)
    if after.drew_random and any(finding.verdict == "differ" for finding in findings):
        unseeded = changed(
            pairing.port_values, lambda: Pairing.of(before, RScript(script, new).run(), settings).port_values
        )
        detail = "{}   an unseeded random result: it changes from run to run. Call set.seed first."
        findings = tuple(
            replace(finding, verdict="error", detail=detail.format(finding.name))
            if finding.name in unseeded
            else finding
            for finding in findings
        )
    sides = (str(old.profile), str(new.profile))
    section = Section(
        script.name,
        "",
        findings,
        code,
        "live",
        warnings=tuple(dict.fromkeys(before.warnings + after.warnings)),
        checksums=checksums([script, *after.files]),
        environment=_environment(before, after),
        sides=sides,
    )
    return Audit(f"{script} from {sides[0]} to {sides[1]}", (section,), tuple(notes_on(pairing, sides)))


def _between(findings: Iterable[Finding], old: R, new: R) -> tuple[Finding, ...]:
    """The findings, speaking of the two profiles where a comparison speaks of R and the port."""

    def profile(side: re.Match[str]) -> str:
        return str(old.profile if side[0] == "R" else new.profile)

    return tuple(replace(finding, detail=_SIDE.sub(profile, finding.detail)) for finding in findings)


def _environment(before: Answer | Outcome, after: Answer | Outcome) -> dict[str, object]:
    old, new = before.environment, after.environment
    packages = {name: f"{old['packages'].get(name, 'none')} to {to}" for name, to in new["packages"].items()}
    return {**new, "R": f"{old['R']} to {new['R']}", "packages": packages}
