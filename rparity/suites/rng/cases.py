"""The recorded cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rparity.audit.suite import Case

# Past 200 draws only some are compared; one skipped or extra uniform still shows in all that follow it.
_DRAWS = 20_000
_TIES = np.arange(1.0, 1001) % 7
_SAMPLES: dict[str, dict[str, Any]] = {
    "a permutation": {"x": 300},
    "a single value": {"x": 1},
    "elements": {"x": np.array([2.5, 7.0, -1.0, 4.0]), "size": 3},
    "one uniform a try": {"x": 23, "size": _DRAWS, "replace": True},
    "two uniforms a try": {"x": 40_000, "size": _DRAWS, "replace": True},
    "a pool that shrinks past a power of two": {"x": 40_000, "size": _DRAWS},
    "four uniforms a try": {"x": 4e15, "size": 500, "replace": True},
    "too many for a pool": {"x": 2e7, "size": _DRAWS},
    "tied weights": {"x": 50, "size": _DRAWS, "replace": True, "prob": _TIES[:50]},
    "alias method": {"x": 1000, "size": _DRAWS, "replace": True, "prob": _TIES},
    "weights without replacement": {"x": 1000, "size": 800, "prob": _TIES},
}
_VARIATES: dict[str, list[dict[str, Any]]] = {
    "runif": [{}, {"min": [0.0, 1.0, 2.0], "max": [3.0, 2.0]}],
    "rnorm": [{}, {"mean": [0.0, -5.0, 1e3], "sd": [2.0, 0.0]}],
    "rexp": [{}, {"rate": [0.1, 40.0]}],
    "rgamma": [
        *({"shape": shape} for shape in (0.01, 0.7, 1.0, 3.0, 10.0, 500.0)),
        {"shape": [0.0, 0.5, 8.0], "rate": 3.0},
        {"shape": 2.0, "scale": [0.0, 7.0]},
    ],
    "rpois": [{"lambda": mean} for mean in (0.2, 9.99, 10.0, 60.0, 1e12, [0.0, 3.0, 25.0])],
    "rbinom": [
        *({"size": 1, "prob": prob} for prob in (0.3, 0.5, 0.8)),
        *({"size": size, "prob": 0.4} for size in (74, 75, 5000, 2e9)),
        {"size": 2e9, "prob": 1e-8},
        {"size": 3e9, "prob": 0.3, "n": 200},
        {"size": [0, 1, 12, 400], "prob": [0.0, 0.2, 0.9, 1.0, 0.6]},
    ],
    "rnbinom": [{"size": 2.5, "mu": [0.0, 7.0, 300.0]}, {"size": [0.4, 30.0, 2.0], "prob": [0.1, 1.0]}],
}
_REFUSED: list[tuple[str, dict[str, Any]]] = [
    ("rbinom", {"n": 3, "size": 2.5, "prob": 0.5}),
    ("rnorm", {"n": 3, "sd": -1.0}),
    ("rgamma", {"n": 3, "shape": 1.0, "rate": 2.0, "scale": 2.0}),
    ("sample", {"x": 3, "size": 4}),
    ("sample", {"x": 3, "size": 2, "prob": [1.0, 0.0, 0.0]}),
]


def _call(sampler: str, arguments: dict[str, Any]) -> str:
    return f"{sampler}({', '.join(f'{name} = {value}' for name, value in arguments.items())})"


def cases() -> Iterator[Case]:
    for sampler, choices in _VARIATES.items():
        for seed, arguments in enumerate(choices, -1):
            inputs = {"sampler": sampler, "arguments": {"n": _DRAWS} | arguments, "seed": seed}
            yield Case(_call(sampler, arguments), inputs)
    for name, arguments in _SAMPLES.items():
        yield Case(f"sample: {name}", {"sampler": "sample", "arguments": arguments, "seed": 2**31 - 1})
    for sampler, arguments in _REFUSED:
        yield Case(_call(sampler, arguments), {"sampler": sampler, "arguments": arguments}, refused=True)
