"""The captured calls as pytest tests."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from rparity.errors import ParityError
from rparity.packages.port import open_port
from rparity.packages.verify import Verification


def captured_tests(folder: str | os.PathLike[str], port: Any, *, timeout: float = 60) -> Callable[..., None]:
    """A test of each call in a folder that ``rparity capture`` wrote.

    Assign it to a name that pytest collects. ``folder`` leads from the calling file, or else from the working
    folder. ``port`` is a module or its name. A function that is not ported or never called fails, unless the
    settings waive it.
    """
    beside = Path(inspect.stack(0)[1].filename).parent / folder
    held = open_port(beside if beside.is_dir() else Path(folder), port)
    cases = []
    for name, function in held.captures.functions.items():
        verification = Verification(held, function, timeout)
        numbers = range(len(function.calls))
        cases += [pytest.param(verification, n, id=f"{name}-{n + 1}") for n in numbers]
        cases += [pytest.param(verification, None, id=name)] * (not numbers)

    @pytest.mark.parametrize(("function", "call"), cases)
    def test(function: Verification, call: int | None) -> None:
        __tracebackhide__ = True
        finding = function.finding
        if finding.verdict == "waived":
            pytest.skip(finding.reason)
        outcome = None if call is None else function.outcomes[call]
        if finding.verdict == "unchecked" or outcome is None:
            pytest.fail(f"{finding.name} is {finding.detail}", pytrace=False)
        if outcome.verdict == "differ" and finding.deviation:
            pytest.xfail(finding.reason)
        if outcome.verdict != "agree":
            causes = [
                each.text for each in function.explanations if each.proved and outcome is function.smallest
            ]
            raise ParityError("\n".join([function.described(outcome), *causes]))

    return test
