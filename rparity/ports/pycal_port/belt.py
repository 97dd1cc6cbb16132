"""pycal's calibration test and belt."""

from typing import Any

import numpy as np

import pycal


def calibration_test(**inputs: Any) -> dict[str, Any]:
    """``givitiCalibrationTest``."""
    test = _call(pycal.calibration_test, **inputs)
    return {name: getattr(test, name) for name in ("m", "statistic", "p_value", "estimate")}


def calibration_belt(**inputs: Any) -> dict[str, Any]:
    """``givitiCalibrationBelt``, with the levels' values joined end to end."""
    belt = _call(pycal.calibration_belt, **inputs)
    answer = {name: getattr(belt, name) for name in ("m", "statistic", "p_value", "n", "grid")}
    for side in ("lower", "upper"):
        answer[side] = np.concatenate([band[side] for band in belt.bounds.values()])
    return answer


def _call(method: Any, *, o: Any, e: Any, data: Any, formula: str | None, link: str, **options: Any) -> Any:
    if formula is None:
        return method(o, e, **options)
    return method(pycal.glm(formula, data, family="binomial", link=link), **options)
