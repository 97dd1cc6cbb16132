import io
import re
import shutil
import subprocess
import tarfile
import threading
import time
from types import SimpleNamespace

import pytest
import rattler
from click.testing import CliRunner

import rparity
from rparity.cli import main
from rparity.errors import InstallError
from rparity.runtime.install import add, install
from rparity.runtime.location import is_installed, locate, prefix_of


@pytest.fixture
def forge(monkeypatch, tmp_path):
    """A stand-in for conda-forge. Its installs are logged, and fail while `faults` has entries."""
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path))
    monkeypatch.delenv("RPARITY_R_HOME", raising=False)
    state = SimpleNamespace(installs=[], faults=[])

    async def solve(channels, specs, **options):
        if "r-absent" in specs:
            raise RuntimeError("No candidates were found for r-absent")
        return [SimpleNamespace(file_name=spec, size=10**6) for spec in specs]

    async def link(records, prefix, **options):
        prefix.mkdir(exist_ok=True)
        (prefix / f"attempt{len(state.installs)}").touch()
        state.installs.append([record.file_name for record in records])
        time.sleep(0.2)
        if state.faults:
            raise state.faults.pop()

    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", link)
    return state


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError("connection lost")], ids=repr)
def test_interrupted_install_does_not_count_and_is_replaced(forge, fault):
    forge.faults.append(fault)
    assert CliRunner().invoke(main, ["r", "install"]).exit_code == 2
    assert not is_installed("r4.5")
    assert CliRunner().invoke(main, ["r", "install"]).exit_code == 0
    assert is_installed("r4.5")
    assert [path.name for path in prefix_of("r4.5").glob("attempt*")] == ["attempt1"]


def test_two_installs_at_once_build_once(forge):
    said = []
    threads = [threading.Thread(target=install, args=("r4.5", said.append)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(forge.installs) == 1
    assert sum("is installed" in line for line in said) == 2


def test_added_packages_keep_the_pins_and_each_other(forge):
    install("r4.5", print)
    add("survey", None, print)
    add("Epi", None, print)
    assert {"r-base ==4.5.3", "r-survey", "r-epi"} <= set(forge.installs[-1])
    with pytest.raises(InstallError, match="No candidates"):
        add("absent", None, print, source="conda-forge")
    assert is_installed("r4.5")


def test_folder_that_r_cannot_run_from_is_refused_before_the_download(forge, monkeypatch, tmp_path):
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "my files"))
    with pytest.raises(InstallError, match="a path with a space"):
        install("r4.5", print)
    assert forge.installs == []


def test_package_name_is_never_code(forge):
    with pytest.raises(InstallError, match="not the name of an R package"):
        add("x'); quit(); ('", None, print)


def test_status_without_r(forge):
    result = CliRunner().invoke(main, ["r", "status"])
    assert result.exit_code == 2
    assert "r4.5: not installed" in result.output
    assert "rparity r install" in result.output


@pytest.mark.live_r
def test_status_with_r():
    result = CliRunner().invoke(main, ["r", "status"])
    assert result.exit_code == 0
    assert "In use: R version" in result.output


@pytest.fixture
def repository(tmp_path):
    description = "Package: tiny\nVersion: 1.0\nTitle: T\nDescription: D.\nLicense: GPL-3\nAuthor: A\n"
    files = {
        "DESCRIPTION": description + "Maintainer: A <a@example.org>\n",
        "NAMESPACE": "export(twice)\n",
        "R/twice.R": "twice <- function(x) 2 * x\n",
    }
    sources = tmp_path / "cran" / "src" / "contrib"
    sources.mkdir(parents=True)
    (sources / "PACKAGES").write_text(description)
    with tarfile.open(sources / "tiny_1.0.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"tiny/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return (tmp_path / "cran").as_uri()


@pytest.mark.live_r
def test_package_from_cran_changes_no_file_that_conda_shares(repository, tmp_path, monkeypatch):
    # A stand-in for the profile: R's programs, moved to a home whose help index is a hard link.
    real = locate("r4.5")
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path))
    monkeypatch.delenv("RPARITY_R_LIBS", raising=False)
    monkeypatch.delenv("RPARITY_R_HOME", raising=False)
    home = prefix_of("r4.5") / "lib" / "R"
    shutil.copytree(real.r_home / "doc", home / "doc")
    (home / "library").mkdir()
    for part in [*real.r_home.iterdir(), *(real.r_home / "library").iterdir()]:
        if part.name not in ("bin", "doc", "library", "site-library"):
            (home / part.relative_to(real.r_home)).symlink_to(part)
    shutil.copytree(real.r_home / "bin", home / "bin")
    moved = {"R_HOME_DIR": f"R_HOME_DIR={home}", "R_DOC_DIR": f"R_DOC_DIR={home / 'doc'}"}
    launcher = home / "bin" / "R"
    launcher.write_text(re.sub(r"(R_HOME_DIR|R_DOC_DIR)=.*", lambda m: moved[m[1]], launcher.read_text()))
    assert subprocess.check_output([launcher, "RHOME"], text=True).strip() == str(home)
    shutil.copy(real.r_home.parents[1] / "rparity-installed.json", prefix_of("r4.5"))
    monkeypatch.setenv("RHOME", str(home))
    (cached := tmp_path / "cached.html").hardlink_to(home / "doc" / "html" / "packages.html")
    before = cached.read_bytes()

    add("tiny", None, print, source="cran", repository=repository)
    assert list(home.glob("*/tiny/DESCRIPTION"))
    assert cached.read_bytes() == before


@pytest.mark.live_r
def test_add_from_a_cran_like_repository(repository, tmp_path, monkeypatch):
    (tmp_path / "library").mkdir()
    monkeypatch.setenv("RPARITY_R_LIBS", str(tmp_path / "library"))

    assert CliRunner().invoke(main, ["r", "add", "tiny", "--repos", repository]).exit_code == 0
    assert (tmp_path / "library" / "tiny").is_dir()
    with rparity.R() as r:
        assert r("tiny::twice(21)") == 42
    absent = CliRunner().invoke(main, ["r", "add", "absent", "--repos", repository])
    assert absent.exit_code == 2
    assert "could not install absent" in absent.output
