"""The private copy, and the limits on what runs in it."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rparity.sandbox.run import Job, Run

linux = pytest.mark.skipif(sys.platform != "linux", reason="leases and subreapers are Linux's")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "study/out").mkdir(parents=True)
    (tmp_path / "study/data.csv").write_text("x\n1\n")
    (tmp_path / "study/out/old.csv").write_text("old\n")
    return tmp_path.resolve() / "study"


def shell(project, command, timeout=60, **more):
    return Run(Job(["sh", "-c", command], project, dict(os.environ), timeout, [project], **more)).wait()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_writing_renaming_and_deleting_change_only_the_copy(project):
    before = contents(project)
    remains = shell(project, "echo more >> out/old.csv; mv data.csv moved.csv; echo new > new.csv")
    assert contents(project) == before
    written = {path.name: remains.inside(path).read_text() for path in remains.written}
    assert written == {"old.csv": "old\nmore\n", "moved.csv": "x\n1\n", "new.csv": "new\n"}
    assert remains.deleted == (project / "data.csv",)


def test_a_link_does_not_lead_out_of_the_copy(project):
    (project.parent / "store").mkdir()
    (project.parent / "store/kept.csv").write_text("kept\n")
    (project / "store").symlink_to(project.parent / "store")
    (project / "again").symlink_to(project)
    remains = shell(project, "cat store/kept.csv; echo lost > store/kept.csv; echo lost > again/data.csv")
    assert remains.last_output() == "kept"
    assert (project.parent / "store/kept.csv").read_text() == "kept\n"
    assert (project / "data.csv").read_text() == "x\n1\n"


def test_the_projects_own_absolute_path_leads_into_the_copy(project):
    (project / "paths.yml").write_text(f"{project}/out/old.csv")
    remains = shell(project, 'echo new > "$(cat paths.yml)"')
    assert remains.written == (project / "out/old.csv",)
    assert (project / "out/old.csv").read_text() == "old\n"


@linux
def test_only_the_files_that_are_opened_are_copied(project):
    (project / "large.bin").write_bytes(os.urandom(1 << 22))
    remains = shell(project, "cat data.csv; stat -c '%s %b' large.bin")
    size, blocks = map(int, remains.last_output().split()[-2:])
    assert size == 1 << 22
    assert blocks < 100
    assert remains.opened == (project / "data.csv",)


def test_a_folder_of_many_files_is_read_whole(project):
    for number in range(600):
        (project / f"out/{number}.txt").write_text(f"{number}\n")
    assert shell(project, "cat out/*.txt | awk '{s += $1} END {print s}'").last_output() == str(599 * 300)


def test_endless_output_is_stopped(project):
    assert shell(project, "yes").problem == "printed more than 64 MB and was stopped."


def test_the_copy_goes_with_its_run(project):
    remains = shell(project, "true")
    remains.run.close()
    assert not remains.scratch.exists()


PARENT = """
import os, sys
from pathlib import Path
from rparity.sandbox.run import Job, Run
folder, log = map(Path, sys.argv[1:])
command = f"setsid sleep 600 & echo $$ $! $TMPDIR > {log}.draft; mv {log}.draft {log}; wait"
Run(Job(["sh", "-c", command], folder, dict(os.environ), 600, [folder])).wait()
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@linux
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_when_the_parent_is_killed(project, ending):
    log = project.parent / "started"
    with subprocess.Popen([sys.executable, "-c", PARENT, project, log]) as parent:
        assert eventually(log.exists)
        parent.send_signal(ending)
    *processes, scratch = log.read_text().split()
    left = [Path(scratch), *(Path("/proc", number) for number in processes)]
    assert eventually(lambda: not any(map(Path.exists, left)))
