"""Fuzzing a user's own function against their own R code."""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hypothesis import strategies as st

from rparity.audit.suite import Inputs, Quantity, Suite
from rparity.errors import NothingCompared, ParityError
from rparity.fuzz.campaign import Campaign, run_campaign
from rparity.fuzz.reproduce import write_failure
from rparity.oracle import R
from rparity.report.terminal import explain


def fuzz(
    function: Callable[..., Any],
    r_code: str,
    inputs: st.SearchStrategy[Inputs] | Mapping[str, st.SearchStrategy[Any]],
    *,
    digits: float = 6,
    floor: float = 0.0,
    atol: float = 0.0,
    seconds: float = 10,
    cases: int | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> Campaign:
    """Look for inputs on which ``function(**inputs)`` differs from the value of ``r_code``.

    Raises ``ParityError`` with the smallest such inputs found, after writing them to the folder ``out``, if
    given, with scripts and a test. Otherwise returns the counts.

    >>> fuzz(lambda x: x.std(ddof=1), "sd(x)", {"x": numbers()}, cases=20).counts["agree"]
    20
    """
    __tracebackhide__ = True
    code = f"list(value = local({{\n{textwrap.dedent(r_code).strip()}\n}}))"
    suite = Suite("own", "the function", code, (Quantity("value", digits, floor, atol),), cases=tuple)
    strategy = st.fixed_dictionaries(dict(inputs)) if isinstance(inputs, Mapping) else inputs
    port = {"own": lambda **drawn: {"value": function(**drawn)}}
    with R() as r:
        campaign = run_campaign(
            suite, strategy, port, r, seed=seed, seconds=seconds, cases=cases, shrink_seconds=max(seconds, 5)
        )
        for failure in campaign.failures:
            lines = [f"The function differs from R after {campaign}.", explain(failure.section)]
            lines += [f"{name} =\n{value!r}" for name, value in failure.inputs.items()]
            if out is not None:
                lines.append(f"Written to {write_failure(suite, failure, _source(function), Path(out), r)}")
            raise ParityError("\n".join(lines))
    if not campaign.compared:
        raise NothingCompared(f"No values were compared in {campaign}. Does the R code run on these inputs?")
    return campaign


def _source(function: Callable[..., Any]) -> str:
    """Python that defines ``port``: an import where there is one, and otherwise a place to paste it."""
    module, name = getattr(function, "__module__", None), getattr(function, "__qualname__", "")
    file = getattr(inspect.getmodule(function), "__file__", None)
    if module and file and module != "__main__" and name.isidentifier():
        root = Path(file).resolve().parents[module.count(".") + (Path(file).stem == "__init__")]
        setup = f"import sys\n\nsys.path.append({str(root)!r})\nfrom {module} import {name} as function"
    elif name.rpartition(".")[2].isidentifier() and file:
        setup = f"\n{textwrap.dedent(inspect.getsource(function))}\n\nfunction = {function.__name__}"
    else:
        setup = "function = ...  # The function has no name to import. Put it here."
    return f'{setup}\n\n\ndef port(**inputs):\n    return {{"value": function(**inputs)}}\n'
