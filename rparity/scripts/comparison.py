"""The audit of a Python script against an R script."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rparity.audit.causes import with_causes
from rparity.audit.findings import Audit, Finding, Section
from rparity.audit.noise import ROUNDS, with_noise
from rparity.audit.run import judge
from rparity.audit.suite import Quantity
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.diagnosis.evidence import Context, Randomness
from rparity.files import sha256_of
from rparity.scripts.context import changed, models_of, tables_of
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing import Paired, Pairing
from rparity.scripts.python_script import PythonScript
from rparity.scripts.r_script import RScript
from rparity.scripts.settings import Settings

_MOST_LISTED = 40


def compare_scripts(
    analysis: RScript, port: PythonScript, settings: Settings, *, noise: bool = False
) -> Audit:
    """Run both, R first, and judge every quantity that they share."""
    code, port_code = read_code(analysis.path), read_code(port.path)
    in_r, in_port = analysis.run(), port.run()
    pairing = Pairing.of(in_r, in_port, settings)
    findings = judge_pairing(pairing)
    section = Section(
        f"{analysis.path.name} and {port.path.name}",
        "",
        findings,
        code,
        "live",
        warnings=in_r.warnings,
        checksums=checksums([analysis.path, port.path, *in_r.files, *in_port.files]),
        environment={**in_r.environment, **in_port.environment},
        port_code=port_code,
    )

    def r_values(outcome: Outcome) -> dict[str, Any]:
        return Pairing.of(outcome, in_port, settings).r_values

    notes = notes_on(pairing)
    if section.verdict == "differ":
        randomness = _randomness(
            pairing,
            (lambda change: r_values(analysis.run(seed_change=change))) if in_r.drew_random else None,
            (lambda: Pairing.of(in_r, port.run(), settings).port_values) if in_port.drew_random else None,
        )
        context = Context(tables_of(in_r, in_port), models_of(in_r), randomness)
        section = with_causes(section, context)
    elif _only_inputs(pairing, in_r.files):
        problem = "The scripts share only the data that they read. Name their results alike, or pair them."
        section = replace(section, findings=(*findings, Finding("results", "error", detail=problem)))
    if noise:
        repeats = [r_values(outcome) for outcome in map(analysis.run_nudged, range(ROUNDS)) if outcome]
        section = with_noise(section, repeats)
        if not repeats:
            notes.append("R's noise was not measured: the script reads no fractions with R's own readers.")
    return Audit(f"{port.path} against {analysis.path}", (section,), tuple(notes))


def read_code(script: Path) -> str:
    return script.read_text(encoding="utf-8", errors="replace")


def checksums(paths: Iterable[str | Path]) -> dict[str, str]:
    files = (Path(path).resolve() for path in paths)
    return {os.path.relpath(file): sha256_of(file) for file in files if file.is_file()}


def judge_pairing(pairing: Pairing) -> tuple[Finding, ...]:
    findings = []
    for paired in pairing.paired:
        finding = _judge(paired, pairing.settings)
        if finding.verdict == "error":
            pairing.skipped[finding.name] = "empty on both sides"
        else:
            findings.append(finding)
    return tuple(findings)


def _judge(paired: Paired, settings: Settings) -> Finding:
    name, quantity = paired.quantity.name, paired.quantity
    if (rule := settings.rule("tolerances", name)) and (limit := rule.tolerance):
        quantity = Quantity(name, limit.digits, limit.floor, limit.atol, rule.reason)
    finding = judge(name, paired.port, paired.r, quantity)
    deviation = settings.rule("deviations", name)
    if finding.verdict != "differ":
        return finding
    if deviation is None:
        return replace(finding, detail=finding.detail + _position_hint(paired))
    if deviation.tolerance is None:
        return replace(finding, verdict="agree", tolerance=None, reason=deviation.reason, deviation=True)
    limit = deviation.tolerance
    bounded = Quantity(name, limit.digits, limit.floor, limit.atol, deviation.reason, deviation=True)
    return replace(judge(name, paired.port, paired.r, bounded), detail=finding.detail)


def _position_hint(paired: Paired) -> str:
    if not (hasattr(paired.port, "axes") and hasattr(paired.r, "axes")):
        return ""
    if not compare(np.asarray(paired.port), np.asarray(paired.r), Tolerance())[0].agrees:
        return ""
    return "\n  By position the values agree. If the labels mean the same, pair them in pyproject.toml."


def notes_on(pairing: Pairing, sides: tuple[str, str] = ("R", "the port")) -> list[str]:
    """What was not paired or not compared, and why."""
    notes = []
    for side, names in zip(sides, (pairing.only_r, pairing.only_port), strict=True):
        if names:
            more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
            notes.append(f"Only in {side}: {', '.join(names[:_MOST_LISTED])}{more}")
    notes += [f"Not compared: {name} ({reason})" for name, reason in pairing.skipped.items()]
    return notes + pairing.settings.notes()


def _only_inputs(pairing: Pairing, files: Iterable[str]) -> bool:
    """Whether all that agrees is columns of the data files, while each script has results of its own."""
    headers = b""
    for file in filter(Path.is_file, map(Path, files)):
        with file.open("rb") as stream:
            headers += stream.readline(1 << 16)
    columns = [paired.quantity.name.partition(".")[2] for paired in pairing.paired]
    from_files = bool(columns) and all(column and column.encode() in headers for column in columns)
    return from_files and bool(pairing.only_r and pairing.only_port)


def _randomness(
    pairing: Pairing,
    rerun_r: Callable[[int], dict[str, Any]] | None,
    rerun_port: Callable[[], dict[str, Any]] | None,
) -> Randomness:
    """Run again each script that drew random numbers, and see what changes."""
    unseeded: dict[str, str] = {}
    follow_seed: frozenset[str] = frozenset()
    if rerun_port:
        unseeded = dict.fromkeys(changed(pairing.port_values, rerun_port), "the port")
    if rerun_r:
        for name in changed(pairing.r_values, lambda: rerun_r(0)):
            unseeded[name] = "either script" if name in unseeded else "the R script"
        # A count, such as a permutation test's, can come out the same under one other seed.
        follow_seed = changed(pairing.r_values, lambda: rerun_r(1)) or changed(
            pairing.r_values, lambda: rerun_r(2)
        )
    return Randomness(unseeded, follow_seed)
