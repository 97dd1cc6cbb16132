"""Write docs/digits.md from the shipped recordings: ``python docs/write_digits.py``."""

from pathlib import Path
from statistics import median
from typing import Any

from rparity.audit.coverage import Coverage
from rparity.audit.findings import Section
from rparity.audit.run import run_suite
from rparity.audit.suite import Reference, Suite
from rparity.oracle import R
from rparity.ports import load_port
from rparity.suites import find_suites, shipped_recordings

INTRODUCTION = """\
# Digits of agreement with R

`python docs/write_digits.py` writes this page from the suites and R's recorded answers. A case's digits are
those of its worst element in any quantity, up to 16.

| Column | Meaning |
|---|---|
| Median, worst | The digits of the median case, and of the worst |
| Cases that agree | Those within the [tolerances](suites.md#tolerances), of the cases that the port offers |
| Largest allowance | The largest absolute difference excused because R is inexact or a value is nearly 0 |
| With plain R | Where the reference is not plain R, the median of the digits shared with R as it comes |
| Accepted, waived | Results for which the suite [edits or drops R's answer](suites.md#references) |

The tolerances suit a port that follows R's steps. statsmodels sets out to solve the same
problems, not to copy R, so it misses them wherever R stops short of the optimum or bins its data. Its worst
cases are aliased columns, separation and the like. It is compared on the quantities that it has.

| Method | Suite | Reference | pycal: median | worst | Cases that agree | Largest allowance \
| With plain R | Accepted | Waived | statsmodels: median | worst | Cases that agree |
|---|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|
"""


def sections_of(suite: Suite, port: Any) -> list[Section]:
    with R(recordings=shipped_recordings(suite), mode="replay") as r:
        offered = [section for section in run_suite(suite, port, r) if section.verdict != "not offered"]
    if failed := [section for section in offered if section.verdict == "error"]:
        raise SystemExit(f"{suite.name}: {failed[0].findings[0].detail}")
    return offered


def worst_by_case(sections: list[Section], measure: str) -> list[float]:
    measured = (
        {getattr(finding, measure) for finding in section.findings if not finding.gap} - {None}
        for section in sections
    )
    return [min(case) for case in measured if case]


def agreement(sections: list[Section]) -> list[str]:
    if not (digits := worst_by_case(sections, "digits")):
        return ["not offered", "", ""]
    agreeing = sum(section.verdict == "agree" for section in sections)
    return [f"{median(digits):.1f}", f"{min(digits):.1f}", f"{agreeing} of {len(sections)}"]


def allowances(suite: Suite, sections: list[Section]) -> list[str]:
    gap = max(finding.gap for section in sections for finding in section.findings)
    counts = Coverage.of(sections)
    plain = worst_by_case(sections, "plain") * (suite.reference != Reference())
    return [
        f"{gap:.0e}" if gap else "",
        f"{median(plain):.1f}" if plain else "",
        str(counts.accepted or ""),
        str(counts.waived or ""),
    ]


def row_of(suite: Suite) -> str:
    ours, theirs = (sections_of(suite, load_port(name)) for name in ("pycal", "statsmodels"))
    cells = [suite.title, f"`{suite.name}`", suite.reference.kind]
    return f"| {' | '.join([*cells, *agreement(ours), *allowances(suite, ours), *agreement(theirs)])} |\n"


if __name__ == "__main__":
    table = "".join(map(row_of, find_suites()))
    Path(__file__).with_name("digits.md").write_text(INTRODUCTION + table, encoding="utf-8")
