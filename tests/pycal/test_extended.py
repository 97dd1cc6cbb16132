"""R's sums on a CPU without x86's extended register, and t quantiles on any SciPy."""

import numpy as np
import pytest
import scipy.special

from pycal.numerics import extended
from pycal.numerics.tails import critical_value
from rparity import assert_parity


@pytest.mark.parametrize("mean", [False, True], ids=["sum", "mean"])
def test_the_emulated_register_gives_rs_last_bit(r, monkeypatch, mean):
    rng = np.random.default_rng(3)
    tenths = rng.integers(-30, 31, (40, 60)) / 10
    spread = rng.integers(-(2**53), 2**53, (40, 60)) * 2.0 ** rng.integers(-90, -30, (40, 60))
    values = np.vstack([tenths, spread])
    expected = r("(if (mean) rowMeans else rowSums)(x)", x=values, mean=mean)
    assert not np.array_equal(np.cumsum(values, axis=1)[:, -1] / (60 if mean else 1), expected)
    monkeypatch.setattr(extended, "HAS_REGISTER", False)
    assert np.array_equal(extended.extended_sum(values, mean=mean), expected)


def test_t_quantiles_are_full_where_scipys_are_short(r, monkeypatch):
    exact = scipy.special.stdtrit
    monkeypatch.setattr(scipy.special, "stdtrit", lambda df, p: exact(df, p) * (1 + 1e-9))
    found = [critical_value(level, df) for df in (1, 3, 48, 5000) for level in (0.5, 0.95, 0.999)]
    expected = r("c(outer(c(0.5, 0.95, 0.999), c(1, 3, 48, 5000), function(l, df) -qt((1 - l) / 2, df)))")
    assert_parity(found, expected, digits=13)
