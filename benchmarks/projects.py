"""The harness on large jobs: ``python -m benchmarks.projects``."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tables import duration

PAIRS, CALLS = 100, 10_000
_LISTED = '[[tool.rparity.audit.pairs]]\nr = "R/*.R"\nport = "py/*.py"\n'
_PORT = "import numpy as np\n\ndef spread(x, k):\n    return np.std(x, ddof=1) / k\n"
_PORT_ALONE = f"import numpy as np, port\nfor k in range({CALLS}):\n    port.spread(np.arange(9.0), k + 1)"


def _seconds(folder: Path, *arguments: str) -> float:
    start, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(folder)}
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def _project(folder: Path) -> dict[str, float]:
    files = {"pyproject.toml": _LISTED, "d.csv": "x\n" + "".join(f"{k / 7}\n" for k in range(200))}
    for k in range(1, PAIRS + 1):
        files[f"R/s{k}.R"] = f'spread <- sd(read.csv("d.csv")$x) / {k}\n'
        files[f"py/s{k}.py"] = f"import pandas as pd\nspread = pd.read_csv('d.csv').x.std() / {k}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return {
        f"`audit --record`, {PAIRS} pairs": _seconds(folder, "-m", "rparity", "audit", "--record"),
        "`audit --replay`": _seconds(folder, "-m", "rparity", "audit", "--replay"),
        "The ports alone, in turn": sum(_seconds(folder, name) for name in files if name.endswith(".py")),
    }


def _package(folder: Path) -> dict[str, float]:
    (folder / "spread.R").write_text("spread <- function(x, k) sd(x) / k\n")
    (folder / "use.R").write_text(f"for (k in 1:{CALLS}) spread(runif(9), k)\n")
    (folder / "port.py").write_text(_PORT)
    capture = ("capture", "spread.R", "--run", "use.R", "--out", "calls")
    return {
        f"`capture`, {CALLS:,} calls": _seconds(folder, "-m", "rparity", *capture),
        "`verify`": _seconds(folder, "-m", "rparity", "verify", "calls", "--port", "port"),
        "The port alone": _seconds(folder, "-c", _PORT_ALONE),
    }


def main() -> None:
    print("| Work | Time |\n|---|--:|")
    for job in (_project, _package):
        with tempfile.TemporaryDirectory() as folder:
            for work, seconds in job(Path(folder)).items():
                print(f"| {work} | {duration(seconds)} |", flush=True)


if __name__ == "__main__":
    main()
