"""R's side of a pair: asked, replayed from its recording, or asked and recorded."""

import functools
import subprocess
from collections.abc import Callable
from pathlib import Path

from rparity.errors import MissingRecording, RparityError, RUnavailable
from rparity.oracle import Mode
from rparity.projects.pairs import Pair
from rparity.projects.recording import Recording
from rparity.runtime.libraries import visible_libraries
from rparity.scripts.outcome import Outcome
from rparity.scripts.project import Setup
from rparity.scripts.r_script import AS_WRITTEN, Rerun, RScript, Rscript

# A verdict can rest on these two runs. Any other serves only a diagnosis.
_RECORDED = {"as written": AS_WRITTEN, "tightened": Rerun(tightened=True)}
_MOST_CHANGES = 5


class RSide:
    """Stands in for an ``RScript``. ``notes`` say why R was asked although there is a recording."""

    def __init__(self, pair: Pair, setup: Setup, mode: Mode) -> None:
        self.setup, self.notes = setup, list[str]()
        self._pair, self._mode, self._recording = pair, mode, Recording(pair, setup)
        self._runs: dict[Rerun, Outcome | None] = {}
        self.source = "live"
        if mode == "record":
            self._record()
        elif mode != "live":
            self._replay()

    @functools.cached_property
    def _script(self) -> RScript:
        return RScript(self.setup, Rscript.find(self._pair.profile, _program(self._pair)))

    def run(self, rerun: Rerun = AS_WRITTEN) -> Outcome:
        return self.start(rerun)()

    def start(self, rerun: Rerun = AS_WRITTEN) -> Callable[[], Outcome]:
        if outcome := self._runs.get(rerun):
            return lambda: outcome
        if rerun in self._runs or self._mode == "replay":
            raise MissingRecording(f"{self._pair.r} was not recorded under this change.")
        return self._script.start(rerun)

    def _record(self) -> None:
        """Today's port may not need the tightened run, but a later one may."""
        runs = {"as written": self._script.run()}
        if not runs["as written"].effects:
            try:
                runs["tightened"] = self._script.run(_RECORDED["tightened"])
            except RparityError:
                self.notes.append(
                    "The R script stops when its solvers are tightened, so that run is not stored."
                )
        self._recording.save(runs)
        self._load()

    def _load(self) -> None:
        runs = self._recording.load()
        self._runs = {rerun: runs.get(name) for name, rerun in _RECORDED.items()}

    def _replay(self) -> None:
        problem = "It has no recording."
        if is_recorded := self._recording.file.exists():
            if not (changes := self._recording.changes(self._libraries)):
                self._load()
                self.source = "replayed"
                outside = (effect for effect in self.run().effects if effect.startswith(("opens", "starts")))
                self.notes += [
                    f"The R script {e}, and its recording cannot see a change there." for e in outside
                ]
                return
            more = f", and {len(changes) - _MOST_CHANGES} more" * (len(changes) > _MOST_CHANGES)
            problem = f"Its recording is out of date: {'; '.join(changes[:_MOST_CHANGES])}{more}."
        advice = "To record it, run: rparity audit --record"
        if self._mode == "replay":
            raise MissingRecording(f"{problem}\n{advice}")
        try:
            _ = self._script
        except RUnavailable as error:
            raise MissingRecording(f"{problem}\n{error}\n{advice}") from error
        self.notes += [f"{problem} R was asked instead. {advice}"] * is_recorded

    def _libraries(self, r_version: str, own_r: bool) -> list[Path]:
        """Where to look for newer packages: only in the kind of R that made the recording."""
        program = _program(self._pair)
        if program is None:
            return [] if own_r else visible_libraries(self._pair.profile, r_version)
        # renv's library shows only once the project's own code has run, and its lock file is watched instead.
        return [] if (self._pair.root / "renv.lock").exists() else _libraries_of(program)


def _program(pair: Pair) -> str | None:
    """A path is from the project, and a bare name is looked up as a shell would."""
    return pair.rscript and (str(pair.root / pair.rscript) if "/" in pair.rscript else pair.rscript)


@functools.cache
def _libraries_of(program: str) -> list[Path]:
    try:
        command = [program, "--no-init-file", "-e", "writeLines(.libPaths())"]
        listed = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    return list(map(Path, listed.splitlines()))
