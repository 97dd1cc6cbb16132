"""Running a port, a script or a notebook, in a private copy of its project."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rparity.errors import ScriptError
from rparity.sandbox.run import SCRATCH, Job, Run
from rparity.scripts.documents import Cell, cells_of
from rparity.scripts.project import Setup

if TYPE_CHECKING:
    from rparity.scripts.outcome import Outcome
    from rparity.scripts.traces import Traces


@dataclass(frozen=True)
class PythonScript:
    """A port. Its copy lacks the files in ``hidden``, and has those in ``given`` from elsewhere."""

    setup: Setup
    hidden: Sequence[Path] = ()
    given: Mapping[Path, Path] = field(default_factory=dict)

    def run(self) -> "Outcome":
        return self.start()()

    @property
    def cells(self) -> list[Cell]:
        return cells_of(self.given.get(self.setup.script, self.setup.script))

    def job(self, module: str = "rparity.scripts.python.harvest") -> Job:
        """``module`` is the program that runs the port."""
        return self.setup.job(
            [sys.executable, "-P", "-u", "-m", module, SCRATCH],
            # A plot window would wait for someone to close it.
            os.environ | {"MPLBACKEND": "Agg", "PYTHONPATH": _absolute(os.environ.get("PYTHONPATH", ""))},
            files={"cells.json": json.dumps([vars(cell) for cell in self.cells], ensure_ascii=False)},
            hidden=self.hidden,
            given=self.given,
        )

    def traces(self) -> "Traces":
        from rparity.scripts.traces import Traces

        script = self.setup.script
        return Traces(
            self.setup, {Path(f"{script} cell {c.number}"): c.source for c in self.cells if c.number}
        )

    def start(self) -> Callable[[], "Outcome"]:
        """Start Python, and return the function that waits for it."""
        run = Run(self.job())

        def finish() -> "Outcome":
            # pandas loads while the script runs.
            from rparity.scripts.python_record import PythonRecord

            setup, cells, traces = self.setup, self.cells, self.traces()
            traces.remains = remains = run.wait()
            if remains.problem or not (remains.scratch / "record").exists():
                problem = remains.problem or "ended Python before its variables could be read."
                raise ScriptError(setup.name_of(setup.script), problem, remains.last_output())
            return PythonRecord(setup, cells, traces).outcome()

        return finish


def _absolute(search_path: str) -> str:
    return os.pathsep.join(str(Path(entry).absolute()) for entry in search_path.split(os.pathsep) if entry)
