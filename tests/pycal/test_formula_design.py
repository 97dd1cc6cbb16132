"""Data intake, row selection and prediction. The model_matrix suite holds the columns to R's."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, assume, given, settings
from scipy.special import binom

import pycal
from pycal.formula.design import build_design
from pycal.formula.vectors import as_factor, as_numbers, check_lengths
from rparity import assert_parity
from rparity.fuzz.formulas import formulas

COLUMNS = {
    "y": [1.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0],
    "x": [0.5, None, 2.0, 3.5, 4.0, 6.0, 7.5, 9.0],
    "k": [3, 1, None, 1, 2, 3, 2, 1],
    "s": ["b", "a", "B", None, "a", "B", "b", "a"],
    "flag": [True, False, True, False, None, False, True, False],
}


@pytest.fixture
def data():
    return pd.DataFrame(COLUMNS, index=list("pqrstuvw"))


@pytest.mark.parametrize(
    "table",
    [
        COLUMNS,
        {name: np.array(values, dtype=object) for name, values in COLUMNS.items()},
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(COLUMNS).astype({"x": "float32", "s": object}),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"s": pl.Categorical, "k": pl.UInt8}),
        pl.DataFrame(COLUMNS).cast({"s": pl.Enum(["a", "b", "B"]), "x": pl.Decimal(5, 1)}),
        pa.table(COLUMNS),
    ],
    ids=["lists", "objects", "nullable", "arrow types", "float32", "polars", "categorical", "enum", "arrow"],
)
def test_every_kind_of_table_gives_the_matrix_of_r(r, table):
    expected = r("model.matrix(y ~ x + k + s + flag, d)", d=pd.DataFrame(COLUMNS).convert_dtypes())
    matrix = pycal.model_matrix("y ~ x + k + s + flag", table)
    assert list(matrix.index) == [0, 5, 6, 7]
    assert list(matrix) == list(expected)
    assert_parity(matrix.to_numpy(), expected.to_numpy())


@pytest.mark.live_r
@pytest.mark.filterwarnings("ignore::pycal.PycalWarning")
def test_a_thousand_generated_formulas_give_the_matrix_of_r(r):
    rng = np.random.default_rng(7)
    frame = pd.DataFrame({name: rng.normal(1, 1, 18).round(2) for name in ("x", "z.1", "a b")})
    frame["g"] = rng.permutation(["b", "B", "a"] * 6)
    frame["o"] = pd.Categorical(rng.permutation(["lo", "mid", "hi"] * 6), ["lo", "mid", "hi"], ordered=True)
    frame["b"] = rng.permutation([True, False] * 9)
    drawn = {}

    @settings(max_examples=1000, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(formulas(["x", "z.1", "`a b`"], ["g", "o"], ["b"]))
    def draw(formula):
        assume(formula not in drawn)
        drawn[formula] = None

    draw()
    code = """lapply(formulas, function(f) {
      m <- model.matrix(as.formula(f), d)
      list(labels = paste(colnames(m), collapse = "\\n"), values = as.vector(m))
    })"""
    assert len(drawn) == 1000
    for formula, expected in zip(drawn, r(code, formulas=list(drawn), d=frame), strict=True):
        matrix = pycal.model_matrix(formula, frame)
        assert "\n".join(matrix) == expected["labels"], formula
        np.testing.assert_allclose(
            matrix.to_numpy().ravel("F"), expected["values"], 1e-10, 1e-12, err_msg=formula
        )


def test_weights_offset_and_subset_lose_the_same_rows_as_in_r(r, data):
    design = build_design("y ~ x + offset(y/2)", data, weights="k", offset="log(x)", subset="s != 'b'")
    expected = r(
        """m <- model.frame(y ~ x + offset(y/2), d, weights = k, offset = log(x), subset = s != "b")
        list(rownames(m), model.weights(m), model.offset(m), length(attr(m, "na.action")))""",
        d=data.astype({"flag": "boolean"}),
    )
    assert list(design.index) == list(expected[0])
    assert_parity([design.weights, design.offset, design.n_dropped], expected[1:])


def test_exclude_pads_the_dropped_rows_of_the_subset(data):
    design = build_design("y ~ x", data, subset=np.arange(8) < 3, na_action="exclude")
    values, index = design.pad(design.matrix[:, 1])
    pd.testing.assert_series_equal(pd.Series(values, index, name="x"), data["x"].iloc[:3])


def test_subset_first_hides_the_other_rows_from_the_knots(data):
    chosen = np.arange(8) > 0
    early = build_design("y ~ ns(x, 2)", data, subset=chosen, subset_first=True)
    np.testing.assert_array_equal(early.matrix, build_design("y ~ ns(x, 2)", data[chosen]).matrix)
    assert list(early.rows) == [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ I(1/(x - 2))", {}, r"'I\(1/\(x - 2\)\)' has an infinite value in row 'r'"),
        ("log(y) ~ k", {}, r"'log\(y\)' has an infinite value in row 'q'"),
        ("y ~ ns(1/(x - 2), 2)", {}, r"'1/\(x - 2\)' has infinite values"),
        ("y ~ I(x*1e200):I(k*1e200)", {}, "The product .* is infinite in row 'p'"),
        ("y ~ 1", {"weights": [1, 1, np.inf] + [1] * 5}, "'weights' has an infinite value in row 'r'"),
        ("y ~ 1", {"weights": "k - 2"}, "'k - 2' has a negative weight in row 'q'"),
        ("y ~ 1", {"weights": "s"}, "'s' must hold numbers"),
        ("y ~ 1", {"weights": "kk"}, "no column 'kk'"),
        ("y ~ 1", {"weights": [1, 2]}, "'weights' has length 2, but the data has 8 rows"),
        (
            "y ~ 1",
            {"offset": pd.Series(range(8), list("wvutsrqa"))},
            "'offset' and the data have only some row labels in common",
        ),
        ("y ~ s", {"subset": "s == 'a'"}, "'s' has only one level, 'a'"),
        ("y ~ x", {"subset": "is.na(x)"}, "no complete rows: 'x' is missing in 1"),
        ("y ~ x", {"subset": "y > 1"}, "subset leaves no rows"),
        ("y ~ x", {"subset": "y"}, "subset must be True or False"),
        ("y ~ x", {"na_action": "fail"}, "'x' has a missing value in row 'q'"),
        ("y ~ x", {"na_action": "pass"}, "na_action must be one of"),
        ("y ~ x + s", {"contrasts": {"x": "sum"}}, "'x', which is not a factor"),
        ("y ~ s", {"contrasts": {"s": "deviation"}}, "contrasts of 's' must be"),
        ("y ~ s", {"contrasts": {"s": np.eye(2)}}, "for each of its 3 levels"),
    ],
)
def test_bad_input_names_the_column_and_the_cause(data, formula, options, message):
    with pytest.raises(pycal.PycalError, match=message):
        build_design(formula, data, **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"y": [1, 2, 3], "x": [1, 2]}, "'y' has 3 values but 'x' has 2"),
        ({"y": [1, 2, 3], "x": [1, "two", 3]}, "'x' mixes types: row 0 holds 1 and row 1 holds 'two'"),
        ({"y": [1, 2], "x": pd.date_range("2020", periods=2)}, "'x' holds values of type datetime64"),
        ({"y": [], "x": []}, "no rows"),
        (pd.DataFrame([[1, 2, 3]], columns=["y", "x", "x"]), "more than one column named 'x'"),
        (np.ones((3, 2)), "not ndarray"),
    ],
)
def test_bad_tables_are_refused(table, message):
    with pytest.raises(pycal.DataError, match=message):
        build_design("y ~ x", table)


def test_any_level_can_be_the_base_of_treatment_contrasts(r, data):
    matrix = pycal.model_matrix("~ s", data, contrasts={"s": "contr.treatment(3, base = 2)"})
    code = "model.matrix(~ s, d, list(s = contr.treatment(3, base = 2)))"
    assert_parity(matrix, r(code, d=data[["s"]]))


def test_a_level_per_row_is_refused_with_its_size():
    with pytest.raises(pycal.DataError, match=r"would need 1,280.0 GB.*'factor\(id\)' gives 399,999 columns"):
        pycal.model_matrix("~ factor(id)", {"id": np.arange(400_000)})


def test_undefined_values_are_dropped_with_a_warning(data):
    with pytest.warns(pycal.PycalWarning, match=r"In sqrt\(x - 3\): .* for 2 of the values"):
        assert list(pycal.model_matrix("~ sqrt(x - 3)", data).index) == list("stuvw")


@pytest.mark.parametrize(
    "right",
    [
        "ns(x, 3) + poly(y, 1) + rcs(x, 3)",
        "I((x - mean(x, na.rm = TRUE))^2) + I(scale(x)^2) + log(bs(x, 4) + 1)",
        "cut(x, 2) + cut(x, quantile(x, 0:2/2, na.rm = TRUE), include.lowest = TRUE)",
        "relevel(factor(k), ref = '3') + factor(y, labels = c('no', 'yes')) + as.numeric(factor(s))",
        "C(s, sum) * flag + interaction(flag, y) + ordered(k)",
    ],
)
def test_a_single_new_row_gets_the_columns_it_had_in_the_fit(data, right):
    """A declared deviation: R would take nested means, breaks and codes from the new row alone."""
    design = build_design(f"y ~ {right}", data, keep_levels=True)
    spec = pickle.loads(pickle.dumps(design.spec))
    for row, label in enumerate(design.index):
        np.testing.assert_allclose(spec.build(data.loc[[label]]).matrix[0], design.matrix[row], atol=1e-14)


def test_new_data_keeps_its_missing_rows_and_takes_single_values(data):
    spec = build_design("y ~ x + s", data, offset="k").spec
    new = spec.build({"x": [1.0, None, 3.0], "s": ["B", "a", None], "k": 2})
    np.testing.assert_array_equal(new.matrix, [[1, 1, 0, 1], [1, np.nan, 0, 0], [1, 3, np.nan, np.nan]])
    assert list(new.offset) == [2, 2, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"s": "Leeds"},
            r"'s' has level 'Leeds', which the model was not fitted on \(known: 'a', 'b', 'B'\)",
        ),
        ({"k": 7}, r"'factor\(k\)' has level '7'"),
        ({"x": "1"}, "'x' was numeric in the fit, but is text"),
        ({"flag": 1}, "'flag' was logical in the fit, but is numeric"),
    ],
)
def test_new_data_must_be_like_the_old(data, change, message):
    spec = build_design("y ~ x + s + factor(k) + flag", data).spec
    with pytest.raises(pycal.DataError, match=message):
        spec.build({"x": 1, "s": "a", "k": 1, "flag": True} | change)


def test_a_subtracted_column_needs_no_levels_and_is_absent_from_new_data():
    """A declared deviation: R refuses a one-level factor even where it gives no column."""
    frame = pd.DataFrame({"y": [1, 2, 4], "x": [1, 2, 3], "site": "Bath", "day": pd.Timestamp("2020-01-01")})
    spec = build_design("y ~ . - site - day", frame).spec
    assert spec.formula == "y ~ x"
    assert spec.build({"x": [5]}).matrix.tolist() == [[1, 5]]


def test_relevel_takes_text(r, data):
    """A declared deviation: R asks for factor() first."""
    expected = r("unname(model.matrix(~ relevel(factor(s), 'b'), d))", d=data[["s"]])
    assert_parity(pycal.model_matrix("~ relevel(s, 'b')", data).to_numpy(), expected)


def test_new_numbers_stand_for_the_categories_that_they_spell():
    frame = pd.DataFrame({"y": [1, 2, 3], "dose": pd.Categorical([10, 20, 40])})
    spec = build_design("y ~ 0 + as.numeric(dose) + dose", frame).spec
    assert spec.build({"dose": [40.0]}).matrix.tolist() == [[3, 0, 0, 1]]


def test_bs_stays_continuous_where_knots_beyond_the_boundary_make_it_jump_in_r(r):
    """A declared deviation: at the upper boundary, the columns are R's limit from below."""
    call = "splines::bs(x, knots = c(6, 7), degree = 1, Boundary.knots = c(0, 4))"
    below, at_boundary = r(f"matrix({call}, 2)", x=[4 - 1e-12, 4.0])
    assert np.abs(at_boundary - below).max() > 0.99
    assert_parity(pycal.model_matrix(f"~ 0 + {call}", {"x": [4.0]}).to_numpy()[0], below, rtol=1e-10)


def test_polynomial_contrasts_stay_polynomials_for_many_levels():
    """A declared deviation: R's lose their digits. The last one is the alternating binomial coefficients."""
    last = pycal.model_matrix("~ ordered(k)", {"k": np.arange(40)}).iloc[:, -1].to_numpy()
    expected = binom(39, np.arange(40)) * (-1.0) ** np.arange(1, 41)
    assert_parity(last, expected / np.linalg.norm(expected), digits=10, floor=1e-2)


def test_a_design_is_one_copy_that_later_edits_leave_alone():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(200_000, 21))).add_prefix("x")
    frame.loc[5, "x3"] = np.nan
    build_design("x0 ~ .", frame)
    tracemalloc.start()
    design = build_design("x0 ~ .", frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # Before pandas 3 a frame is not copied on write, so the design keeps a second copy.
    copies = 1 if int(pd.__version__.partition(".")[0]) >= 3 else 2
    assert peak < (copies + 0.3) * frame.memory_usage().sum()
    assert design.matrix.flags.f_contiguous
    before = frame.dropna().copy()
    frame.iloc[:, :] = 0.0
    np.testing.assert_array_equal(design.response.values, before["x0"])
    pd.testing.assert_frame_equal(design.predictors(), before.iloc[:, 1:])


def test_vectors_become_numbers_or_factors():
    assert as_numbers(pl.Series([True, False]), "x").tolist() == [1, 0]
    assert as_numbers(np.array([[1], [2]]), "x").tolist() == [1, 2]
    assert np.isnan(as_numbers(np.ma.array([1, 2], mask=[0, 1]), "x", missing=True)).tolist() == [False, True]
    assert as_factor([10, 9, 1e5], "y").levels == ("9", "10", "1e+05")
    assert as_factor(pd.Categorical(["b"], ["c", "b"]), "y").levels == ("c", "b")
    assert as_factor(pa.array(["b", "a"]).dictionary_encode(), "y").codes.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: as_numbers(pd.Series([1, None], ["a", "b"]), "x"), "'x' has a missing value in row 'b'"),
        (lambda: as_numbers([1, np.inf], "x"), "'x' has an infinite value in row 1"),
        (lambda: as_numbers(["low"], "x"), "'x' must hold numbers, not text or categories such as 'low'"),
        (lambda: as_numbers(np.ones((2, 2)), "x"), "'x' must be one-dimensional"),
        (lambda: as_numbers([[1, 2], [3]], "x"), "'x' holds values of type list"),
        (lambda: as_numbers(None, "x"), "'x' must be a list, array or series"),
        (lambda: as_factor(["a", None], "y"), "'y' has a missing value in row 1"),
        (lambda: check_lengths(x=[1], y=[1, 2]), "'x' has 1 values but 'y' has 2"),
    ],
)
def test_bad_vectors_are_refused_by_name(call, message):
    with pytest.raises(pycal.DataError, match=message):
        call()


@pytest.mark.parametrize("na_action", ["na.omit", "na.exclude"])
def test_na_action_takes_rs_spelling(r, data, na_action):
    expected = r("unname(resid(lm(y ~ x, d, na.action = action)))", d=data[["x", "y"]], action=na_action)
    assert_parity(pycal.lm("y ~ x", data, na_action=na_action).residuals().to_numpy(), expected)
