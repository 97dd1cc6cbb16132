"""Numbers and tables are written as R writes them."""

import numpy as np
import pandas as pd
import pytest

from pycal import text

AWKWARD = [
    0.15,
    0.25,
    0.35,
    2.5,
    -0.0,
    99999.5,
    1e5,
    100001.0,
    1e-5,
    0.0001,
    123456.789,
    1e15,
    1e-100,
    -np.inf,
]


def numbers(rng, size):
    values = rng.normal(size=size) * 10.0 ** (
        rng.integers(-6, 7) + rng.integers(-2, 3, size) * rng.integers(3)
    )
    return np.array([float(f"{value:.{rng.integers(1, 9)}g}") for value in values])


def table(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 7)
    p_values = [float(f"{value:.6g}") for value in rng.random(size) ** rng.choice([1, 5, 40])]
    columns = {
        "Estimate": numbers(rng, size),
        "Sum Sq": abs(numbers(rng, size)),
        "F value": numbers(rng, size),
    }
    frame = pd.DataFrame({**columns, "Pr(>F)": p_values})
    frame.index = ["x鱼é"[seed % 3] * rng.integers(1, 25) + str(row) for row in range(size)]
    if seed % 4 == 0:
        frame.iloc[0] = np.nan
    return frame


@pytest.mark.parametrize("digits", [1, 3, 5, 7])
def test_single_numbers(r, digits):
    code = "list(sapply(x, format, digits = digits), signif(x, digits), round(x, digits))"
    formatted, significant, rounded = r(code, x=np.array(AWKWARD), digits=digits)
    assert [text.format_number(value, digits) for value in AWKWARD] == list(formatted)
    assert [text.signif(value, digits) for value in AWKWARD] == pytest.approx(significant, rel=1e-15, abs=0)
    assert [text.round_to(value, digits) for value in AWKWARD] == list(rounded)


def test_tables_and_vectors(r):
    tables = [table(seed) for seed in range(20)]
    expected = r(
        """Map(function(frame, digits) {
          m <- as.matrix(frame); m[is.na(m)] <- NA; frame[is.na(m)] <- NA
          capture.output(printCoefmat(m, digits), printCoefmat(m[, 1:3], digits), print(m, digits),
            print(m[, 1], digits), print(structure(frame, class = c("anova", "data.frame")), digits))
        }, tables, 2 + 0:19 %% 6)""",
        tables=tables,
    )
    for number, (frame, lines) in enumerate(zip(tables, expected, strict=True)):
        digits = 2 + number % 6
        blocks = [
            text.format_coefficients(frame, digits),
            text.format_coefficients(frame.iloc[:, :3], digits),
            text.format_matrix(frame, digits),
            text.format_vector(frame["Estimate"], digits),
            text.format_anova(frame, digits=digits),
        ]
        assert "\n".join(blocks).split("\n") == list(lines)


def test_text_shows_bare_and_stays_text_in_a_notebook():
    shown = text.Text("Size<2.3\n<script>")
    assert repr(shown) == "Size<2.3\n<script>"
    assert shown._repr_html_() == "<pre>Size&lt;2.3\n&lt;script&gt;</pre>"
