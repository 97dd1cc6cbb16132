"""rms's ``contrast``: differences between the predictions at two settings, or differences of those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.checks import choice, flag, public
from pycal.errors import DataError
from pycal.formula.vectors import as_numbers
from pycal.models.rms.present.frames import format_frame
from pycal.models.rms.present.model import RmsModel
from pycal.models.rms.present.responses import as_function
from pycal.numerics.least_squares import independent_columns
from pycal.numerics.tails import f_p, two_sided_p
from pycal.protocol.fit import Fit
from pycal.protocol.results import check_level
from pycal.text import Printable, format_number, round_to

Setting = Mapping[str, Any]


class JointTest(NamedTuple):
    """That all the contrasts are zero. The p-value is that of F where the model has an error variance."""

    chisq: float
    df: int
    p_value: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Contrasts(Printable):
    """The predictors that both settings share, then ``Contrast``, ``S.E.``, the limits and the test."""

    table: pd.DataFrame
    x: pd.DataFrame  # each contrast's weights on the slopes
    redundant: tuple[bool, ...]  # whether each follows from those before it
    joint: JointTest | None
    df_residual: float
    conf_int: float
    conf_type: str
    cnames: tuple[str, ...] | None

    def __str__(self) -> str:
        shown, count = self.table.copy(), len(self.table)
        for column, decimals in ((-2, 2), (-1, 4)):
            shown.iloc[:, column] = [round_to(value, decimals) for value in shown.iloc[:, column]]
        names = self.cnames or [
            "" if shown.columns[0] != "Contrast" else str(row + 1) for row in range(count)
        ]
        marks = [("* " if each else "  ") * any(self.redundant) for each in self.redundant]
        rows = [f"{row + 1:>{len(str(count))}}{marks[row]}{names[row]}" for row in range(count)]
        parts, df = [format_frame(shown, rows)], format_number(self.df_residual)
        parts += ["Redundant contrasts are denoted by *"] * any(self.redundant)
        if joint := self.joint:
            p_value = format_number(round_to(joint.p_value, 4))
            result = (
                f"Chi-square={format_number(round_to(joint.chisq, 2))} with {joint.df} d.f.  P={p_value}"
                if self.df_residual == np.inf
                else f"F({joint.df},{df})={format_number(round_to(joint.chisq / joint.df, 3))}, P={p_value}"
            )
            parts += ["Joint test for all contrasts=0:", result]
        parts += [f"Error d.f.= {df} "] * (self.df_residual < np.inf)
        level = format_number(self.conf_int)
        return "\n\n".join([*parts, f"Confidence intervals are {level} {self.conf_type} intervals"])


@public
def contrast(
    fit: Fit,
    a: Setting,
    b: Setting | None = None,
    a2: Setting | None = None,
    b2: Setting | None = None,
    *,
    type: str = "individual",
    weights: Any = "equal",
    cnames: Sequence[str] | None = None,
    conf_int: float = 0.95,
    fun: Any = None,
    expand: bool = True,
    usebootcoef: bool = True,
    boot_type: str = "percentile",
) -> Contrasts:
    """rms's ``contrast``: the linear predictor at ``a`` less that at ``b``, less any ``a2`` less ``b2``.

    Each maps predictors to values, whose every combination is taken unless ``expand`` is false. Other
    predictors stay at their typical values. ``type`` is "individual", "average" (with ``weights``) or
    "joint", which adds a test that all the contrasts are zero. ``fun``, such as "exp", is that of R's
    ``print(result, fun=)``: it transforms the contrasts and their limits, which then have no ``S.E.``.

    >>> import pycal
    >>> fit = pycal.lrm("y ~ x", pycal.datasets.load("challenger"))
    >>> pycal.contrast(fit, {"x": 70}, {"x": 60}).table["Contrast"].round(4).tolist()
    [2.3216]
    """
    model, kind = RmsModel.of(fit, "contrast"), choice(type, "type", ("individual", "average", "joint"))
    check_level(conf_int)
    limits = model.limits(conf_int, usebootcoef, boot_type)
    if (a2 is None) != (b2 is None) or (a2 is not None and b is None):
        raise DataError("A difference of differences needs all of a, b, a2 and b2.")
    given = [a, *(each for each in (b, a2, b2) if each is not None)]
    frames = [_frame(model, each, flag(expand, "expand")) for each in given]
    matrices = [model.rows(frame).matrix[:, 1:] for frame in frames]
    if len(sizes := {len(matrix) for matrix in matrices} - {1}) > 1:
        raise DataError(
            f"The settings give {' and '.join(map(str, sorted(sizes)))} rows, which do not pair up."
        )
    x = np.asarray(sum(sign * matrix for sign, matrix in zip((1, -1, -1, 1), matrices, strict=False)))
    is_equal = isinstance(weights, str) and choice(weights, "weights", ("equal",))
    shared = {} if kind == "average" else _shared(given, frames, len(x), cnames is not None)
    if kind == "average":
        shares = np.ones(len(x)) if is_equal else as_numbers(weights, "weights")
        if len(shares) != len(x) or not shares.sum():
            raise DataError(f"weights needs {len(x)} numbers, one for each contrast, whose sum is not zero.")
        x = (shares @ x / shares.sum())[None]
    elif not is_equal:
        raise DataError("weights applies only to type='average'.")
    names = None if cnames is None else tuple(map(str, np.atleast_1d(cnames)))
    if names is not None and len(names) != len(x):
        raise DataError(f"cnames has {len(names)} names, but there are {len(x)} contrasts.")

    found = model.estimate(model.slopes, x, limits)
    with np.errstate(all="ignore"):
        statistics = found[0] / found[1]
    tests = ("Z", "Pr(>|z|)") if model.df == np.inf else ("t", "Pr(>|t|)")
    headings = [*shared, "Contrast", "S.E.", "Lower", "Upper", *tests]
    columns = [*shared.values(), *found, statistics, two_sided_p(statistics, model.df)]
    if fun is not None:
        del headings[-5]
        columns[-6:-2] = map(as_function(fun, fit), (found[0], found[2], found[3]))
    index = None if names is None else list(names)
    covariance = fit.solution.covariance_of(model.slopes)
    # rms decomposes the contrasts' covariance. Its columns are those of this small matrix, rotated.
    kept = independent_columns(np.linalg.qr(x, mode="r") @ covariance @ x.T)
    return Contrasts(
        table=pd.DataFrame(dict(enumerate(columns)), index=index).set_axis(headings, axis=1),
        x=pd.DataFrame(x, index=index, columns=list(fit.parameter_names[model.intercepts :])),
        redundant=tuple(np.isin(np.arange(len(x)), kept, invert=True).tolist()),
        joint=_joint(found[0][kept], x[kept] @ covariance @ x[kept].T, model.df) if kind == "joint" else None,
        df_residual=model.df,
        conf_int=conf_int,
        conf_type=limits.bootstrap_name or "individual",
        cnames=names,
    )


def _frame(model: RmsModel, setting: Any, expand: bool) -> dict[str, np.ndarray]:
    if not isinstance(setting, Mapping):
        raise DataError(
            f"Each setting must map predictors to values, as in {{'age': 60}}; found {setting!r}."
        )
    dist = model.datadist
    values = {name: dist[name].read(value) for name, value in dist.settings([setting], {}).items()}
    if expand:
        return model.crossed(values, dist)
    count = max(map(len, values.values()), default=1)
    if any(count % len(each) for each in values.values()):
        raise DataError(
            "With expand=False, the lists of a setting must have one length, or repeat to fill it."
        )
    whole = dist.filled({name: np.resize(each, count) for name, each in values.items()}, count)
    return {name: whole[name] for name in (values if len(values) == len(dist) else dist)}


def _shared(
    given: list[Setting], frames: list[dict[str, np.ndarray]], count: int, is_named: bool
) -> dict[str, np.ndarray]:
    """The columns that rms shows: those alike in all settings or, beside names, the one that varies."""
    first = frames[0]
    if not is_named:
        alike = (name for name in first if all((first[name] == other[name]).all() for other in frames))
        return {name: np.resize(first[name], count) for name in alike}
    setting, frame = next(
        pair for pair in zip(given, frames, strict=True) if len(next(iter(pair[1].values()))) == count
    )
    varying = [name for name, values in setting.items() if np.size(values) == count > 1 and name in frame]
    return {name: frame[name] for name in varying if len(varying) == 1}


def _joint(estimates: np.ndarray, covariance: np.ndarray, df: float) -> JointTest:
    if not (count := len(estimates)):
        raise DataError("The settings are alike in the model's terms, so there is nothing to test.")
    chisq = float(estimates @ np.linalg.solve(covariance, estimates))
    return JointTest(chisq, count, float(f_p(chisq / count, count, df)))
