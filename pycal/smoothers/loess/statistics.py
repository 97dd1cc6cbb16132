"""The traces behind loess's residual scale and degrees of freedom.

With L the smoother matrix and M = (I - L)(I - L)', delta 1 is the trace of M and delta 2 that of its square.
The approximations are those of Cleveland and Grosse (1991), Computational methods for local regression.
"""

import bisect
import math

import numpy as np

# (scale, power of z, power of 1 - z), indexed by [delta][degree - 1][predictors - 1].
_SHAPES = (
    (
        (
            (0.2971620, 0.3802660, 0.5886043),
            (0.4263766, 0.3346498, 0.6271053),
            (0.5241198, 0.3484836, 0.6687687),
            (0.6338795, 0.4076457, 0.7207693),
        ),
        (
            (0.1611761, 0.3091323, 0.4401023),
            (0.2939609, 0.3580278, 0.5555741),
            (0.3972390, 0.4171278, 0.6293196),
            (0.4675173, 0.4699070, 0.6674802),
        ),
    ),
    (
        (
            (0.2848308, 0.2254512, 0.2914126),
            (0.5393624, 0.2517230, 0.3898970),
            (0.7603231, 0.2969113, 0.4740130),
            (0.9664956, 0.3629838, 0.5348889),
        ),
        (
            (0.2075670, 0.2822574, 0.2369957),
            (0.3911566, 0.2981154, 0.3623232),
            (0.5508869, 0.3501989, 0.4371032),
            (0.7002667, 0.4291632, 0.4930370),
        ),
    ),
)
# (z, value, slope) at the knots of the logarithm of a correction to that scale.
_CORRECTION = (
    (-0.005, -0.090572, 4.4844),
    (0.1204, 0.095807, -0.7978),
    (0.2017, 0.026152, -0.7286),
    (0.2815, -0.031926, -0.4457),
    (0.3705, -0.053718, -0.3495),
    (0.4536, -0.064170, 0.032813),
    (0.5591, -0.058387, 0.1611),
    (0.7132, -0.020636, 0.3350),
    (0.8751, 0.040172, -0.041032),
    (1.005, -0.010856, -0.7736),
)
_NOISE = 1e-12


def _correction(z: float) -> float:
    piece = bisect.bisect(_CORRECTION, (z,))
    (low, first, first_slope), (high, second, second_slope) = _CORRECTION[piece - 1 : piece + 1]
    width = high - low
    along, chord = (z - low) / width, second - first
    bend = (1 - along) * (first_slope * width - chord) - along * (second_slope * width - chord)
    return math.exp(first + along * chord + along * (1 - along) * bend)


def term_count(predictors: int, degree: int) -> int:
    """The number of terms in a full polynomial."""
    return math.comb(predictors + degree, degree)


def _between_degrees(linear: float, quadratic: float, predictors: int, terms: int) -> float:
    share = (terms - term_count(predictors, 1)) / (term_count(predictors, 2) - term_count(predictors, 1))
    return (1 - share) * linear + share * quadratic


def approximate_trace(span: float, predictors: int, terms: int) -> float:
    """R's ``trace.hat = "approximate"``, which needs no data."""
    widest = (0.13 - 0.08125 * predictors) * predictors + 1.05
    return terms * (1 + max(0.0, (widest - span) / span))


def approximate_deltas(trace: float, n: int, predictors: int, terms: int) -> tuple[float, float]:
    """Delta 1 and delta 2 from the trace of L."""
    if math.isnan(trace):
        return math.nan, math.nan
    least = math.sqrt(terms / n)
    with np.errstate(divide="ignore", invalid="ignore"):
        position = (np.sqrt(np.divide(terms, trace)) - least) / (1 - least)
    # The fitted curves are vertical at both ends, where they would turn rounding noise into the fifth digit.
    z = 1.0 if position > 1 - _NOISE else float(position) if position > _NOISE else 0.0
    correction = _correction(z)

    def delta(shapes: tuple[tuple[tuple[float, float, float], ...], ...]) -> float:
        linear, quadratic = (
            n - trace * math.exp(scale * z**rising * (1 - z) ** falling * correction)
            for scale, rising, falling in (by_predictors[predictors - 1] for by_predictors in shapes)
        )
        return _between_degrees(linear, quadratic, predictors, terms)

    return delta(_SHAPES[0]), delta(_SHAPES[1])


def exact_traces(smoother: np.ndarray) -> tuple[float, float, float]:
    """The trace of L, delta 1 and delta 2, from the matrix itself."""
    residual = np.eye(len(smoother)) - smoother
    product = residual @ residual.T
    return float(np.trace(smoother)), float(np.trace(product)), float(np.vdot(product, product))
