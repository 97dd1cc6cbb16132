"""Why two scripts differ: the experiments, and the tests on the numbers that the code bears out."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console

from rparity.audit.causes import with_causes
from rparity.audit.findings import Section
from rparity.diagnosis.cause import Cause
from rparity.diagnosis.code import is_possible
from rparity.experiments.context import context_of
from rparity.experiments.inquiry import Inquiry, Results
from rparity.experiments.patches import as_diff
from rparity.experiments.wording import explanations_of
from rparity.scripts.comparison import Comparison

USUAL_SECONDS = 20.0


@dataclass(frozen=True)
class Explainer:
    """The experiments may take ``seconds``, and with none no script is varied. Fixes go to ``patch``."""

    seconds: float = USUAL_SECONDS
    patch: Path | None = None

    def __call__(self, comparison: Comparison, section: Section) -> Section:
        findings = sorted(section.findings, key=lambda finding: finding.context)
        names = list(dict.fromkeys(finding.name for finding in findings if finding.verdict == "differ"))
        with Console(file=sys.stderr).status("Looking for causes") as status, ThreadPoolExecutor(1) as pool:
            inquiry = Inquiry(
                comparison, self.seconds, lambda trials: status.update(f"Looking for causes: {trials} trials")
            )
            tested = pool.submit(lambda: with_causes(section, context_of(comparison)).causes or ())
            try:
                results = inquiry.run(names, lambda: _random(tested.result()))
            except Exception as error:
                # A changed script can leave anything behind. The verdict stands without its causes.
                comparison.notes.append(f"The search for causes failed: {error!r}")
                results = Results()
        causes = tuple(_borne_out(tested.result(), results, section))
        if results.is_cut_short:
            comparison.notes.append(
                f"The search for causes stopped after {self.seconds:g} s and {results.trials} trials. "
                "--budget gives it longer."
            )
        if self.patch and results.contents:
            self.patch.write_bytes(as_diff(results.contents, comparison.port.setup.root))
            mended = {name for found in results.fixes for name in found.effect.mended}
            count = sum(name in mended for name in names)
            comparison.notes.append(
                f"{self.patch} mends {count} of {len(names)} differences: git apply {self.patch}"
            )
        elif self.patch:
            comparison.notes.append(f"No fix was found, so {self.patch} was not written.")
        return replace(section, causes=causes, explanations=tuple(explanations_of(results, causes, names)))


def _random(causes: tuple[Cause, ...]) -> set[str]:
    """No argument mends a result that follows another random stream."""
    return {name for c in causes if c.tag == "random-stream" and not c.guess for name in c.quantities}


def _borne_out(causes: tuple[Cause, ...], results: Results, section: Section) -> Iterator[Cause]:
    """A guess needs code that could give it. Where an experiment has found the cause, that very code must."""
    proved = [found for found in (*results.fixes, *results.leads, *results.in_r) if found.proved]
    for cause in causes:
        changes = [
            c for found in proved if found.effect.explained & cause.quantities for c in found.effect.changes
        ]
        partings = [parting for name, parting in results.partings.items() if name in cause.quantities]
        trails = [trail for parting in partings for trail in (parting.r, parting.port)]
        code = "\n".join(
            statement.text for trail in trails for statement in (*trail.suspects, *trail.cleared)
        )
        # Once a column is seen to part, what the results after it look like is a symptom.
        is_later = all(
            p.values and p.values[0].is_column and p.port.start and p.port.start.place != p.port_place
            for p in partings
        )
        sizes = {len({atom.size for atom in p.values}) for p in partings if p.values}
        if not cause.says_why and partings and is_later and not (cause.tag == "rows-dropped" and 2 in sizes):
            continue
        if changes:
            code = "\n".join(
                change.source.edited(change.edits, *change.span) + change.note for change in changes
            )
        # Any two counts that differ by one have the ratio of two divisors, and any column could be weights.
        if not (cause.guess or changes or cause.tag in ("ddof", "weights-meaning")) or is_possible(
            cause.tag, code or "\n".join(section.sources.values())
        ):
            yield cause
