"""docs/porting-a-package.md, followed step by step."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[3] / "docs/porting-a-package.md").read_text(encoding="utf-8")


@pytest.mark.live_r
def test_the_page_goes_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        if language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
                done = subprocess.run(
                    [sys.executable, "-B", "-m", *command.split()], capture_output=True, text=True
                )
                assert [line for line in shown.splitlines() if line not in done.stdout] == [], (
                    done.stdout + done.stderr
                )
                assert done.returncode == ("differ" in shown)
        elif language == "diff":
            for old, new in re.findall(r"^-(.*)\n\+(.*)", block, re.MULTILINE):
                port = Path("loans_py.py").read_text()
                assert old in port
                Path("loans_py.py").write_text(port.replace(old, new))
        else:
            name, _, text = block.removeprefix("# ").partition("\n")
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
            if name.startswith("test_"):
                monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "no R here"))
