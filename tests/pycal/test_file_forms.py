"""Compressed files, markers of missing values, R's special columns, and other programs' files."""

import bz2
import gzip
import lzma
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from click.testing import CliRunner

import pycal
from pycal.cli import main
from pycal.io.options import READING
from rparity import assert_parity
from rparity.ports.user_model import read_model

TEXT = b"g,x\na,0.25\nb,NA\n"
PACKINGS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": partial(pa.compress, codec="zstd", asbytes=True),
}


@pytest.fixture
def saved(r, tmp_path):
    def save_and_read(code, compress="TRUE"):
        call = (
            f"f <- tempfile(); saveRDS({code}, f, compress = {compress}); as.integer(readBin(f, 'raw', 1e6))"
        )
        (tmp_path / "d.rds").write_bytes(bytes(r(call).tolist()))
        return pycal.read_table(tmp_path / "d.rds")

    return save_and_read


@pytest.mark.parametrize("suffix", PACKINGS)
def test_compressed_text(tmp_path, suffix):
    (path := tmp_path / f"d.CSV.{suffix}").write_bytes(PACKINGS[suffix](TEXT))
    pd.testing.assert_frame_equal(
        pycal.read_table(path), pd.DataFrame({"g": ["a", "b"], "x": [0.25, np.nan]})
    )


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("pycal.io.read._MOST_UNPACKED_BYTES", 10)
    (path := tmp_path / "d.csv.gz").write_bytes(gzip.compress(TEXT))
    with pytest.raises(pycal.DataError, match="unpacks to more than"):
        pycal.read_table(path)


@pytest.mark.parametrize("marker", [".", "NULL", "#N/A"])
def test_markers_of_missing_values(tmp_path, marker):
    rows = [f"{i % 2},{i % 7},{'ab'[i % 3 > 0]}" for i in range(40)]
    (path := tmp_path / "d.csv").write_text("\n".join(["y,x,g", f"1,{marker},{marker}", "0,NA,a", *rows]))
    assert pycal.read_table(path, na=marker).isna().sum().tolist() == [0, 2, 1]
    command = ["report", str(path), "--formula", "y ~ x + g", "-B", "0"]
    assert f"--na '{marker}'" in CliRunner().invoke(main, command).output
    assert "40 used, 2 dropped" in CliRunner().invoke(main, [*command, "--na", marker]).output


def test_a_numeric_marker_stands_for_its_number_in_every_format(tmp_path):
    frame = pd.DataFrame({"x": [-99.0, 1.5], "n": [3, -99], "g": pd.Categorical(["?", "a"])})
    frame.to_csv(tmp_path / "d.csv", index=False)
    frame.to_parquet(tmp_path / "d.parquet")
    for name in ("d.csv", "d.parquet"):
        missing = pycal.read_table(tmp_path / name, na=[-99, "?"]).isna()
        assert missing.to_numpy().tolist() == [[True, False, True], [False, True, False]]


def test_hidden_sheets_are_read_only_by_name(tmp_path):
    book = openpyxl.Workbook()
    for sheet, value in ((book.active, 1), (book.create_sheet("Shown"), 2)):
        sheet.append(["x", "y"])
        sheet.append([value, value])
    book.active.sheet_state, book.active = "hidden", 1
    book.save(path := tmp_path / "book.xlsx")
    assert pycal.read_table(path)["x"].tolist() == [2]
    assert pycal.read_table(path, sheet="Sheet")["x"].tolist() == [1]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("ts(c(10, 20, 40), start = 3)", [10.0, 20, 40]),
        ("c(a = 1, c = 2, b = 3)", [1.0, 2, 3]),
        ("array(4:6, 3, list(c('z', 'y', 'x')))", [4, 5, 6]),
        ("I(c('a', NA, 'NA'))", ["a", None, "NA"]),
        ("as.character(c(1L, 100000L, NA))", ["1", "100000", None]),
        ("as.character(c(1e5, 0.1 + 0.2, NA))", ["1e+05", "0.3", None]),
        ("local({ options(scipen = 99); as.character(c(1e5, 1e-7, NaN)) })", ["100000", "0.0000001", "NaN"]),
        ("iconv(c('Z\\u00fcrich', 'a', NA), 'UTF-8', 'latin1')", ["Z\u00fcrich", "a", None]),
        ("suppressWarnings(data.table::fread(text = c('x', '3000000000', 'NA', '-1'))$x)", [3e9, np.nan, -1]),
        ("addNA(c('b', NA, 'a'))", pd.Categorical(["b", "NA", "a"], ["a", "b", "NA"])),
        ("as.difftime(c(1, 2, NA), units = 'days')", [1, 2, np.nan]),
        ("c(TRUE, NA, FALSE)", pd.array([True, None, False])),
        (
            "structure(c(1, 9, 97), class = 'haven_labelled_spss', na_values = 9, na_range = c(90, 99))",
            [1, np.nan, np.nan],
        ),
    ],
)
def test_rds_columns_keep_their_values(saved, column, expected):
    frame = saved(f"structure(list(x = {column}), class = 'data.frame', row.names = c(NA, -3L))")
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"x": expected}))


def test_rds_matrices_and_nested_frames_are_named_as_in_write_csv(r, saved):
    code = "within(data.frame(a = 1:2), { m <- cbind(u = 3:4, v = 5:6); n <- diag(2); f <- head(cars, 2) })"
    assert_parity(saved(code), r(f"read.csv(text = capture.output(write.csv({code}, row.names = FALSE)))"))


@pytest.mark.parametrize("compress", ["FALSE", "'bzip2'", "'xz'"])
def test_rds_compressions(saved, compress):
    assert saved("data.frame(x = 1:2)", compress)["x"].tolist() == [1, 2]


def test_rds_with_zstd(r, tmp_path):
    plain = bytes(r("as.integer(serialize(data.frame(x = 1:2), NULL))").tolist())
    (path := tmp_path / "d.rds").write_bytes(PACKINGS["zst"](plain))
    assert pycal.read_table(path)["x"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "setting",
    [
        "contrasts(d$tension) <- contr.sum(3)",
        "contrasts(d$tension) <- 'contr.helmert'",
        "contrasts(d$tension) <- cbind(trend = c(-1, 0, 1))",
        "contrasts(d$tension, 1) <- contr.poly(3)",
        "d$tension[1:5] <- NA; d$tension <- addNA(d$tension)",
    ],
)
def test_rds_factors_are_coded_as_in_r(r, saved, setting):
    data = f"local({{ d <- warpbreaks; {setting}; d }})"
    fit = pycal.lm("breaks ~ wool * tension", saved(data).iloc[1:])
    expected = r(f"coef(lm(breaks ~ wool * tension, {data}[-1, ]))")
    assert list(fit.coefficients.index) == list(expected.index)
    assert_parity(fit.coefficients, expected)


@pytest.mark.parametrize("coding", ["contr.sum(3)", "'contr.helmert'", "cbind(trend = c(-1, 0, 1))"])
def test_a_check_of_a_users_model_gives_r_the_saved_contrasts(r, tmp_path, coding):
    data = f"local({{ d <- warpbreaks; contrasts(d$tension) <- {coding}; d }})"
    (path := tmp_path / "d.rds").write_bytes(bytes(r(f"serialize({data}, NULL)")))
    sent = read_model(path, "breaks ~ tension", dict.fromkeys(READING) | {"na": (), "text": ()}).data
    expected = r(f"coef(lm(breaks ~ tension, {data}))")
    assert_parity(r("coef(lm(breaks ~ tension, d))", d=sent), expected)
    assert_parity(pycal.lm("breaks ~ tension", sent).coefficients, expected)


SURVEY = pd.DataFrame({"grade": [2, 1, np.nan, 3], "pain": [0.0, 5, 10, 5], "site": ["a", "", "b", "a"]})
LABELS = {"grade": {1: "low", 2: "mid", 3: "high", 9: "unasked"}, "pain": {0: "none", 10: "worst"}}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("d.sav", partial(pyreadstat.write_sav, variable_value_labels=LABELS)),
        ("d.zsav", partial(pyreadstat.write_sav, variable_value_labels=LABELS, compress=True)),
        ("d.dta", lambda frame, path: frame.to_stata(path, write_index=False, value_labels=LABELS)),
    ],
)
def test_codes_become_a_factor_in_their_own_order_if_all_have_labels(tmp_path, name, write):
    write(SURVEY, str(tmp_path / name))
    grade = pd.Categorical(["mid", "low", None, "high"], ["low", "mid", "high"])
    expected = SURVEY.assign(grade=grade, site=["a", None, "b", "a"])
    pd.testing.assert_frame_equal(pycal.read_table(tmp_path / name), expected)


def test_values_that_spss_declares_missing_are_missing(tmp_path):
    pyreadstat.write_sav(SURVEY, str(path := tmp_path / "d.sav"), missing_ranges={"pain": [10]})
    assert pycal.read_table(path)["pain"].isna().tolist() == [False, False, True, False]


def test_sas_transport_file(tmp_path):
    pyreadstat.write_xport(SURVEY, str(path := tmp_path / "d.xpt"))
    pd.testing.assert_frame_equal(pycal.read_table(path), SURVEY.assign(site=["a", None, "b", "a"]))


def test_sas_data_set():
    # Written by haven::write_sas(data.frame(x = c(0.25, NA), g = c("a", "")), path), and then gzip.
    frame = pycal.read_table(Path(__file__).parent / "files" / "two_rows.sas7bdat.gz")
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"x": [0.25, np.nan], "g": ["a", None]}))
