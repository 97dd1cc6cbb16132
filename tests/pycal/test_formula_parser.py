"""The formula language answers any text with a matrix or its own error, and runs nothing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import pycal
from pycal.formula.collation import sort_levels
from pycal.formula.design import build_design
from pycal.formula.functions import FUNCTIONS
from pycal.formula.labels import number_label

pytestmark = pytest.mark.filterwarnings("ignore::pycal.PycalWarning", "error::RuntimeWarning")

DATA = pd.DataFrame(
    {
        "x": [0.5, 1.5, -2.0, 3.0, 4.5, 0.0, 7.0, 8.0],
        "z": [1.0, np.nan, 2.0, 2.0, 1e300, 3.0, 1.0, 2.0],
        "g": list("abcabcab"),
        "o": pd.Categorical([*"uvuvuvu", None], list("vuw"), ordered=True),
        "b": [True, False] * 4,
    }
)
ATOMS = [
    *DATA,
    "0",
    "1",
    "2",
    "3",
    "-1",
    "0.5",
    "1e9",
    "Inf",
    "NA",
    "NULL",
    "TRUE",
    "FALSE",
    "'a'",
    "sum",
    ".",
]
OPERATORS = ["+", "-", "*", "/", ":", "^", "%in%", "%%", "==", "<", "&", "|"]
KEYWORDS = [
    "",
    "",
    "",
    "",
    "",
    "df=",
    "knots=",
    "degree=",
    "raw=",
    "labels=",
    "base=",
    "na.rm=",
    "Boundary.knots=",
]


def compound(inner):
    argument = st.tuples(st.sampled_from(KEYWORDS), inner).map("".join)
    call = st.builds(
        "{}({})".format, st.sampled_from(sorted(FUNCTIONS)), st.lists(argument, max_size=3).map(",".join)
    )
    return call | st.builds("({} {} {})".format, inner, st.sampled_from(OPERATORS), inner)


EXPRESSIONS = st.recursive(st.sampled_from(ATOMS), compound, max_leaves=6)
TOKENS = st.lists(st.sampled_from([*ATOMS, *OPERATORS, *"~(),=!`'\"\\ ", "log", "::"]), max_size=10).map(
    "".join
)


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(st.text(max_size=20) | (st.text(max_size=10) | TOKENS | EXPRESSIONS).map("~".__add__))
@example("~ I('\\Uffffffff')")
@example("~ x + 1e999")
@example("~ I(x + " + "9" * 5000 + ")")
def test_any_text_gives_a_matrix_or_our_error(formula):
    try:
        matrix = pycal.model_matrix(formula, DATA)
    except pycal.PycalError as error:
        message = str(error)
    else:
        message = None
    assert message or np.isfinite(matrix.to_numpy()).all()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("~" + "(" * 5000 + "x" + ")" * 5000, "nested more than 60"),
        ("~" + "log(" * 5000 + "x" + ")" * 5000, "nested more than 60"),
        ("~" + "-" * 5000 + "x", "nested more than 60"),
        ("~ I(" + "x^" * 5000 + "x)", "nested more than 60"),
        ("~" + "x+" * 100_000 + "x", "the limit is 100,000"),
        ("~" + "*".join(f"I(x+{i})" for i in range(60)), "expands too far"),
        ("~ (" + "+".join(f"I(x+{i})" for i in range(500)) + ")^400", "expands too far"),
        ("~" + ":".join(f"I(x+{i})" for i in range(21)), "joins 21 variables"),
        ("~" + ":".join(f"poly(x+{i}, 5)" for i in range(20)), "would need .* GB"),
        ("~" + ":".join(f"poly(x+{i}, 5)" for i in range(8)), "the limit is 100,000"),
        ("~ I(x %in% 1:1e12)", "within 10,000 steps"),
        ("~ poly(x, 1e9, raw = TRUE)", "from 1 to 25"),
        ("~ ns(x, 1e9)", "from 0 to 500"),
        ("~ cut(x, 1e9)", "from 2 to 10,000"),
        ("~ interaction(" + "g," * 30 + "g)", "combinations"),
    ],
    ids=lambda text: text[:25],
)
def test_extreme_formulas_are_refused(formula, message):
    with pytest.raises(pycal.PycalError, match=message):
        pycal.model_matrix(formula, DATA)


def test_deepest_allowed_nesting_and_long_sums_work():
    nested = "(" * 55 + "x" + " ^ 1 * 1 + 0 > -9 & TRUE | FALSE)" * 55
    assert pycal.model_matrix(f"~ 0 + as.numeric({nested})", DATA).to_numpy().sum() == len(DATA)
    wide = {f"x{i}": [1.0, i] for i in range(3000)}
    assert list(pycal.model_matrix("~ 0 + " + " + ".join(wide), wide)) == list(wide)
    assert list(pycal.model_matrix("~ (x + b)^1000000000", DATA)) == ["(Intercept)", "x", "bTRUE", "x:bTRUE"]


@pytest.mark.parametrize(
    "call", ["open('{}', 'w')", "np.save('{}', x)", "file.create('{}')", "os::mkdir('{}')"]
)
def test_a_formula_cannot_run_code(call, tmp_path):
    with pytest.raises(pycal.FormulaError, match="unknown function"):
        pycal.model_matrix(f"~ I({call.format(tmp_path / 'made')})", DATA)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + g", "needs a ~"),
        ("~ x", "has no response"),
        ("x ~ gg", "no column 'gg'. Did you mean 'g'"),
        ("x ~ lag(z)", "unknown function 'lag'"),
        ("x ~ d$z", r"Unexpected '\$' at character 6.*not d\$x"),
        ("x ~ blood pressure", "Unexpected 'pressure'.*backticks"),
        ("x ~ (z + g", "ends too early"),
        ("x ~ 2 * z", r"2 is not a term.*I\(\)"),
        ("x ~ ns(z, dof = 3)", "argument 'dof' is unknown"),
        ("x ~ log(g)", r"In log\(g\): .*numeric, not text"),
        ("x ~ stats::offset(z)", r"Write offset\(\)"),
        (None, "must be text"),
    ],
)
def test_messages_name_the_cause(formula, message):
    with pytest.raises(pycal.FormulaError, match=message):
        build_design(formula, DATA)


def test_text_sorts_as_in_r(r):
    rng = np.random.default_rng(1)
    for alphabet in ([chr(code) for code in range(32, 127)], [*"aAbBeE -1", *"éèÉêëäÄåæøßñçłžµ°€≤"]):
        words = list({"".join(rng.choice(alphabet, rng.integers(1, 4))): None for _ in range(400)})
        assert sort_levels(words) == list(r("sort(words)", words=words))


def test_numbers_are_labelled_as_in_r(r):
    mantissas = [1, -1.5, 1.2345, 1 / 3, 0.1 + 0.2, 9.99999]
    numbers = [mantissa * 10.0**power for mantissa in mantissas for power in range(-8, 15)]
    assert [number_label(number) for number in numbers] == list(r("as.character(x)", x=numbers))
