"""What the scripts show beyond their shared variables, for the diagnosis: data, models and randomness."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rparity.diagnosis.evidence import Context, Model, Randomness, Side
from rparity.diagnosis.regression import FAMILIES, LINKS, Regression
from rparity.errors import ScriptError
from rparity.objects import Fit
from rparity.scripts.comparison import Comparison, changed, values_of
from rparity.scripts.outcome import Outcome
from rparity.scripts.r_script import Rerun

_MOST_MODELS = 8
_MOST_TABLES = 8
_MODELS = {"lm", "glm", "aov", "glm.nb", "polr", "vglm", "lrm"}


def context_of(comparison: Comparison) -> Context:
    in_r = comparison.in_r
    with_models = any(call in _MODELS for statement in in_r.statements for call in statement.calls)
    models = (comparison.rerun(Rerun(models=True)) if with_models else None) or in_r
    return Context(tables_of(in_r, comparison.in_port), models_of(models), _randomness(comparison))


def _randomness(comparison: Comparison) -> Randomness:
    """Run again each script that drew random numbers, and see what changes."""
    unseeded: dict[str, str] = {}
    follow_seed: frozenset[str] = frozenset()
    if comparison.in_port.drew_random and not comparison.in_port.effects:
        with contextlib.suppress(ScriptError):
            again = values_of(comparison.judged(comparison.port.run()).findings, "port_value")
            unseeded = dict.fromkeys(changed(values_of(comparison.findings, "port_value"), again), "the port")
    if comparison.in_r.drew_random:
        # It is paired as the reruns are, or another pairing would pass for other values.
        first = comparison.r_values(comparison.in_r) or {}

        def under(change: int) -> frozenset[str]:
            again = comparison.r_values(comparison.rerun(Rerun(change)))
            return changed(first, again)

        for name in under(0):
            unseeded[name] = "either script" if name in unseeded else "the R script"
        # A count, such as a permutation test's, can come out the same under one other seed.
        follow_seed = under(1) or under(2)
    return Randomness(unseeded, follow_seed)


def tables_of(*outcomes: Outcome) -> list[pd.DataFrame]:
    """The longest data frames. Their indexes count the data's rows from 0."""
    frames = [value for outcome in outcomes for value in outcome.values() if isinstance(value, pd.DataFrame)]
    in_r = {id(value) for value in outcomes[0].values()}
    numbered = [frame for frame in frames if frame.index.dtype.kind == "i" and frame.index.is_unique]
    tables = [
        frame.set_axis(frame.index - 1)
        if id(frame) in in_r and not isinstance(frame.index, pd.RangeIndex)
        else frame
        for frame in numbered
        if frame.columns.is_unique
    ]
    return sorted(tables, key=len, reverse=True)[:_MOST_TABLES]


def models_of(outcome: Outcome) -> list[Model]:
    fits = [value for value in outcome.values() if isinstance(value, Fit) and value.form]
    return [
        Model(_numbers(fit.quantities), _numbers(fit.converged), _regression(fit.design))
        for fit in fits[:_MOST_MODELS]
    ]


def _numbers(quantities: Mapping[str, Any]) -> dict[str, np.ndarray]:
    sides = {role: Side.of(value) for role, value in quantities.items()}
    return {role: np.atleast_1d(side.values) for role, side in sides.items() if side}


def _regression(design: Mapping[str, Any] | None) -> Regression | None:
    if not design or design["family"] not in FAMILIES or design["link"] not in LINKS:
        return None
    vectors = {
        name: np.atleast_1d(design[name])
        for name in ("y", "weights", "offset", "rows", "coefficients", "terms")
    }
    if not vectors["coefficients"].size or not vectors["y"].size:
        return None
    x = np.reshape(design["x"], (-1, vectors["coefficients"].size), order="F")
    regression = Regression(**{**design, **vectors, "x": x})
    try:
        with np.errstate(all="ignore"):
            regression.inverse_information()
    except np.linalg.LinAlgError:
        return None
    return regression
