"""Running an R script or document under Rscript, in a private copy of its project."""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from rparity.errors import MissingPackage, RUnavailable, ScriptError
from rparity.objects import r_tightener, r_unfolder
from rparity.runtime.location import LOCALE, locate
from rparity.sandbox.run import SCRATCH, Job, Run, in_copy
from rparity.scripts.documents import DOCUMENTS, as_r_script
from rparity.scripts.project import Setup

if TYPE_CHECKING:
    from rparity.scripts.outcome import Outcome

_NO_PACKAGE = re.compile(r"there is no package called\s+\W([\w.]+)")
_STOPPED = re.compile(
    r"^Error(?: in .*? :|:)\s+(.*?)\n(?:Calls|In addition|Backtrace|Execution halted)", re.M | re.S
)


@cache
def _parts() -> dict[str, str]:
    own = {file.name: file.read_text("utf-8") for file in files(__package__).joinpath("r").iterdir()}
    return own | {"unfold.R": r_unfolder(), "tighten.R": r_tightener()}


@dataclass(frozen=True)
class Rscript:
    """The program, and the environment that it runs in. Only a pinned R has a ``profile``."""

    program: Path
    environment: Mapping[str, str] = field(repr=False)
    profile: str | None = None

    @classmethod
    def find(cls, profile: str | None = None, program: str | Path | None = None) -> "Rscript":
        """The user's own ``program``, as their shell would start it, or else an R that rparity knows."""
        if program is not None:
            if (found := shutil.which(program)) is None:
                raise RUnavailable(f"There is no program {program}. --rscript takes the path of an Rscript.")
            # Without any locale, R could not read text outside ASCII.
            return cls(Path(found).absolute(), {"LANG": LOCALE, **os.environ})
        installation = locate(profile)
        environment = installation.environment()
        for name in ("R_PROFILE_USER", "R_ENVIRON_USER"):
            environment.pop(name, None)
        return cls(installation.r_home / "bin" / "Rscript", environment, installation.profile)


@dataclass(frozen=True)
class Rerun:
    """How a run departs from the script as written.

    Each ``seed_change`` but 0 gives every ``set.seed`` another number, and each ``noise_round`` from 0 moves
    the data that the script reads by one rounding unit. ``tightened`` runs R's solvers to convergence, and
    ``models`` keeps what a diagnosis needs of each fit.
    """

    seed_change: int = 0
    noise_round: int = -1
    tightened: bool = False
    models: bool = False

    def as_r(self) -> str:
        values = {name: str(v).upper() if isinstance(v, bool) else f"{v}L" for name, v in vars(self).items()}
        return f"list({', '.join(f'{name} = {value}' for name, value in values.items())})"


AS_WRITTEN = Rerun()


@dataclass(frozen=True)
class RScript:
    setup: Setup
    rscript: Rscript

    def run(self, rerun: Rerun = AS_WRITTEN) -> "Outcome":
        return self.start(rerun)()

    def job(self, rerun: Rerun = AS_WRITTEN) -> Job:
        setup = self.setup
        # An editor on Windows may start the file with a byte order mark, at which Rscript would stop.
        is_document = setup.script.suffix.lower() in DOCUMENTS
        code = (
            as_r_script(setup.script)
            if is_document
            else setup.script.read_text("utf-8-sig", "surrogateescape")
        )
        environment = {
            **self.rscript.environment,
            "R_PROFILE": f"{SCRATCH}/watch.R",
            "RPARITY_SITE_PROFILE": self.rscript.environment.get("R_PROFILE", ""),
            "RPARITY_SCRIPT": in_copy(setup.script),
        }
        # The start-up files in the home folder are for the user's own R, and may not suit a pinned one.
        for variable, name in (("R_PROFILE_USER", ".Rprofile"), ("R_ENVIRON_USER", ".Renviron")):
            if self.rscript.profile and not (setup.folder / name).is_file():
                environment[variable] = os.devnull
        parts = _parts() | {"request.R": rerun.as_r()}
        return setup.job([str(self.rscript.program)], environment, files=parts, replaced={setup.script: code})

    def start(self, rerun: Rerun = AS_WRITTEN) -> Callable[[], "Outcome"]:
        """Start R, and return the function that waits for it."""
        run = Run(self.job(rerun))

        def finish() -> "Outcome":
            # pandas loads while the script runs.
            from rparity.scripts.r_record import RRecord, has_record
            from rparity.scripts.traces import Traces

            traces = Traces(self.setup, {})
            traces.remains = remains = run.wait()
            if remains.problem or not has_record(remains):
                self._fail(
                    remains.problem or "ended R before its results could be read.", remains.last_output()
                )
            return RRecord(self.setup, remains, traces).outcome()

        return finish

    def _fail(self, problem: str, output: str) -> None:
        name = self.setup.name_of(self.setup.script)
        if missing := _NO_PACKAGE.search(output.rpartition("Error")[2]):
            remedy = f"Run: rparity r add {missing[1]}" if self.rscript.profile else "Install it in that R."
            raise MissingPackage(
                f"{name} needs the R package {missing[1]!r}, which is not installed. {remedy}"
            )
        if stopped := _STOPPED.search(output):
            problem = f"stopped: {' '.join(stopped[1].split())}"
        raise ScriptError(name, problem.replace("failed with", "quit with"), output)
