"""The suites: a folder for each method, with its ``SUITES``, their cases and their R code."""

from collections.abc import Sequence
from pathlib import Path

from pycal_fixtures import RECORDINGS
from rparity.audit.suite import Suite
from rparity.discovery import public_modules
from rparity.errors import RparityError
from rparity.recordings.store import Store
from rparity.suites._tolerances import with_recorded_tolerances


def find_suites(names: Sequence[str] = ()) -> list[Suite]:
    """The named suites, or all of them."""
    return [with_recorded_tolerances(suite, file) for suite, file in stated_suites(names)]


def stated_suites(names: Sequence[str] = ()) -> list[tuple[Suite, Path]]:
    """Suites with the tolerances that they state for any input, each with the file that narrows them."""
    known = {
        suite.name: (suite, Path(module.__path__[0], "tolerances.json"))
        for module in public_modules(__name__)
        for suite in module.SUITES
    }
    for name in names:
        if name not in known:
            raise RparityError(f"There is no suite {name!r}. Choose from: {', '.join(sorted(known))}.")
    return [known[name] for name in dict.fromkeys(names or sorted(known))]


def shipped_recordings(suite: Suite) -> Store:
    return Store(RECORDINGS / suite.name, f"rparity record {suite.name}", reference=True)
