"""Each fault in tests/faults is planted in a copy of pycal's source, and `rparity check` must catch it."""

import runpy
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path

import pytest
from click.testing import CliRunner

from rparity.cli import main

ROOT = Path(__file__).parents[2]
FAULTS = [
    fault for file in sorted(ROOT.glob("tests/faults/*.py")) for fault in runpy.run_path(file)["FAULTS"]
]


@pytest.fixture
def plant(monkeypatch):
    """Import pycal afresh with one edit, and bring the sound modules back afterwards."""

    def ours():
        return {name for name in sys.modules if name.partition(".")[0] == "pycal" or ".pycal_port" in name}

    sound = {name: sys.modules[name] for name in ours()}

    def plant(path, old, new):
        source = path.read_text(encoding="utf-8")
        assert source.count(old) == 1, f"{path} no longer has exactly one {old!r}"
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")

        class Faulty(SourceFileLoader):
            def get_code(self, name):
                return compile(source.replace(old, new), path, "exec")

            def find_spec(self, name, *where):
                return spec_from_file_location(name, path, loader=self) if name == module else None

        monkeypatch.setattr(sys, "meta_path", [Faulty(module, str(path)), *sys.meta_path])
        for name in sound:
            del sys.modules[name]

    yield plant
    for name in ours():
        del sys.modules[name]
    sys.modules.update(sound)


def test_twenty_faults_are_planted():
    assert len(FAULTS) >= 20


@pytest.mark.parametrize(("what", "suite", "file", "old", "new"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_check_catches(plant, what, suite, file, old, new):
    plant(ROOT / file, old, new)
    result = CliRunner().invoke(main, ["check", suite])
    assert result.exit_code == 1, result.output
    assert "Verdict: differ" in result.output
    # A wrong number must be what is caught, not a crash that the edit caused.
    assert "NameError" not in result.output
