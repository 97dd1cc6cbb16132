"""One change to a right port never agrees, and a harmless change of form always does."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.objects import account, in_port, verdict

from rparity import assert_parity
from rparity.objects import match
from rparity.values import from_python, to_python

pytestmark = pytest.mark.filterwarnings("error")

KEYS = {
    "arm": lambda n, rng: np.array([f"arm {i}" for i in rng.permutation(n)], dtype=object),
    "site": lambda n, rng: np.array([f"{i:04d}" for i in 100 + rng.permutation(n)], dtype=object),
    "id": lambda n, rng: 20240000 + rng.permutation(3 * n)[:n],
    "week": lambda n, rng: 4.0 * np.arange(n),
    "date": lambda n, rng: pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(n), "D"),
}
MEASURES = {
    "mean": lambda n, rng: rng.normal(size=n) * 10.0 ** rng.integers(-3, 9),
    "p.value": lambda n, rng: 10.0 ** -rng.uniform(0, 40, n),
    "count": lambda n, rng: rng.integers(2_000_000, 3_000_000, n),
    "flag": lambda n, rng: rng.uniform(size=n) < 0.5,
    "grade": lambda n, rng: rng.choice(np.array(["mild", "severe"], dtype=object), n),
    "gap": lambda n, rng: pd.to_timedelta(rng.integers(1, 900, n), "D"),
    "sparse": lambda n, rng: np.where(np.arange(n) == 1, np.nan, rng.uniform(1, 2, n)),
}


@st.composite
def tables(draw):
    """A table with one or two keys, their names, and a generator for what is done to it."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    keys = draw(st.lists(st.sampled_from(list(KEYS)), min_size=1, max_size=2, unique=True))
    levels = [KEYS[key](draw(st.sampled_from([2, 3, 7, 40])), rng) for key in keys]
    table = pd.MultiIndex.from_product(levels, names=keys).to_frame(index=False)
    for name in draw(st.lists(st.sampled_from(list(MEASURES)), min_size=1, max_size=4, unique=True)):
        table[name] = MEASURES[name](len(table), rng)
    return table, keys, rng


def retyped(column, rng):
    kind = column.dtype.kind
    if kind == "f":
        noisy = column * (1 + 1e-13 * rng.normal(size=len(column)))
        choices = [noisy, column.astype("Float64"), column.astype(object)]
    elif kind in "ib":
        choices = [column.astype(float), column.astype("Int64"), column.astype("category")]
    elif kind == "M":
        choices = [column.dt.date, column.dt.as_unit("ms"), column.dt.strftime("%Y-%m-%d")]
    elif kind == "m":
        choices = [column.dt.as_unit("ns")]
    else:
        choices = [column.astype("category"), column.astype("string"), column.astype(object)]
    return [column, *choices][rng.integers(len(choices) + 1)]


def disguised(table, keys, rng):
    """The same table as a port might hold it."""
    table = pd.DataFrame({name: retyped(column, rng) for name, column in table.items()})
    table = table.iloc[rng.permutation(len(table)), rng.permutation(table.shape[1])]
    table = table.rename(columns={"p.value": "p_value"})
    keys = [key for key in keys if key in table]
    forms = [
        lambda: table,
        lambda: table.reset_index(drop=True),
        lambda: table.set_index(keys[:1]) if keys else table,
        lambda: table.set_index(keys[::-1]) if keys else table,
        lambda: table.set_index(keys).squeeze(axis=1) if keys else table,
        lambda: table.to_dict("list"),
        lambda: table.to_dict("records"),
        lambda: pl.from_pandas(
            table.infer_objects().astype(dict.fromkeys(table.select_dtypes("category"), object))
        ),
    ]
    return forms[rng.integers(len(forms))]()


def other(value):
    """The nearest value that is plainly another."""
    if isinstance(value, bool | np.bool_):
        return not value
    if isinstance(value, str):
        return value + "x"
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return value + pd.Timedelta(days=1)
    return 0.0 if np.isnan(value) else value + 1 if value % 1 == 0 else value * 1.00001


def with_cell(table, name, row, value):
    values = table[name].tolist()
    values[row] = value
    return table.assign(**{name: values})


def a_value(table, keys, rng):
    name, row = rng.choice(table.columns), rng.integers(len(table))
    return with_cell(table, name, row, other(table[name][row]))


def a_missing_value(table, keys, rng):
    name = rng.choice([name for name in table if table[name].dtype.kind not in "ib"] or [keys[0]])
    return table.assign(**{name: table[name].mask(table.index == 0)})


def swapped_labels(table, keys, rng):
    first, second = table[keys[0]].unique()[:2]
    swapped = table.assign(**{keys[0]: table[keys[0]].replace({first: second, second: first})})
    same = swapped.sort_values(keys, ignore_index=True).equals(table.sort_values(keys, ignore_index=True))
    return a_value(table, keys, rng) if same else swapped


def a_type(table, keys, rng):
    if "site" in table:
        return table.astype({"site": int})
    name = table.columns[-1]
    return table.assign(**{name: table[name].map(len if name == "grade" else lambda value: f"{value} ")})


CHANGES = [
    a_value,
    a_missing_value,
    swapped_labels,
    a_type,
    lambda table, keys, rng: table.drop(rng.integers(len(table))),
    lambda table, keys, rng: pd.concat([table, table[:1]]),
    lambda table, keys, rng: table.drop(columns=rng.choice(table.columns)),
]


def as_from_r(table):
    return to_python(from_python(table))


@settings(max_examples=200, deadline=None)
@given(tables())
def test_harmless_changes_of_form_agree(drawn):
    table, keys, rng = drawn
    port, r = disguised(table, keys, rng), as_from_r(table)
    assert_parity(port, r)
    parts = match("all", in_port({"table": port, "n": 3}), {"n": 3.0, "table": r})
    assert verdict(parts) == "agree", account(parts)


@settings(max_examples=300, deadline=None)
@given(tables(), st.sampled_from(CHANGES))
def test_one_change_never_agrees(drawn, change):
    table, keys, rng = drawn
    port, r = disguised(change(table, keys, rng), keys, rng), as_from_r(table)
    with pytest.raises(AssertionError):
        assert_parity(port, r)
    assert verdict(match("table", in_port(port), r)) != "agree"


@settings(max_examples=20, deadline=None)
@given(tables())
def test_a_whole_result_that_is_missing_never_agrees(drawn):
    r = {"table": as_from_r(drawn[0]), "n": 3.0}
    for port in ({"n": 3}, {"n": 3, "table": None}, {"n": 3, "table": drawn[0][:0]}, {"n": 3, "table": {}}):
        with pytest.raises(AssertionError):
            assert_parity(port, r)
        assert verdict(match("all", in_port(port), r)) != "agree"
