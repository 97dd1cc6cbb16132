"""Starting the two sides. This module loads nothing heavy, so that the scripts need not wait for pandas."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from rparity.scripts.python_script import PythonScript
from rparity.scripts.r_script import RScript
from rparity.scripts.settings import Settings

if TYPE_CHECKING:
    from rparity.scripts.outcome import Outcome

# It waits for both sides, and also returns the port with the files that it was given.
Started = Callable[[], tuple["Outcome", "Outcome", PythonScript]]


def start_both(analysis: RScript, port: PythonScript, settings: Settings) -> Started:
    """The two run at once, unless the port needs a file of R's or they might write the same one."""
    in_r = analysis.start()
    if not (analysis.setup.outside or any(rule.table == "shared" for rule in settings.rules)):
        in_port = port.start()
        return lambda: (in_r(), in_port(), port)

    def in_turn() -> tuple["Outcome", "Outcome", PythonScript]:
        outcome = in_r()
        shared = (file for file in outcome.written if settings.rule("shared", file.name))
        supplied = replace(port, given={port.setup.path_of(file.name): file.path for file in shared})
        return outcome, supplied.run(), supplied

    return in_turn
