"""How the parts of two scripts' tables and lists find their partners."""

import numpy as np
import pandas as pd
import pytest
from support.objects import account, verdict

from rparity.compare.tolerance import Tolerance
from rparity.objects import Rules, kind_of, match, pair_names, particular, without_incomplete_rows

pytestmark = pytest.mark.filterwarnings("error")

MEANS = pd.DataFrame(
    {"arm": ["High", "Low", "Placebo"], "n": [11, 12, 12], "mean.chg": [-4.251, -2.517, 0.1253]}
).assign(sd=[1.234, 2.345, 3.456])
GROUPS = {"High": {"n": 11, "m": -4.251}, "Low": {"n": 12, "m": -2.517}}


class Set(Rules):
    def __init__(self, digits=None, ignore=(), pairs=None, order=None):
        self.digits, self.ignore, self.pairs, self.order = digits, ignore, pairs or {}, order

    def tolerance(self, name):
        return self.digits and (Tolerance(self.digits, given=True), "Set.")

    def ignored(self, name):
        return "Set." if name in self.ignore else None

    def renaming(self, in_r, in_port):
        return {ours: theirs for ours, theirs in self.pairs.items() if ours in in_port and theirs in in_r}

    def sorted_by(self, name):
        return self.order


def expect(expected, port, r, **settings):
    parts = match("t", port, r, Set(**settings))
    assert verdict(parts) == expected, account(parts)
    return {part.name: part for part in parts}


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("or", "or_"), ("mean.age", "ageMean"), ("p.value", "pval"), ("SE", "std_err"), ("X2020", "2020")],
)
def test_names_pair_across_conventions(theirs, ours):
    assert pair_names(["other", ours], [theirs]) == {0: 1}


@pytest.mark.parametrize(
    ("theirs", "ours"), [("a_to_b", "b_to_a"), ("x1.5", "x15"), ("<45", ">45"), ("-1", "1"), ("fit", "mean")]
)
def test_other_names_do_not(theirs, ours):
    assert not pair_names([ours], [theirs])


def test_columns_pair_by_name_then_values_then_as_leftovers():
    port = MEANS.set_axis(["treatment", "count", "change", "spread"], axis=1)[::-1].assign(extra="x")
    parts = expect("agree", port, MEANS)
    assert [part.pairing for part in parts.values()] == ["values", "name", "values", "values"]
    assert expect("differ", port.assign(spread=port.spread * 2), MEANS)["t.sd"].pairing == "leftover"
    expect("incomplete", port.assign(spread=port.spread * 2, change=port.change * 2), MEANS)


def test_values_never_override_a_name():
    expect("differ", MEANS.set_axis(["arm", "n", "sd", "mean_chg"], axis=1), MEANS)
    expect("incomplete", MEANS.rename(columns={"sd": "se"}), MEANS)
    sexes = pd.DataFrame({"arm": MEANS.arm, "F": MEANS.sd, "M": MEANS["mean.chg"]})
    expect("agree", sexes.set_axis(["arm", "Female", "Male"], axis=1), sexes)
    expect("differ", sexes.set_axis(["arm", "Male", "Female"], axis=1), sexes)
    weeks = pd.DataFrame({"arm": MEANS.arm, "4": MEANS.sd, "8": MEANS["mean.chg"]})
    expect("differ", weeks.rename(columns={"8": 12}), weeks)


def test_a_lost_group_is_a_difference_and_a_lost_statistic_is_unchecked():
    assert expect("differ", {"Low": GROUPS["Low"]}, GROUPS)["t.High"].reason == "the port has lost this group"
    expect("incomplete", {arm: {"n": part["n"]} for arm, part in GROUPS.items()}, GROUPS)
    expect("incomplete", MEANS.drop(columns="sd"), MEANS)
    expect("agree", MEANS.drop(columns="sd"), MEANS, ignore=["t.sd"])


def test_unlike_kinds_never_agree():
    expect("differ", 101, "0101")
    expect("differ", 0.0001, "0.123")
    expect("differ", [0.5, 0.7], np.array(["<0.5", "0.7"], dtype=object))
    expect("incomplete", 0.1234, "0.123")
    expect("incomplete", [1, 2], pd.Categorical(["a", "b"]))
    expect("incomplete", MEANS, 1.5)
    expect("incomplete", 1.5, GROUPS)
    expect("differ", MEANS.assign(arm=[101, 102, 103]), MEANS.assign(arm=["0101", "0102", "0103"]))


def test_text_may_differ_only_as_the_languages_make_it():
    expect("agree", ["12.0 (3.50%)", None], np.array(["12 ( 3.5%)", ""], dtype=object))
    expect("differ", ["12.0 (3.6%)"], np.array(["12 (3.5%)"], dtype=object))
    expect("differ", ["101.0", "1.10"], np.array(["101", "1.1"], dtype=object))


def test_row_order_counts_only_where_r_sorted():
    assert "another order" in expect("agree", MEANS[::-1], MEANS)["t.arm"].notes[0]
    assert "R sorted the rows" in expect("differ", MEANS[::-1], MEANS, order=())["t"].detail
    expect("agree", MEANS.iloc[[0, 2, 1]], MEANS, order=("n",))
    expect("differ", MEANS.iloc[[1, 0, 2]], MEANS, order=("n",))


def test_rows_without_a_key_pair_by_position_unless_merge_sorted_them():
    port = pd.DataFrame({"id": ["b", "a", "b", "a"], "y": [1.5, 2.5, 3.5, 4.5]})
    expect("agree", port, port.iloc[[3, 1, 0, 2]].reset_index(drop=True))
    expect("differ", port, port.iloc[[2, 1, 0, 3]].reset_index(drop=True))


def test_settings_rename_labels_and_loosen_whole_numbers():
    port = MEANS.replace("Placebo", "PBO").assign(n=[11, 12, 12.001])
    expect("differ", port, MEANS, digits=3)
    assert expect("agree", port, MEANS, digits=3, pairs={"PBO": "Placebo"})["t.n"].reason == "Set."


def test_rows_that_a_model_would_drop_can_be_left_out():
    r = MEANS.assign(sd=[1.5, np.nan, 2.5])
    expect("differ", r.dropna(), r)
    expect("agree", r.dropna(), without_incomplete_rows(r.dropna(), r))
    expect("differ", r[1:], without_incomplete_rows(r[1:], r))


def test_many_parts_with_other_names_are_left_unpaired():
    r = {f"r{i}": i + 0.123456 for i in range(3000)}
    parts = match("t", {f"p{i + 5000}": value for i, value in enumerate(r.values())}, r)
    assert {part.status for part in parts} == {"unpartnered"}


def test_what_could_agree_by_chance():
    assert all(map(particular, [0.123456, 20240011, MEANS, [0, 1, 1, 0, 1, 0, 0] * 3]))
    assert not any(map(particular, [0.05, 100000, 42, True, "a", np.arange(500), np.zeros(500), None]))


def test_kinds_are_the_same_in_both_languages():
    assert kind_of(MEANS) == kind_of(MEANS.set_index("arm")) != kind_of(MEANS[1:])
    assert kind_of(MEANS[["arm", "n"]]) == kind_of(MEANS.n) == kind_of({"a": 1, "b": 2, "c": 3.5})
    assert kind_of(1.5) == kind_of(np.ones((1, 1))) != kind_of("1.5")
