"""The recorded cases."""

from collections.abc import Iterator

import numpy as np

from rparity.audit.suite import Case, Inputs

_SIZES = (20, 35, 50, 80, 120, 200, 350, 600)


def varied_residuals(number: int, size: int | None = None) -> Inputs:
    """One of a series of data sets that vary in size, predictor, ties, ranking and kind of misfit."""
    from scipy.special import ndtr

    rng = np.random.default_rng(5000 + number)
    n = size or _SIZES[number % len(_SIZES)]
    z = rng.normal(size=n)
    predictor = [z, np.exp(z), 1 / (1 + np.exp(-2 * z)), np.round(2 * z), rng.uniform(size=n)][number % 5]
    standard = (predictor - predictor.mean()) / (predictor.std() or 1)
    noise, effect = rng.normal(size=n), 2 / np.sqrt(n)
    errors = [
        noise,
        noise + effect * standard,
        noise + effect * (standard**2 - 1),
        noise * np.exp(effect * standard),
        noise * (1 + effect),
        noise + 1.5 * effect * np.sin(3 * standard),
        noise,
    ][number % 7]
    residuals = np.round(ndtr(errors) * 250) / 250 if number % 3 == 0 else ndtr(errors).round(6)
    return {"residuals": residuals, "predictor": predictor.round(6), "rank": number % 2 == number // 8 % 2}


def cases() -> Iterator[Case]:
    for number in (4, 10, 17, 18, 26, 36):
        yield Case(f"varied {number}", varied_residuals(number))
    yield Case("other quantiles", {**varied_residuals(5), "quantiles": [0.1, 0.9]})
    yield Case("over 2000 knots", {**varied_residuals(39, 2300), "quantiles": [0.75]})
    steep = {"residuals": (np.arange(40) % 7 > 4) * (np.arange(40) > 30) + 0.004 * (np.arange(40) == 3)}
    yield Case(
        "nearly all outliers", {**steep, "predictor": np.exp(np.arange(40) / 8).round(3), "quantiles": [0.75]}
    )
    few = varied_residuals(6, 60)
    yield Case("three predictions", {**few, "predictor": np.arange(60.0) % 3})
    yield Case("two predictions", {**few, "predictor": np.arange(60.0) % 2})
