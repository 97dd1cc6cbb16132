"""The suites: a folder for each method, with its ``SUITES``, their cases and their R code."""

from collections.abc import Sequence

from pycal_fixtures import RECORDINGS
from rparity.audit.suite import Suite
from rparity.discovery import public_modules
from rparity.errors import RparityError
from rparity.recordings.store import Store


def find_suites(names: Sequence[str] = ()) -> list[Suite]:
    """The named suites, or all of them."""
    known = {suite.name: suite for module in public_modules(__name__) for suite in module.SUITES}
    for name in names:
        if name not in known:
            raise RparityError(f"There is no suite {name!r}. Choose from: {', '.join(sorted(known))}.")
    return [known[name] for name in dict.fromkeys(names or sorted(known))]


def shipped_recordings(suite: Suite) -> Store:
    return Store(RECORDINGS / suite.name, f"rparity record {suite.name}")
