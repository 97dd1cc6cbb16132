"""The audit of a Python port against an R script."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rparity.audit.findings import Audit, Finding, Section
from rparity.audit.noise import ROUNDS, with_noise
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.errors import RparityError, ScriptError
from rparity.files import sha256_of
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing import judge_outcomes
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.project import Setup
from rparity.scripts.python_script import PythonScript
from rparity.scripts.r_script import Rerun, RScript
from rparity.scripts.running import Started, start_both
from rparity.scripts.settings import Settings, as_setting


class Comparison:
    """One run of each side, and the findings on them. A script with side effects is never run again."""

    def __init__(
        self, analysis: RScript, port: PythonScript, settings: Settings, started: Started | None = None
    ) -> None:
        self.analysis, self.port, self.settings = analysis, port, settings
        self.notes: list[str] = []
        self.converged: Outcome | None = None
        self.in_r, self.in_port, self.port = (started or start_both(analysis, port, settings))()
        borrowed = self._hide_answers()
        judge = self.judged(self.in_port)
        # Values that look unrelated may be one value, apart by R's own stopping error.
        if any(finding.verdict in ("differ", "unchecked") for finding in judge.findings):
            self.converged = self.rerun(Rerun(tightened=True)) if self._repeats_itself() else None
            judge = self.judged(self.in_port) if self.converged else judge
        for file in borrowed:
            judge.findings = [
                finding for finding in judge.findings if not f"{finding.name}.".startswith(f"{file}.")
            ]
            detail = (
                "The port needs this file, which R writes. If it is data for both, add to "
                f"[tool.rparity.compare] in pyproject.toml:\n{as_setting('shared', file)}"
            )
            judge.findings.append(Finding(file, "unchecked", detail=detail))
        self.findings = tuple(judge.findings)
        self.notes += judge.notes

    def judged(self, port: Outcome) -> Judge:
        return judge_outcomes(self.in_r, port, self.settings, self.converged)

    def _hide_answers(self) -> list[str]:
        """An earlier run of R may have left its answers in the project. Returns those that the port needs."""
        answers = {file.name for file in self.in_r.written if not self.settings.rule("shared", file.name)}
        if not (seen := sorted(answers.intersection(self.in_port.read) - set(self.in_r.read))):
            return []
        paths = [self.port.setup.path_of(name) for name in seen]
        if self.in_port.effects or not all(
            any(map(path.is_relative_to, self.port.setup.copied)) for path in paths
        ):
            return seen
        without = replace(self.port, hidden=paths)
        try:
            self.in_port, self.port = without.run(), without
        except ScriptError:
            return seen
        self.notes.append(f"The port reads {', '.join(seen)}, which R writes, so it was run without that.")
        return []

    def _repeats_itself(self) -> bool:
        """Whether a rerun can show R's stopping error. Unseeded draws would be mistaken for it."""
        calls = {call for statement in self.in_r.statements for call in statement.calls}
        if not self.in_r.drew_random or "set.seed" in calls:
            return True
        # Some packages draw as they load, or to break ties, and no result depends on it.
        again = self.rerun(Rerun())
        return again is not None and all(
            finding.verdict != "differ" for finding in judge_outcomes(self.in_r, again, Settings()).findings
        )

    def rerun(self, rerun: Rerun) -> Outcome | None:
        """R's outcome under a change, or None if it must not be run again or fails so."""
        if self.in_r.effects:
            return None
        try:
            return self.analysis.run(rerun)
        except RparityError:
            return None

    def r_values(self, outcome: Outcome | None) -> dict[str, Any] | None:
        return (
            None
            if outcome is None
            else values_of(judge_outcomes(outcome, self.in_port, self.settings).findings, "r_value")
        )

    def section(self) -> Section:
        r, port = self.analysis.setup, self.port.setup
        own = [r.name_of(r.script), port.name_of(port.script)]
        sources = {**self.in_r.sources, **self.in_port.sources}
        port_code = "\n\n".join(
            text for name, text in sources.items() if name.partition(" cell ")[0] == own[1]
        )
        return Section(
            f"{r.script.name} and {port.script.name}",
            "",
            self.findings,
            sources.get(own[0], ""),
            "live",
            warnings=self.in_r.warnings,
            checksums=checksums(r, [*own, *sources, *self.in_r.read, *self.in_port.read]),
            environment={**self.in_r.environment, **self.in_port.environment},
            port_code=port_code,
            figures=self.in_r.figures,
            sources=sources,
        )


def values_of(findings: Iterable[Finding], side: str) -> dict[str, Any]:
    return {finding.name: getattr(finding, side) for finding in findings if finding.digits is not None}


def changed(first: Mapping[str, Any], second: Mapping[str, Any] | None) -> frozenset[str]:
    """The quantities that are different in another run. One that failed shows nothing."""
    return frozenset(
        name
        for name, value in (first if second is not None else {}).items()
        if not all(leaf.agrees for leaf in compare((second or {}).get(name), value, Tolerance()))
    )


def checksums(setup: Setup, names: Sequence[str]) -> dict[str, str]:
    return {
        name: sha256_of(setup.root / name) for name in dict.fromkeys(names) if (setup.root / name).is_file()
    }


def compare_scripts(
    analysis: RScript,
    port: PythonScript,
    settings: Settings,
    *,
    noise: bool = False,
    keep: Path | None = None,
    started: Started | None = None,
    explain: Callable[[Comparison, Section], Section] = lambda comparison, section: section,
) -> Audit:
    """Run both, and account for every result of R's. What the scripts wrote is saved in ``keep``.

    ``explain`` adds the causes to a section that differs.
    """
    comparison = Comparison(analysis, port, settings, started)
    section, notes = comparison.section(), comparison.notes
    if keep is not None:
        for side, outcome in (("r", comparison.in_r), ("port", comparison.in_port)):
            outcome.save(keep / side)
    if section.verdict == "differ":
        section = explain(comparison, section)
    if noise:
        nudged = (comparison.rerun(Rerun(noise_round=number)) for number in range(ROUNDS))
        repeats = [comparison.r_values(outcome) or {} for outcome in nudged if outcome and outcome.moved]
        section = with_noise(section, repeats)
        if not (repeats or comparison.in_r.effects):
            notes.append("R's noise was not measured: the script reads no fractions with R's own readers.")
    if noise or section.verdict == "differ":
        for name, outcome in (("The R script", comparison.in_r), ("The port", comparison.in_port)):
            notes += [f"{name} {effect}, so it was run only once." for effect in outcome.effects[:1]]
    names = (setup.name_of(setup.script) for setup in (port.setup, analysis.setup))
    return Audit(" against ".join(names), (section,), tuple(dict.fromkeys([*notes, *settings.notes()])))
