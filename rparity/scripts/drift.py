"""What an upgrade of R changes, in the suites or in a user's script."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from rparity.audit.findings import Audit, Finding, Section
from rparity.audit.run import judge
from rparity.audit.suite import Case, Suite
from rparity.errors import MissingPackage, RInterrupted
from rparity.oracle import Answer, R
from rparity.scripts.comparison import changed, checksums, values_of
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing import judge_outcomes
from rparity.scripts.project import Setup
from rparity.scripts.r_script import RScript, Rscript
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
            _between(_changes(suite, case, before, after), (str(old.profile), str(new.profile))),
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


def drift_of_script(setup: Setup, profiles: tuple[str, str], settings: Settings) -> Audit:
    """Every result of the script, under both."""
    old, new = (RScript(setup, Rscript.find(profile)) for profile in profiles)
    before, after = old.run(), new.run()
    judge = judge_outcomes(before, after, settings)
    findings = _between(judge.findings, profiles)
    if after.drew_random and not after.effects and any(finding.verdict == "differ" for finding in findings):
        again = judge_outcomes(before, new.run(), settings).findings
        unseeded = changed(values_of(findings, "port_value"), values_of(again, "port_value"))
        detail = "{}   an unseeded random result: it changes from run to run. Call set.seed first."
        findings = tuple(
            replace(finding, verdict="error", detail=detail.format(finding.name))
            if finding.name in unseeded
            else finding
            for finding in findings
        )
    name = setup.name_of(setup.script)
    section = Section(
        setup.script.name,
        "",
        findings,
        after.sources[name],
        "live",
        warnings=tuple(dict.fromkeys(before.warnings + after.warnings)),
        checksums=checksums(setup, [*after.sources, *after.read]),
        environment=_environment(before, after),
        sides=profiles,
        figures=after.figures,
        sources=after.sources,
    )
    notes = (
        note.replace("in R:", f"in {profiles[0]}:").replace("the port", profiles[1]) for note in judge.notes
    )
    return Audit(f"{name} from {profiles[0]} to {profiles[1]}", (section,), (*notes, *settings.notes()))


def _between(findings: Iterable[Finding], profiles: tuple[str, str]) -> tuple[Finding, ...]:
    """The findings, speaking of the two profiles where a comparison speaks of R and the port."""

    def profile(side: re.Match[str]) -> str:
        return profiles[side[0] != "R"]

    return tuple(replace(finding, detail=_SIDE.sub(profile, finding.detail)) for finding in findings)


def _environment(before: Answer | Outcome, after: Answer | Outcome) -> dict[str, object]:
    old, new = before.environment, after.environment
    packages = {name: f"{old['packages'].get(name, 'none')} to {to}" for name, to in new["packages"].items()}
    return {**new, "R": f"{old['R']} to {new['R']}", "packages": packages}
