import json

import numpy as np
import pandas as pd
import pytest

import rparity

pytestmark = pytest.mark.live_r

X = np.exp(np.linspace(-3, 3, 50))


@pytest.fixture
def record(r, tmp_path):
    from rparity.recordings.store import Store

    r.store, r.mode = Store(tmp_path / "recordings"), "record"
    return r


@pytest.fixture
def replay(tmp_path):
    return rparity.R(recordings=tmp_path / "recordings", mode="replay")


def only_file(tmp_path):
    (path,) = (tmp_path / "recordings").iterdir()
    return path


def test_replay_gives_what_r_gave(record, replay, tmp_path):
    code = "warning('é'); list(c(a = 0.1, b = NA, c = NaN, d = -Inf), factor(c('b', NA)), 1i, iris)"
    record.evaluate(code)
    answer = replay.evaluate(code)
    assert (answer.source, answer.warnings) == ("replayed", ("é",))
    assert record(f"identical(v, suppressWarnings({{{code}}}))", v=answer.value) is True


def test_recording_is_readable_json_that_names_its_r(record, tmp_path):
    record("MASS::fractions(x); sum(x)", x=[0.25, 0.5])
    document = json.loads(only_file(tmp_path).read_text())
    assert document["format"] == 1
    assert document["value"] == {"type": "double", "values": [0.75]}
    assert document["inputs"] == {"x": [0.25, 0.5]}
    environment = document["environment"]
    assert environment["R"] == record("format(getRversion())")
    assert list(environment["packages"]) == ["MASS"]
    assert environment["locale"].endswith("UTF-8")
    assert environment["rng"] == ["Mersenne-Twister", "Inversion", "Rejection"]


def test_error_is_replayed(record, replay):
    record.evaluate("stop('refused')")
    with pytest.raises(rparity.RError, match="refused"):
        replay("stop('refused')")


@pytest.mark.parametrize(
    ("code", "inputs"),
    [
        ("sum(x) ", {"x": X}),
        ("sum(x)", {"x": X * (1 + 1e-12)}),
        ("sum(x)", {"x": np.where(np.arange(50) == 17, 0, X)}),
        ("sum(x)", {"x": X[::-1]}),
        ("sum(x)", {"x": X[1:]}),
        ("sum(x)", {"x": pd.Series(X, index=map(str, range(50)))}),
        ("sum(x)", {"x": X, "y": 1}),
    ],
)
def test_changed_code_or_data_is_never_replayed(record, replay, code, inputs):
    record("sum(x)", x=X)
    with pytest.raises(rparity.MissingRecording, match="To record it, run"):
        replay(code, **inputs)


@pytest.mark.parametrize(
    ("recorded", "changed"), [(2.0**53, 2.0**53 - 1), (np.nan, rparity.NA_REAL), (0.0, 1e-300)]
)
def test_neighbouring_values_that_mean_something_else_are_not_replayed(record, replay, recorded, changed):
    record("x", x=recorded)
    with pytest.raises(rparity.MissingRecording):
        replay("x", x=changed)


def test_inputs_rounded_differently_by_another_cpu_still_replay(record, replay):
    values = np.r_[X, 1.0, 0.5]
    expected = record("sum(d$x)", d=pd.DataFrame({"x": values}))
    moved = (values.view("i8") + np.random.default_rng(1).integers(-8, 9, values.size)).view(float)
    assert replay("sum(d$x)", d=pd.DataFrame({"x": moved})) == expected


@pytest.mark.parametrize("code", ["sum(read.csv('data.csv')$x)", "sum(read.csv(paste0('data', '.csv'))$x)"])
def test_changed_file_is_never_replayed(record, replay, tmp_path, monkeypatch, code):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("x\n1\n2\n")
    record(code)
    assert replay(code) == 3
    (tmp_path / "data.csv").write_text("x\n1\n5\n")
    with pytest.raises(rparity.MissingRecording):
        replay(code)


def test_recording_again_rewrites_only_what_changed(record, tmp_path):
    record("pi + runif(1) * 1e-14")
    steady = only_file(tmp_path).stat()
    record("pi + runif(1) * 1e-14")
    assert only_file(tmp_path).stat().st_ino == steady.st_ino
    only_file(tmp_path).unlink()
    record("runif(1)")
    latest = record("runif(1)")
    assert json.loads(only_file(tmp_path).read_text())["value"]["values"] == [latest]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[42.0]", "[43.0]", "edited after R gave it"),
        ("{", "", "damaged"),
        ('"format": 1', '"format": 2', "Upgrade"),
    ],
)
def test_altered_recording_is_refused(record, replay, tmp_path, old, new, message):
    record("6 * 7")
    path = only_file(tmp_path)
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(rparity.RecordingError, match=message):
        replay("6 * 7")


def test_live_run_replays_only_what_needs_an_absent_package(record, tmp_path, monkeypatch):
    code = "library(MASS); 1"
    record(code)
    record.mode = "live"
    assert record.evaluate(code).source == "live"

    def absent(*arguments):
        raise rparity.MissingPackage("R has no package 'MASS'")

    monkeypatch.setattr("rparity.runtime.session.Session.evaluate", absent)
    assert record.evaluate(code).source == "replayed"
    with pytest.raises(rparity.MissingPackage):
        record("library(MASS); 2")
