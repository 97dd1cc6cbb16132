import pytest

from rparity.compare.labels import canonical, pair_labels


@pytest.mark.parametrize(
    ("in_r", "in_python"),
    [
        ("(Intercept)", "Intercept"),
        ("(Intercept)", "const"),
        ("(Intercept):2", "const:2"),
        ("x1:gb", "C(g)[T.b]:x1"),
        ("gb", "g[T.b]"),
        ("gb", "g_b"),
        ("g=b", "C(g)[T.b]"),
        ("factor(cyl)6", "C(cyl)[T.6.0]"),
        ('relevel(factor(g), ref = "b")c', "C(g, Treatment(reference='b'))[T.c]"),
        ("smokerTRUE", "smoker[T.True]"),
        ("I(x^2)", "I(x ** 2)"),
        ("I(x^2)", "np.power(x, 2)"),
        ("log(x)", "np.log(x)"),
        ("Sepal.Length", "Sepal_Length"),
        ("`dose mg`", "Q('dose mg')"),
        ("dose.L", "C(dose, Poly).Linear"),
        ("97.5 %", "0.975"),
        ("1|2", "1.0/2.0"),
        ("low|mid", "low/mid"),
        ("age(20,30]", "age[T.(20, 30]]"),
    ],
)
def test_two_spellings_of_one_label_pair(in_r, in_python):
    assert canonical(in_r) == canonical(in_python)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ga", "gA"),
        ("dose1.5", "dose15"),
        ("dose1.05", "dose15"),
        ("I(x^2)", "I(x^3)"),
        ("I(x<z)", "I(x>z)"),
        ("I(x/z)", "I(z/x)"),
        ("log(x)", "np.log10(x)"),
        ("x:gb", "x:gc"),
        ("bs(x, df = 4)1", "bs(x, df=4)[1]"),
        ("1|2", "2|1"),
        ("-1", "1"),
    ],
)
def test_different_labels_stay_apart(one, other):
    assert canonical(one) != canonical(other)


def test_a_column_made_by_hand_pairs_with_the_term_for_its_level():
    terms = ["(Intercept)", "sexF", "smokerYes", "sexF:age"]
    assert pair_labels(["Intercept", "is_smoker", "age:female", "female"], terms) == {0: 0, 1: 3, 2: 1, 3: 2}
    assert pair_labels(["Intercept", "male", "non_smoker"], terms) == {0: 0}
