import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rparity
from rparity.recordings.store import Store
from rparity.runtime.location import locate

RELEASED = Path(__file__).with_name("format1")


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "a.csv").write_text("x\n1\n2\n")
    (folder / "helper.R").write_text("fingerprint <- function() tools::md5sum(paste0('data/a', '.csv'))")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def record(r, project):
    r.store, r.mode = Store(project / "recordings"), "record"
    return r


def replay(code, **inputs):
    return rparity.R(recordings="recordings", mode="replay")(code, **inputs)


def write(name, text="x\n1\n5\n"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("code", "harmless", "changed", "reason"),
    [
        ("list.files('data')", "data/.hidden", "data/b.csv", "data has gained b.csv"),
        (
            "dir('data', '[[:alpha:]]+[.]CSV$', ignore.case = TRUE)",
            "data/b.txt",
            "data/b.csv",
            "gained b.csv",
        ),
        ("list.files(pattern = '*.csv', recursive = TRUE)", "port.py", "data/more/c.csv", "gained data/more"),
        ("list.dirs('data')", "data/b.csv", "data/more/c.csv", "gained more"),
        ("list.files('later')", "port.py", "later/b.csv", "gained b.csv"),
        ("Sys.glob('data/*.csv')", "data/b.txt", "data/b.csv", "gained data/b.csv"),
        ("file.exists('data/b.csv')", "data/c.csv", "data/b.csv", "data/b.csv now exists"),
        ("file_test('-d', 'later')", "data/c.csv", "later/b.csv", "later now exists"),
        ("suppressWarnings(try(readLines('b.txt'), TRUE)); 1", "c.txt", "b.txt", "b.txt now exists"),
        ("file.size(tolower('DATA/A.CSV'))", "data/b.csv", "data/a.csv", "a.csv has changed"),
        (
            "unname(tools::md5sum(file.path('data', 'a.csv')))",
            "data/b.csv",
            "data/a.csv",
            "a.csv has changed",
        ),
        ("source('helper.R'); unname(fingerprint())", "data/b.csv", "data/a.csv", "a.csv has changed"),
        ("sum(data.table::fread(tolower('DATA/A.CSV'))$x)", "data/b.csv", "data/a.csv", "a.csv has changed"),
        ("setwd('data'); sum(read.csv('a.csv')$x)", "a.csv", "data/a.csv", "a.csv has changed"),
        (
            "f <- 'data/a.csv'; x <- readLines(f); writeLines(x, f); x",
            "b.csv",
            "data/a.csv",
            "a.csv has changed",
        ),
    ],
)
def test_change_on_disk_ends_a_recording(record, project, monkeypatch, code, harmless, changed, reason):
    expected = record(code)
    # A recording holds in another checkout.
    monkeypatch.chdir(shutil.copytree(project, project.with_name("elsewhere")))
    shutil.rmtree(project)
    write(harmless)
    assert np.all(replay(code) == expected)
    write(changed)
    with pytest.raises(rparity.MissingRecording, match=reason):
        replay(code)


@pytest.mark.live_r
def test_file_read_in_c_and_rewritten_counts_as_it_was_when_read(record):
    rparity.R()("foreign::write.dta(data.frame(x = 1), 'count.dta')")
    first = Path("count.dta").read_bytes()
    code = "f <- sprintf('%s.dta', 'count'); d <- foreign::read.dta(f) + 1; foreign::write.dta(d, f); d$x"
    record(code)
    with pytest.raises(rparity.MissingRecording, match=r"count\.dta has changed"):
        replay(code)
    Path("count.dta").write_bytes(first)
    assert replay(code) == 2


@pytest.mark.live_r
@pytest.mark.parametrize("runs", [1, 2])
def test_what_the_code_only_writes_does_not_count(record, runs):
    code = """if (!dir.exists('out')) dir.create('out')
      write.csv(runif(2), 'out/u.csv'); cat('ran', file = 'out/log', append = TRUE)
      pdf('out/plot.pdf'); plot(runif(2)); dev.off(); nrow(read.csv('out/u.csv'))"""
    for _ in range(runs):
        record(code)
    assert replay(code) == 2
    shutil.rmtree("out")
    assert replay(code) == 2


@pytest.mark.live_r
def test_link_that_leads_elsewhere_and_another_folder_end_a_recording(record, project):
    Path("latest.csv").symlink_to("data/a.csv")
    record(code := "sum(read.csv('latest.csv')$x)")
    with pytest.raises(rparity.MissingRecording, match="recorded in the folder"):
        rparity.R(recordings="recordings", mode="replay").evaluate(code, folder=project / "data")
    write("data/b.csv")
    Path("latest.csv").unlink()
    Path("latest.csv").symlink_to("data/b.csv")
    with pytest.raises(rparity.MissingRecording, match="has changed"):
        replay(code)


@pytest.mark.live_r
def test_new_version_of_a_package_or_its_import_ends_a_recording(pytester, tmp_path, monkeypatch):
    (library := tmp_path / "library").mkdir()
    monkeypatch.setenv("RPARITY_R_LIBS", str(library))

    def install(name, version, code, imports="stats"):
        (source := tmp_path / name / "R").mkdir(parents=True, exist_ok=True)
        (source / "code.R").write_text(code)
        source.with_name("NAMESPACE").write_text("exportPattern('.')")
        source.with_name("DESCRIPTION").write_text(
            f"Package: {name}\nVersion: {version}\nImports: {imports}\n"
        )
        r = locate()
        command = [
            r.r_home / "bin" / "R",
            "CMD",
            "INSTALL",
            "--no-test-load",
            "--no-byte-compile",
            source.parent,
        ]
        subprocess.run(command, env=r.environment(), check=True, capture_output=True)

    install("inner", "1.0", "weight <- function() 2")
    install("mypkg", "1.0", "score <- function(x) x * inner::weight()", imports="inner")
    pytester.makepyfile("def test_score(r): assert r('mypkg::score(1)') == 2")
    folder = pytester.path / "recordings" / "test_new_version_of_a_package_or_its_import_ends_a_recording"
    with rparity.R(recordings=folder, mode="record") as r:
        assert r("mypkg::score(1)") == 2
        r.mode = "auto"
        assert r.evaluate("mypkg::score(1)").source == "replayed"
        install("inner", "1.0", "weight <- function() 3")
        assert r("mypkg::score(1)") == 3
        assert list(r.stale) == ["inner 1.0 has been installed again"]
    install("inner", "1.1", "weight <- function() 4")
    asked = pytester.runpytest_subprocess()
    asked.stdout.fnmatch_lines(["*assert 4.0 == 2*", "*1 because inner was 1.0, and is now 1.1"])
    with pytest.raises(rparity.MissingRecording, match=r"inner was 1\.0, and is now 1\.1"):
        rparity.R(recordings=folder, mode="replay")("mypkg::score(1)")
    assert rparity.R(recordings=Store(folder, reference=True), mode="replay")("mypkg::score(1)") == 2
    shutil.rmtree(library)
    assert rparity.R(recordings=folder, mode="replay")("mypkg::score(1)") == 2


def test_recordings_of_the_first_release_replay(tmp_path, monkeypatch):
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path))
    monkeypatch.delenv("RPARITY_R_HOME", raising=False)
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "project"))
    frame = pd.DataFrame({"x": [0.1, np.nan, 0.7], "n": pd.array([1, None, 3], dtype="Float64")})
    assert replay("colSums(d, na.rm = TRUE)", d=frame).to_dict() == {"x": 0.1 + 0.7, "n": 4}
    assert replay("colSums(d, na.rm = TRUE)", d=frame.assign(x=np.nextafter(frame.x, 1)))["n"] == 4
    assert replay("is.nan(x)", x=np.array([1, np.nan])).tolist() == [False, True]
    with pytest.raises(rparity.MissingRecording):
        replay("is.nan(x)", x=np.array([1, rparity.NA_REAL]))
    code = "MASS::fractions(1); sum(read.csv('data.csv')$x)"
    assert replay(code) == 3

    write("library/MASS/DESCRIPTION", "Package: MASS\nVersion: 9.9\n")
    monkeypatch.setenv("RPARITY_R_LIBS", "library")
    with pytest.raises(rparity.MissingRecording, match=r"MASS was 7\.3-66, and is now 9\.9"):
        replay(code)
    write("data.csv")
    with pytest.raises(rparity.MissingRecording, match=r"data\.csv has changed"):
        replay(code)


@pytest.mark.live_r
def test_new_recording_of_nan_does_not_answer_for_na(record):
    record("is.nan(x)", x=np.array([1, np.nan]))
    with pytest.raises(rparity.MissingRecording):
        replay("is.nan(x)", x=pd.Series([1, np.nan]))
