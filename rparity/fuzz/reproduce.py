"""Writing a failure out as data, an R script, a Python script and a regression test."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from rparity.audit.run import REFUSAL
from rparity.audit.suite import Suite
from rparity.files import write_atomically
from rparity.fuzz.campaign import Failure
from rparity.oracle import R
from rparity.recordings.key import Key
from rparity.recordings.store import Store
from rparity.values import from_python

_ASSIGNMENTS = Path(__file__).with_name("assignments.R").read_text(encoding="utf-8")
_IMPORTS = "import numpy as np\nimport pandas as pd\nfrom numpy import inf, nan\n"


def write_failure(suite: Suite, failure: Failure, port_source: str, out: Path, r: R) -> Path:
    """Write the files to a new folder in ``out``. ``port_source`` is Python that defines ``port``."""
    inputs = failure.inputs
    folder = out / f"{suite.name}-{Key(suite.r_code, from_python(inputs)).checksum[:8]}"
    test = folder / f"test_{folder.name.replace('-', '_')}.py"
    code = textwrap.dedent(suite.r_code).strip()
    arguments = "".join(f"    {name!r}: {literal(value)},\n" for name, value in inputs.items())
    python = f"{_IMPORTS}\n{port_source}\n\nINPUTS = {{\n{arguments}}}\n"
    for name, value in inputs.items():
        if isinstance(value, pd.DataFrame) or (isinstance(value, np.ndarray) and value.ndim in (1, 2)):
            table = value if isinstance(value, pd.DataFrame) else pd.DataFrame(value).add_prefix(name)
            write_atomically(folder / f"{quote(name, safe='')}.csv", table.to_csv(index=False, na_rep="NA"))
    assignments = r(_ASSIGNMENTS, inputs=dict(inputs)) if inputs else ""
    write_atomically(
        folder / "analysis.R", f"{assignments}\n\nresult <- local({{\n{code}\n}})\nprint(result)\n"
    )
    write_atomically(folder / "port.py", f"{python}\nresult = port(**INPUTS)\nprint(result)\n")
    write_atomically(
        test, f"import pytest\nimport rparity\n{python}\nR_CODE = {_block(code)}\n\n\n{_test(suite, failure)}"
    )
    # The recording lets the test run where there is no R.
    store, mode = r.store, r.mode
    r.store, r.mode = Store(folder / "recordings" / test.stem), "record"
    try:
        r.evaluate(code, inputs)
    finally:
        r.store, r.mode = store, mode
    return folder


def _block(code: str) -> str:
    return f"r'''{code}'''" if "'''" not in code and code[-1] not in "'\\" else repr(code)


def _test(suite: Suite, failure: Failure) -> str:
    lines = ["def test_port_agrees_with_r(r):"]
    findings = [finding for finding in failure.section.findings if finding.verdict != "not offered"]
    if findings[0].name == REFUSAL and findings[0].detail.startswith("R stopped"):
        lines += [
            "assert r.evaluate(R_CODE, INPUTS).error is not None",
            "with pytest.raises(Exception):",
            "    port(**INPUTS)",
        ]
        return "\n    ".join(lines) + "\n"
    lines += ["expected, actual = r(R_CODE, **INPUTS), port(**INPUTS)"]
    names = {finding.name for finding in findings if finding.digits is not None}
    for quantity in suite.quantities:
        settings = "".join(
            f", {name}={size!r}" for name in ("digits", "floor", "atol") if (size := getattr(quantity, name))
        )
        check = f"rparity.assert_parity(actual[{quantity.name!r}], expected[{quantity.name!r}]{settings})"
        if quantity.name in names:
            lines.append(check)
        elif not names:
            lines += [
                f"if np.size(expected.get({quantity.name!r}, [])) and {quantity.name!r} in actual:",
                f"    {check}",
            ]
    return "\n    ".join(lines) + "\n"


def literal(value: Any) -> str:
    """Python source for a value, exact to the last bit."""
    if isinstance(value, pd.DataFrame):
        columns = "".join(f"        {name!r}: {literal(column.array)},\n" for name, column in value.items())
        return f"pd.DataFrame({{\n{columns}    }}{_index(value)})"
    if isinstance(value, pd.Series):
        return f"pd.Series({literal(value.array)}{_index(value)}, name={value.name!r})"
    if isinstance(value, pd.Categorical):
        levels = literal(value.categories.tolist())
        return f"pd.Categorical({literal(value.tolist())}, {levels}, ordered={value.ordered})"
    if isinstance(value, np.ndarray | pd.arrays.NumpyExtensionArray) and value.dtype.name not in (
        "str",
        "string",
    ):
        array = np.asarray(value)
        cells = array.astype(str) if array.dtype.kind == "M" else array
        return f"np.array({literal(cells.tolist())}, dtype={str(array.dtype)!r})"
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return f"pd.array({literal(value.tolist())}, dtype={str(value.dtype)!r})"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {literal(element)}" for key, element in value.items()) + "}"
    if isinstance(value, list | tuple):
        elements = ", ".join(map(literal, value))
        return f"[{elements}]" if isinstance(value, list) else f"({elements}{',' * (len(value) == 1)})"
    if value is pd.NA or value is pd.NaT:
        return "None"
    if isinstance(value, pd.Timestamp):
        return f"pd.{value!r}"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _index(value: pd.DataFrame | pd.Series) -> str:
    return "" if value.index.equals(pd.RangeIndex(len(value))) else f", index={literal(value.index.tolist())}"
