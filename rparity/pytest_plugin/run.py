"""One pytest run's use of R: pointing the oracle at each test's recordings, and the closing summary."""

import os
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from rparity.oracle import Mode, R

FOLDER = "recordings"
_NO_LIVE_R = "needs live R"


class ParityRun:
    """What a test used travels on its report, so the summary is the same under pytest-xdist."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.mode: Mode = config.getoption("--r") or "auto"
        self.oracle: R | None = None
        self.oracle_class: type[R] | None = None
        self.item: pytest.Item | None = None
        self.counts: Counter[str] = Counter()
        self.stale: Counter[str] = Counter()
        self.used: set[str] = set()
        self.folders: set[str] = set()
        self.incomplete: set[str] = set()

    def open_oracle(self) -> "R":
        from rparity.oracle import R

        self.oracle = (self.oracle_class or R)(timeout=float(self.config.getini("r_timeout")))
        self._point_oracle()
        return self.oracle

    def _point_oracle(self) -> None:
        if self.oracle is None or self.item is None:
            return
        from rparity.recordings.store import Store

        if self.item.get_closest_marker("live_r"):
            self.oracle.store, self.oracle.mode = None, "live"
            return
        folder = _folder_of(self.item)
        command = f"pytest --r=record {os.path.relpath(self.item.path, self.config.invocation_params.dir)}"
        # A fixture shared by several modules is recorded with whichever used it first.
        siblings = tuple(path for path in folder.parent.glob("*/") if path != folder)
        self.oracle.store, self.oracle.mode = Store(folder, command, siblings), self.mode

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.item = item
        self._point_oracle()
        if item.get_closest_marker("live_r"):
            self._require_r()

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, Any, Any]:
        store = self.oracle and self.oracle.store
        is_property = hasattr(getattr(pyfuncitem.function, "hypothesis", None), "inner_test")
        if not (store and is_property and self.mode != "live" and "r" in pyfuncitem.fixturenames):
            return (yield)
        from rparity.pytest_plugin.examples import steady_examples

        with steady_examples(pyfuncitem, store, record=self.mode == "record"):
            return (yield)

    def _require_r(self) -> None:
        from rparity.errors import RUnavailable
        from rparity.runtime.location import locate

        if self.mode == "replay":
            pytest.skip(f"{_NO_LIVE_R}, and this is a replay")
        try:
            locate()
        except RUnavailable as error:
            if self.mode != "auto":
                raise
            pytest.skip(f"{_NO_LIVE_R}: {error}")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        usage: dict[str, Any] = {"folder": str(_folder_of(item)), "counts": {}, "stale": {}, "used": []}
        if self.oracle is not None:
            usage["counts"], usage["stale"] = dict(self.oracle.counts), dict(self.oracle.stale)
            self.oracle.counts.clear()
            self.oracle.stale.clear()
            if (store := self.oracle.store) is not None:
                usage["counts"]["written"] = len(store.written)
                usage["used"] = list(map(str, store.used))
                store.used.clear()
                store.written.clear()
        if item.get_closest_marker("live_r"):
            usage["live_r"] = True
        report.rparity = usage
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (usage := getattr(report, "rparity", None)) is None:
            return
        self.counts.update(usage["counts"])
        self.stale.update(usage["stale"])
        self.used.update(usage["used"])
        self.folders.add(usage["folder"])
        if report.skipped and _NO_LIVE_R in str(report.longrepr):
            self.counts["not run"] += 1
        elif not report.passed and "live_r" not in usage:
            self.incomplete.add(usage["folder"])

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        counts, unused = self.counts, self._unused()
        lines = []
        if counts["live"] or counts["replayed"]:
            lines.append(f"R's answers: {counts['live']} live, {counts['replayed']} replayed.")
        if self.mode == "record":
            lines.append(f"Recordings: {counts['written']} written, the rest unchanged.")
        if counts["unrecorded"]:
            lines.append(
                f"{counts['unrecorded']} answers are not recorded. To run without R: pytest --r=record"
            )
        if self.stale:
            lines.append("R was asked where a recording is out of date. To renew them: pytest --r=record")
            lines += [f"  {count} because {change}" for change, count in self.stale.most_common(20)]
        if counts["not run"]:
            lines.append(f"{counts['not run']} live tests did not run, because they need R itself.")
        if unused:
            lines.append(f"{len(unused)} unused recording{'s' * (len(unused) > 1)}, safe to delete:")
            lines += [f"  {os.path.relpath(path)}" for path in unused]
        if lines:
            terminalreporter.section("rparity")
            terminalreporter.write_line("\n".join(lines))

    def _unused(self) -> list[Path]:
        """The recordings that no test asked for, of modules that ran whole or no longer exist."""
        options = self.config.option
        narrowed = ("keyword", "markexpr", "deselect", "lf", "stepwise")
        if (
            self.mode == "live"
            or any(getattr(options, name, None) for name in narrowed)
            or any("::" in argument for argument in self.config.args)
            or (options.maxfail and self.incomplete)
        ):
            return []
        folders = {Path(folder) for folder in self.folders - self.incomplete}
        for root in {folder.parent for folder in folders}:
            folders |= {path for path in root.glob("*/") if not (root.parent / f"{path.name}.py").exists()}
        names = (f"{'?' * 12}-{'?' * 12}.json", f"examples-{'?' * 12}.json")
        recordings = (path for folder in folders for name in names for path in folder.glob(name))
        return sorted(path for path in recordings if str(path) not in self.used)


def _folder_of(item: pytest.Item) -> Path:
    return item.path.parent / FOLDER / item.path.stem
