"""Write docs/digits.md from the shipped recordings: ``python docs/write_digits.py``."""

from pathlib import Path
from statistics import median
from typing import Any

from rparity.audit.run import run_suite
from rparity.audit.suite import Suite
from rparity.oracle import R
from rparity.ports import load_port
from rparity.suites import find_suites, shipped_recordings

INTRODUCTION = """\
# Digits of agreement with R

`python docs/write_digits.py` writes this page from the suites and R's recorded answers. A case's digits are
those of its worst element in any quantity, up to 16. The table gives the median and the worst case, and how
many of the cases that the port offers are within the suite's tolerances. The last column names the declared
deviations that are judged by an absolute allowance, because R is the inexact side: they count towards
agreeing, but not towards the digits. A case can also agree with no digits, where a value is zero but for
rounding. `rparity check SUITE --port PORT` has every quantity.

The tolerances, mostly 9 digits, suit a port that follows R's steps. statsmodels sets out to solve the same
problems, not to copy R, so it misses them wherever R stops short of the optimum or bins its data. Its worst
cases are aliased columns, separation and the like. It is compared on the quantities that it has.

| Method | Suite | pycal: median | worst | agree | statsmodels: median | worst | agree | Apart |
|---|---|--:|--:|--:|--:|--:|--:|---|
"""


def apart(suite: Suite) -> list[str]:
    return [quantity.name for quantity in suite.quantities if quantity.deviation and quantity.atol]


def cells(suite: Suite, port: Any) -> list[str]:
    with R(recordings=shipped_recordings(suite), mode="replay") as r:
        offered = [section for section in run_suite(suite, port, r) if section.verdict != "not offered"]
    if failed := [section for section in offered if section.verdict == "error"]:
        raise SystemExit(f"{suite.name}: {failed[0].findings[0].detail}")
    measured = (
        [f.digits for f in section.findings if f.digits is not None and f.name not in apart(suite)]
        for section in offered
    )
    if not (digits := [min(case) for case in measured if case]):
        return ["not offered", "", ""]
    agreeing = sum(section.verdict == "agree" for section in offered)
    return [f"{median(digits):.1f}", f"{min(digits):.1f}", f"{agreeing} of {len(offered)}"]


if __name__ == "__main__":
    ports = [load_port("pycal"), load_port("statsmodels")]
    rows = [
        [
            suite.title,
            f"`{suite.name}`",
            *(cell for port in ports for cell in cells(suite, port)),
            ", ".join(apart(suite)),
        ]
        for suite in find_suites()
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    Path(__file__).with_name("digits.md").write_text(INTRODUCTION + table, encoding="utf-8")
