"""The search for partners tries any two values. That never fails, and unrelated ones never agree."""

import datetime
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import sparse, stats
from support.objects import in_port, in_r, verdict

from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.objects import kind_of, main_parts, match, particular, parts

IN_R = """list(
    NULL, NA, NaN, Inf, 1.5, 7L, TRUE, "a", "", 1i, as.raw(1:3), numeric(), character(), factor(NULL),
    c(1.5, NA, 3), c(a = 1.5, a = 2.5, 3), c(mean = 1.5, sd = 2, n = 3), c(`1` = 1.5, `5` = 2, `9` = 4),
    c("a", NA, "c"), addNA(factor(c("a", NA, "c"))), factor(c(1.5, 2, Inf)), Sys.Date() + 0:2, as.Date(Inf),
    Sys.time(), as.difftime(1:3, units = "days"), matrix(1.5, 3, 3), matrix("a", 3, 2), matrix(0, 0, 3),
    matrix(list(1.5, "a"), 3, 2), array(1.5, c(3, 2, 2)), HairEyeColor, table(c(1, 1, NA), useNA = "always"),
    table(mtcars$cyl, mtcars$am), cor(cars), summary(cars), summary(cars$dist), iris[c(1, 51, 101), ],
    mtcars[1, ], mtcars[0, ], data.frame(), cars[1:3, 0], data.frame(a = 1:3, a = NA, check.names = FALSE),
    data.frame(a = c("x", "y", NA), b = I(list(1.5, cars, NULL))), data.frame(a = Sys.Date() + 0:2, b = 1i),
    list(), list(1.5, "a", NULL), list(a = 1.5, b = 1:3), list(a = 1:3, b = 4:6), list(a = sum, b = mean),
    list(a = list(x = 1.5), b = list(x = 2.5)), list(list(a = 1.5), list(a = 2.5)), split(cars, 1:2), y ~ x,
    t.test(cars$dist), lm(dist ~ speed, cars), lm(dist ~ 1, cars), summary(lm(dist ~ speed, cars)),
    anova(lm(dist ~ speed, cars)), aov(len ~ supp, ToothGrowth), prcomp(cars), density(cars$dist),
    survival::survfit(survival::Surv(dist) ~ 1, cars), uniroot(function(x) x - 0.3, 0:1), new.env()
)"""
D = pd.DataFrame({"a": ["p", "q", "r"], "b": [0.1234, 0.7345, 0.3456], "x": [41, 43, 42]})
DAYS = pd.date_range("1999-01-01", periods=3)
# fmt: off
IN_PORT = [
    0.777, 10**30, "z", b"z", 2j, Decimal("0.7"), datetime.date(1, 1, 1), datetime.time(1), DAYS[0], object(),
    pd.Timedelta(7), pd.Period("1999"), pd.Interval(8, 9), np.float32(0.7), np.array(0.7), [0.7, "z", None],
    [[0.7], [0.7, 0.8]], [[0.7, 0.8]] * 3, [object()] * 3, [10**30, 0.7, None], {0.7, 0.8}, range(40, 43),
    {"a": object(), "b": object()}, {"a": 0.7, "b": [0.7] * 3}, {"a": D.b, "b": D.b[1:]}, {"a": D, "b": D},
    {("a", 1): 0.7, None: 0.8}, {"a": {"x": 0.7}, "b": {"y": [0.7]}}, {"mean": "z", "p": None, "coef": {}},
    [{"a": 0.7}, {"b": [0.7]}], namedtuple("Pair", "a b")(0.7, 0.8), np.full((3, 3), 0.7), np.full((3, 1), "z"),
    np.full((3, 2, 2), 0.7), np.ones(3, [("a", "f8")]) , np.ma.array([0.7] * 3, mask=[0, 1, 0]), sparse.eye(3) * 7,
    np.array([2**63 + 1] * 3, np.uint64), D, D[:1], D.T, D.b, D.set_index("a"), D.set_index(["a", "x"]),
    D.set_index(["a", "x"]).b, D.set_index(DAYS).b, D.set_index("b"), D.set_axis(["a"] * 3, axis=1),
    D.set_axis([None, 1, "z"]), D.set_axis([0, 0, 0]), D.assign(a=[[0.7], {}, None]), D.describe(), D.b.describe(),
    D.groupby("a").agg(["min", "max"]), D.convert_dtypes(dtype_backend="pyarrow"), D.astype("category"),
    pd.Series(DAYS.tz_localize("Asia/Tokyo")), pd.cut(D.b, 2), pd.cut(D.b, 2).value_counts() + 40, D.b.astype("Sparse"),
    pl.from_pandas(D), pl.from_pandas(D).lazy(), stats.ttest_1samp(D.b, 0), stats.ttest_1samp(D[["b", "x"]], 0),
    stats.linregress(D.x, D.b), smf.ols("b ~ x", D).fit(),
]
EMPTY = [None, np.nan, pd.NA, pd.NaT, "", [], {}, (), np.empty((0, 3)), D[:0], D[[]], pd.DataFrame(), [None] * 3]
# fmt: on


@pytest.mark.live_r
@pytest.mark.filterwarnings("error")
def test_any_value_of_r_against_any_of_the_port(r):
    theirs, ours = in_r(r, IN_R), [in_port(value) for value in IN_PORT + EMPTY]
    for value in (*theirs, *ours):
        assert hash(kind_of(value)) is not None
        assert particular(value) in (True, False)
        assert main_parts(value).keys() <= parts(value).keys()
    for their in theirs:
        assert verdict(match("x", their, their, converged=their)) != "differ", their
        for j, our in enumerate(ours):
            found = verdict(match("x", our, their))
            agrees = all(each.agrees for each in compare(our, their, Tolerance()))
            assert j >= len(IN_PORT) or (found != "agree" and not agrees), (our, their)
