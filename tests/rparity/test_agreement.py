"""The rules by which two values agree, as ``assert_parity`` applies them."""

import datetime
import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from rparity import assert_parity

pytestmark = pytest.mark.filterwarnings("error")

MEANS = pd.DataFrame({"arm": ["High", "Low", "Placebo"], "n": [11, 12, 13], "chg": [-4.25, -2.5, 0.125]})
VISITS = pd.DataFrame(
    {"arm": ["A", "A", "B", "B", None], "week": [0.0, 4, 0, 4, 0], "mean": [1.5, 2.5, 3.5, 4.5, 5.5]}
)


def differs(port, r, message, **options):
    with pytest.raises(AssertionError, match=message):
        assert_parity(port, r, **options)


@pytest.mark.parametrize(
    ("port", "r"),
    [
        (20240011, 20240001),
        (2500002, 2500000.0),
        (2500000.4, 2500000.0),
        ([2500002.0, 3.25], [2500000.0, 3.25]),
        (4000123412341235.0, 4000123412341234.0),
        (np.array([2**60 + 1]), np.array([2**60])),
        (pd.array([2**60 + 1, None]), pd.array([2**60, None])),
        ([2**60 + 1, 0.5], [2**60, 0.5]),
        (10**30 + 1, 10**30),
        (123456789012345999, 123456789012345678.0),
    ],
)
def test_whole_numbers_are_exact_unless_a_tolerance_is_given(port, r):
    differs(port, r, "whole numbers must be equal")
    differs(port, r, "whole numbers must be equal", atol=1e-9)
    assert_parity(port, r, digits=6)


@pytest.mark.parametrize(
    ("port", "r"),
    [
        (2500000 * (1 + 1e-13), 2500000.0),
        ([412345678.91, 98765432.01], [412345678.91, 98765432.0]),
        (1e20 * (1 + 1e-9), 1e20),
        (math.factorial(25), 1.5511210043330986e25),
        (Decimal("2.50"), 2.5),
        ([True, False], np.array([1.0, 0.0])),
    ],
)
def test_computed_numbers_keep_their_rounding_error(port, r):
    assert_parity(port, r)


def test_far_tail_means_every_digit(r):
    z = np.array([0.5, 1, 2, 9, 12])
    tails = r("pnorm(z, lower.tail = FALSE)", z=z)
    assert_parity(stats.norm.sf(z), tails)
    differs(1 - stats.norm.cdf(z), tails, "2 of 5 elements differ")


@pytest.mark.parametrize(
    ("port", "r"),
    [
        ([[-2.5, 0.3], [1.5, 1e-300]], np.array([[-2.5, 0.3], [1.5, 1e-20]])),
        ([[-2.5, 0.3], [1.5, 0.0]], np.array([[-2.5, 0.3], [1.5, 1e-16]])),
        ([-2.5, 1.5, 1e-300], [-2.5, 1.5, 1e-20]),
        ([0.5, 0.0, 1e-300], [0.5, 0.0, 1e-17]),
        ([-5e11, 3e12, 0.0002], [-5e11, 3e12, 0.0001]),
        ({"estimate": -2.5, "p.value": 0.0}, pd.Series({"estimate": -2.5, "p.value": 1e-16})),
        ([-2.5, 0.0], pd.Series({"estimate": -2.5, "p.value": 1e-16})),
        ([0.33, 0.67], [1 / 3, 2 / 3]),
    ],
)
def test_only_cancellation_on_the_side_of_r_excuses_a_tiny_value(port, r):
    differs(port, r, "digits agree")


def test_covariance_of_an_orthogonal_design_is_zero_but_for_rounding():
    r = np.array([[0.5, -1e-18, 2e-34], [-1e-18, 0.25, 3e-18], [2e-34, 3e-18, 0.125]])
    assert_parity(np.diag(np.diag(r)), r)


@pytest.mark.parametrize(
    ("port", "r"),
    [
        (MEANS[::-1].reset_index(drop=True), MEANS),
        (MEANS.set_index("arm")[::-1], MEANS),
        (MEANS.set_index("arm").rename_axis(None)[::-1], MEANS),
        (MEANS[::-1], MEANS.set_index("arm").rename_axis(None)),
        (MEANS[::-1].to_dict("list"), MEANS),
        (MEANS[::-1].to_dict("records"), MEANS),
        (pl.from_pandas(MEANS[::-1]), MEANS),
        (MEANS.set_index("arm").chg[::-1], MEANS[["arm", "chg"]]),
        (MEANS[["arm", "chg"]][::-1], MEANS.set_index("arm").chg.rename_axis(None)),
        (VISITS.set_index(["week", "arm"])[::-1], VISITS),
        (VISITS.astype({"week": int, "arm": "category"}).iloc[[4, 2, 0, 3, 1]], VISITS),
        (MEANS[["chg"]].iloc[[2, 0, 1]], MEANS[["chg"]]),
        (pd.Series([5, 7, 9]), pd.Series([9, 5, 7], index=["2", "0", "1"])),
        (pd.Series([5, 7], index=[True, False]), pd.Series([7, 5], index=["FALSE", "TRUE"])),
        (pd.Series([5, 7], index=[0.75, 0.25]), pd.Series([7, 5], index=["25%", "75%"])),
    ],
)
def test_rows_pair_by_key(port, r):
    assert_parity(port, r)


@pytest.mark.parametrize(
    ("port", "r", "message"),
    [
        (MEANS.set_index("arm").set_axis(["Placebo", "Low", "High"]), MEANS, r'value\["High", "chg"\]'),
        (MEANS[1:], MEANS, 'only R has "High"'),
        (MEANS, MEANS[1:], 'only the port has "High"'),
        (pd.concat([MEANS, MEANS[:1]]), MEANS, 'only the port has "High"'),
        (MEANS.replace("Low", "Low "), MEANS, 'only R has "Low"; only the port has "Low "'),
        (VISITS.dropna(), VISITS, r"only R has \(NA, 0\)"),
        (MEANS.drop(columns="n"), MEANS, 'only R has "n"'),
        (MEANS.assign(sd=1.0), MEANS, 'only the port has "sd"'),
        (MEANS[["chg"]][::-1].reset_index(drop=True), MEANS[["chg"]], "2 of 3 elements differ"),
        (MEANS[["n"]][::-1].reset_index(drop=True), MEANS[["n"]], "2 of 3 elements differ"),
        (MEANS.assign(n=[11, 12, 14]), MEANS, r'value\["Placebo", "n"\]   R 13   port 14'),
        (MEANS.assign(chg=[-4, -2, 0.125]), MEANS, r'(?s)"Low", "chg".*2 of 3.*"High", "chg"'),
    ],
)
def test_a_table_says_which_rows_and_columns_differ(port, r, message):
    differs(port, r, message)


def test_tables_of_r_pair_with_counts_in_any_layout(r):
    d = pd.DataFrame({"a": list("xxyyyx"), "b": [1, 2, 1, 2, 2, 1], "c": list("uuuuuu")})
    one, two, three = r("list(table(d$b), table(d$a, d$b), table(d))", d=d)
    assert_parity(d.b.value_counts(), one)
    assert_parity(d.groupby("b").size().reset_index(name="n"), one)
    assert_parity(pd.crosstab(d.a, d.b), two)
    assert_parity(d.groupby(["a", "b"]).size(), two)
    assert_parity(d.value_counts(), three)
    differs((d.b + 5).value_counts().sort_index(), one, "only R has")


def test_text_is_never_a_number(r):
    differs([101, 102], np.array(["0101", "0102"], dtype=object), "R has text and the port numbers")
    differs([101, 102], r('factor(c("0101", "0102"))'), "R has text and the port numbers")
    differs([1, 2], r('factor(c("a", "b"))'), "R has text")
    differs(MEANS.assign(arm=[101, 102, 103]), MEANS.assign(arm=["0101", "0102", "0103"]), "0101")
    assert_parity([8, 4, 100000], r("factor(c(8, 4, 1e5))"))
    assert_parity([True, False], r("factor(c(TRUE, FALSE))"))


@pytest.mark.parametrize("lowest", [False, True])
def test_bins_pair_with_those_of_cut(r, lowest):
    x, edges = np.array([10.0, 50, 70, 2000]), np.array([0, 45, 65, 1500, np.inf])
    bins = r("cut(x, edges, include.lowest = lowest)", x=x, edges=edges, lowest=lowest)
    assert_parity(pd.cut(x, edges, include_lowest=lowest), bins)
    differs(pd.cut(x, edges, right=False), bins, "4 of 4")


def test_dates_and_durations(r):
    got = r("""
        day <- as.Date(c("2020-01-01", "2020-03-01", NA))
        list(day = day, gap = day - day[1], mid = mean(day[1:2] + 0:1),
             table = data.frame(gap = day - day[1]),
             hours = as.difftime(1.5, units = "hours"), time = as.POSIXct("2020-01-01 09:00", "Asia/Tokyo"))
    """)
    day = pd.Series(pd.to_datetime(["2020-01-01", "2020-03-01", None]))
    for port in (day, day.dt.date, day.dt.strftime("%Y-%m-%d"), pl.from_pandas(day).dt.date()):
        assert_parity(port, got["day"])
    differs(day + pd.Timedelta(seconds=1), got["day"], "2020-01-01 00:00:01")
    for port in (day - day[0], (day - day[0]).dt.days):
        assert_parity(port, got["gap"])
        assert_parity(port.to_frame("gap"), got["table"])
    differs((day - day[0]) / 24, got["gap"], "R 5184000 s   port 216000 s")
    assert_parity(pd.Timestamp("2020-01-31 12:00"), got["mid"])
    assert_parity(datetime.timedelta(minutes=90), got["hours"])
    assert_parity(pd.Timestamp("2020-01-01 00:00", tz="UTC"), got["time"])
    assert_parity(datetime.datetime(2020, 1, 1, 9), got["time"])
    differs(pd.Timestamp("2020-01-01 09:00", tz="UTC"), got["time"], "09:00")


def test_s3_list_against_a_dataclass(r):
    @dataclass
    class Score:
        std_error: float
        values: list

    score = r('structure(list(std.error = 0.5, values = 1:2), class = "score")')
    assert_parity(Score(0.5, [1, 2]), score)
    differs(Score(0.6, [1, 2]), score, "std.error")


def test_dimensions_of_one_do_not_count(r):
    assert_parity(np.arange(1, 10), r("array(1:9, c(9, 1, 1))"))
    assert_parity(np.arange(1, 10).reshape(9, 1, 1), r("1:9"))
