import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import rparity

pytestmark = pytest.mark.live_r

R_VALUES = [
    "NULL",
    "c(0.1, -0, 1e-320, .Machine$double.xmax, Inf, -Inf, NA, NaN)",
    "NA",
    "NA_real_",
    "NaN",
    "NA_integer_",
    "NA_character_",
    "c(1L, NA, -2147483647L)",
    "c(TRUE, NA, FALSE)",
    "c('NA', NA, '', 'é', '鳄鱼', '😀')",
    "iconv('é', 'UTF-8', 'latin1')",
    "iconv('€ “é”', 'UTF-8', 'CP1252') |> `Encoding<-`('latin1')",
    ".POSIXct(c(0, 1e9), 'PST')",
    ".POSIXct(1e9, 'UTC+3')",
    "data.frame(t = .POSIXct(1e9, '../x'))",
    "c(1i, NA, NaN)",
    "as.raw(c(0, 255))",
    "c(a = as.raw(1))",
    "numeric()",
    "integer()",
    "logical()",
    "character()",
    "list()",
    "setNames(list(), character())",
    "c(a = 1)",
    "c(a = 1L, a = NA, 3L)",
    "setNames(1:2, c(NA, 'b'))",
    "c(a = 'x', b = NA)",
    "c(a = NA_character_)",
    "c(a = NA_real_, b = NaN)",
    "factor(c('low', NA, 'high'), c('low', 'mid', 'high'))",
    "ordered('b', c('b', 'a'))",
    "factor(c(x = 'a', y = 'b'))",
    "factor(character())",
    "addNA(factor(c('a', NA)))",
    "C(factor(1:3), contr.sum)",
    "as.Date(c('1986-01-28', NA, '0001-01-01'))",
    "as.Date('2020-02-29')",
    "as.Date(NA)",
    "c(launch = as.Date('1986-01-28'))",
    "structure(18000L, class = 'Date')",
    "structure(c(0.5, Inf), class = 'Date')",
    "as.POSIXct(c('2021-03-28 01:30:00.25', NA), tz = 'Europe/Oslo')",
    "as.POSIXct('2021-03-28 01:30:00', tz = 'UTC')",
    "as.POSIXct('2021-03-28 01:30:00')",
    ".POSIXct(1616895000.1234567)",
    "as.POSIXlt('2021-03-28', tz = 'UTC')",
    "as.difftime(c(1, 2), units = 'weeks')",
    "matrix(1:6, 2)",
    "matrix(c(1L, NA), 1)",
    "matrix(1, 1, 1)",
    "matrix(numeric(), 0, 3)",
    "matrix(c('a', NA, 'c', 'd'), 2)",
    "matrix(list(1, 'a'), 1)",
    "matrix(c(1, NA, NaN, 4), 2, dimnames = list(c('a', 'b'), c('c', 'd')))",
    "matrix(1:4, 2, dimnames = list(NULL, c('c', 'c')))",
    "matrix(numeric(), 0, 2, dimnames = list(NULL, c('a', 'b')))",
    "array(1:24, 2:4)",
    "array(1:3)",
    "Titanic",
    "table(mtcars$cyl)",
    "table(cyl = mtcars$cyl, am = mtcars$am)",
    "scale(as.matrix(cars))",
    "AirPassengers",
    "list(1, 2)",
    "list(a = 1, b = list(c = NULL, d = list('x', 2L)))",
    "list(a = 1, 2, a = 3)",
    "structure(list(a = 1), class = 'thing')",
    "t.test(extra ~ group, sleep)",
    "iris",
    "mtcars",
    "airquality[c(5, 3, 9), ]",
    "na.omit(airquality)",
    "data.frame()",
    "iris[0, ]",
    "iris[, 0]",
    "data.frame(a = 1, a = 'x', check.names = FALSE)",
    "data.frame(d = as.Date('2020-01-01') + c(0, NA), s = c(NA, 'x'), l = c(NA, TRUE), x = c(NA, NaN))",
    "data.frame(s = NA_character_, t = as.POSIXct('2020-01-01', tz = 'Asia/Tokyo'))",
    "data.frame(l = I(list(1, 'a')))",
    "local({d <- data.frame(a = 1:2); d$l <- list(1, 2); d})",
    "data.frame(m = I(diag(2)))",
    "data.frame(f = C(factor(1:3), contr.helmert))",
    "anova(lm(dist ~ speed, cars))",
]


@pytest.mark.parametrize("code", R_VALUES)
def test_r_value_returns_identical(r, code):
    assert r(f"identical(x, {code}, num.eq = FALSE)", x=r(code)) is True


def test_values_arrive_labelled(r):
    pd.testing.assert_series_equal(
        r("c(a = 1, b = 2)"), pd.Series({"a": 1.0, "b": 2.0}), check_index_type=False
    )
    matrix = r("matrix(1:4, 2, dimnames = list(c('a', 'b'), c('c', 'd')))")
    assert matrix.loc["b", "c"] == 2
    assert r("Titanic")["Crew", "Male", "Adult", "No"] == 670
    levels = r("ordered(c('lo', 'hi'), c('lo', 'hi'))")
    assert (list(levels.categories), levels.ordered) == (["lo", "hi"], True)
    assert r("as.Date('1986-01-28')") == np.datetime64("1986-01-28")
    assert r("list(a = list(b = 2L))") == {"a": {"b": 2}}


def test_na_is_told_from_nan(r):
    assert rparity.is_na(r("c(NA, NaN, 1)")).tolist() == [True, False, False]
    assert r("is.nan(x)", x=np.array([rparity.NA_REAL, np.nan])).tolist() == [False, True]


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (3, "3L"),
        (2**40, "2^40"),
        (-(2**31), "-2^31"),
        (np.float32(0.5), "0.5"),
        (np.str_("a"), "'a'"),
        ([1, 2.5], "c(1, 2.5)"),
        ([1, None], "c(1L, NA)"),
        ([0.5, None, float("nan")], "c(0.5, NA, NaN)"),
        ([1, float("nan")], "c(1, NaN)"),
        ([True, None], "c(TRUE, NA)"),
        ([True, 2], "list(TRUE, 2L)"),
        (("a", None), "c('a', NA)"),
        ([1, "a"], "list(1L, 'a')"),
        ([[1, 2], [3]], "list(1:2, 3L)"),
        (range(1, 4), "1:3"),
        (np.arange(6).reshape(2, 3), "matrix(0:5, 2, byrow = TRUE)"),
        (np.array(["a", "b"]), "c('a', 'b')"),
        (np.ma.masked_equal([1, 2], 2), "c(1L, NA)"),
        (pd.array([1.5, None], dtype="Float64"), "c(1.5, NA)"),
        (pd.Series([1, None], dtype="int64[pyarrow]"), "c(1L, NA)"),
        (pd.Series(["a", None]), "c('a', NA)"),
        (pd.Categorical([10, 2], categories=[10, 2]), "factor(c(10, 2), c(10, 2))"),
        (datetime.date(1986, 1, 28), "as.Date('1986-01-28')"),
        (
            pd.Timestamp("2020-06-01 12:00", tz="Europe/Oslo"),
            "as.POSIXct('2020-06-01 12:00', tz = 'Europe/Oslo')",
        ),
        (datetime.timedelta(minutes=1), "as.difftime(60, units = 'secs')"),
        (pl.DataFrame({"a": [1.5], "b": ["x"]}), "data.frame(a = 1.5, b = 'x')"),
        (np.array([[1, 2], [3, 4]]).view(np.matrix), "rbind(1:2, 3:4)"),
        (pd.Series([0.0, 1.5, np.nan], dtype="Sparse[float]"), "c(0, 1.5, NA)"),
        (pd.DataFrame({"a": pd.arrays.SparseArray([0, 2])}), "data.frame(a = c(0L, 2L))"),
        (pd.Series([1.0, np.nan]), "c(1, NA)"),
        (pd.Series([1.0, np.nan], dtype=object), "c(1, NA)"),
        (pd.DataFrame({"g": [1.0, np.nan]}, dtype="float32"), "data.frame(g = c(1, NA))"),
        (pl.Series([1.0, np.nan, None]), "c(1, NA, NA)"),
        (
            pl.Series(["hi", None], dtype=pl.Enum(["lo", "mid", "hi"])),
            "factor(c('hi', NA), c('lo', 'mid', 'hi'))",
        ),
        (pl.Series(["b", "B", None, "a"], dtype=pl.Categorical), "factor(c('b', 'B', NA, 'a'))"),
        (pl.DataFrame({"g": ["z", "y"]}, {"g": pl.Categorical}), "data.frame(g = factor(c('z', 'y')))"),
        (pl.Series([1, None]), "c(1L, NA)"),
        (pl.Series([datetime.date(2020, 1, 2)]), "as.Date('2020-01-02')"),
    ],
    ids=str,
)
def test_python_value_becomes(r, value, code):
    assert r(f"identical(x, {code})", x=value) is True


def test_time_in_a_zone_that_python_lacks_is_the_same_instant(r):
    assert r("as.POSIXct('2020-01-01 00:00', tz = 'UTC+3')").iloc[0] == pd.Timestamp(
        "2020-01-01 03:00", tz="UTC"
    )


def test_nan_in_a_frame_is_no_level(r):
    frame = pd.DataFrame({"y": [1.0, 2.0, 4.0, 7.0, 9.0], "g": [1, 1, 2, 2, np.nan]})
    assert r("nobs(lm(y ~ factor(g), d))", d=frame) == 4
    assert frame.g.to_numpy().tobytes() == np.array([1, 1, 2, 2, np.nan]).tobytes()


def test_data_frame_returns_unchanged(r):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], dtype="Int64"),
            "größe": [0.1, np.nan, -0.0],
            "dose": pd.Categorical(["lo", None, "hi"], ["lo", "mid", "hi"], ordered=True),
            "when": pd.to_datetime(["2020-01-01 10:00", None, "1960-05-05 00:00"]).as_unit("us"),
        },
        index=[7, 0, 3],
    )
    pd.testing.assert_frame_equal(r("d", d=frame), frame, check_exact=True)


@given(arrays.arrays(np.uint64, st.integers(2, 50)))
@settings(max_examples=50)
def test_any_doubles_cross_bit_for_bit(r, bits):
    assert r("x", x=bits.view(float)).view(np.uint64).tolist() == bits.tolist()


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6)
SCALARS = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(allow_nan=False) | TEXT


@given(st.recursive(SCALARS, lambda inner: st.dictionaries(TEXT.filter(len), inner, max_size=4)))
@settings(max_examples=200)
def test_any_nested_value_survives_the_trip(r, value):
    assert r("x", x=value) == value


def test_frame_with_r_attributes_can_be_saved(r, tmp_path):
    frame = r("na.omit(airquality)")
    frame.to_parquet(tmp_path / "air.parquet")
    assert r("nrow(d)", d=pd.read_parquet(tmp_path / "air.parquet")) == 111
    assert r("identical(d, na.omit(airquality))", d=pickle.loads(pickle.dumps(frame))) is True


def test_objects_that_are_not_data_arrive_as_text(r):
    fit = r("lm(dist ~ speed, cars)")
    assert fit["call"] == "lm(formula = dist ~ speed, data = cars)"
    with pytest.raises(rparity.ConversionError, match="only describes an R object"):
        r("x", x=fit["call"])


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (2**53 + 1, "cannot hold the integer"),
        (10**30, "cannot hold the integer"),
        ("a\0b", "NUL"),
        ({1, 2}, "Input 'x': A set has no counterpart"),
        (pd.DataFrame({"a": [1, 2]}, index=["r", "r"]), "'r' repeats"),
    ],
    ids=["2^53 + 1", "1e30", "NUL", "set", "row names"],
)
def test_value_that_would_change_is_refused(r, value, message):
    with pytest.raises(rparity.ConversionError, match=message):
        r("x", x=value)


def test_value_that_contains_itself_is_refused(r):
    loop = {}
    loop["self"] = loop
    with pytest.raises(rparity.ConversionError, match="nested more than 100 deep"):
        r("x", x=loop)
