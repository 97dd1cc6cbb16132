"""Pairing two scripts' variables, down to the quantities that can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rparity.audit.suite import Quantity
from rparity.compare.labels import as_label, pair_labels
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.diagnosis.evidence import MOST_PARAMETERS
from rparity.scripts.outcome import Fit, Opaque, Outcome
from rparity.scripts.settings import Settings
from rparity.values.carriers import origin_of

# What two kinds of model can share although their coefficients follow different conventions.
_FREE_OF_CONVENTION = ("fitted_values", "log_lik", "nobs")
_SPREAD_DIGITS = 4.0
_COVARIANCE_FLOOR = 0.01


@dataclass(frozen=True)
class Paired:
    quantity: Quantity
    port: Any
    r: Any


@dataclass
class Pairing:
    """The quantities that both scripts have, and an account of the rest."""

    settings: Settings
    r_outcome: Outcome
    paired: list[Paired] = field(default_factory=list)
    only_r: list[str] = field(default_factory=list)
    only_port: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, r: Outcome, port: Outcome, settings: Settings) -> "Pairing":
        pairing = cls(settings, r)
        ours = dict(port.variables)
        # R's dots are Python's underscores; nothing else about a variable's name is a convention.
        spelled = {name.replace(".", "_"): name for name in r.variables if name not in ours}
        names = {name: spelled[name] for name in ours.keys() & spelled.keys() - r.variables.keys()}
        names |= settings.renaming(r.variables, ours)
        taken = {name: ours.pop(port_name) for port_name, name in names.items()}
        for name, value in r.variables.items():
            if name not in taken and name not in ours:
                pairing.only_r.append(name)
                continue
            partner = taken[name] if name in taken else ours.pop(name)
            if name in r.counters & port.counters:
                pairing.skipped[name] = "a loop counter"
            else:
                pairing._pair(name, partner, value)
        pairing.only_port += ours
        return pairing

    @property
    def r_values(self) -> dict[str, Any]:
        return {paired.quantity.name: paired.r for paired in self.paired}

    @property
    def port_values(self) -> dict[str, Any]:
        return {paired.quantity.name: paired.port for paired in self.paired}

    def _pair(self, name: str, port: Any, r: Any, quantity: Quantity | None = None) -> None:
        if rule := self.settings.rule("ignore", name):
            self.skipped[name] = rule.reason
        elif isinstance(r, Fit) and isinstance(port, Fit):
            self._pair_fits(name, port, r)
        elif (parts := _parts(port, r)) is not None:
            if self._is_model_data(port, r):
                self.skipped[name] = "the port drops the incomplete rows that R's model drops by itself"
            else:
                self._pair_parts(name, *parts)
        elif problem := _incomparable(port, r):
            self.skipped[name] = problem
        else:
            port, r = _like(port, r), _like(r, port)
            if _is_factor(r):
                port, r = _as_text(port), _as_text(r)
            quantity = quantity or Quantity(name, Tolerance.digits)
            self.paired.append(Paired(quantity, self._relabelled(port, r), r))

    def _pair_parts(self, name: str, port: Mapping[Any, Any], r: Mapping[Any, Any]) -> None:
        renaming = self.settings.renaming(r, port)
        ours, theirs = list(port), list(r)
        partners = pair_labels([str(renaming.get(key, key)) for key in ours], list(map(str, theirs)))
        for i, key in enumerate(theirs):
            if i in partners:
                self._pair(f"{name}.{key}", port[ours[partners[i]]], r[key])
            else:
                self.only_r.append(f"{name}.{key}")
        taken = set(partners.values())
        self.only_port += [f"{name}.{key}" for j, key in enumerate(ours) if j not in taken]

    def _pair_fits(self, name: str, port: Fit, r: Fit) -> None:
        for role, value in r.quantities.items():
            part = f"{name}.{role}"
            if role not in port.quantities:
                self.only_r.append(part)
            elif port.form in ("", r.form) or role in _FREE_OF_CONVENTION:
                self._pair(part, port.quantities[role], value, _tolerance(part, role, r))
            else:
                self.skipped[part] = f"{r.form} and {port.form} models define it differently"
        self.only_port += [f"{name}.{role}" for role in port.quantities if role not in r.quantities]

    def _is_model_data(self, port: Any, r: Any) -> bool:
        if not (isinstance(port, pd.DataFrame) and isinstance(r, pd.DataFrame)) or len(port) >= len(r):
            return False
        designs = [fit.design for fit in self.r_outcome.values() if isinstance(fit, Fit) and fit.design]
        incomplete = r.isna().any(axis=1).to_numpy()
        return any(
            np.size(design["rows"]) == len(port)
            and np.isin(np.flatnonzero(~incomplete), design["rows"]).all()
            for design in designs
            if incomplete.any()
        )

    def _relabelled(self, port: Any, r: Any) -> Any:
        if not (isinstance(port, pd.Series | pd.DataFrame) and isinstance(r, pd.Series | pd.DataFrame)):
            return port
        for axis, (ours, theirs) in enumerate(zip(port.axes, r.axes, strict=False)):
            port = port.rename(self.settings.renaming(theirs, ours), axis=axis)
        if len(port) == len(r) and _are_other_row_names(port.index, r.index):
            port = port.set_axis(r.index)
        return port


def _tolerance(name: str, role: str, fit: Fit) -> Quantity:
    """An iterative fit is held to the digits that R itself holds, less one for the port's stopping rule."""
    floor = _COVARIANCE_FLOOR if role == "vcov" else 0.0
    if role not in fit.converged:
        return Quantity(name, Tolerance.digits, floor)
    own, overall = (
        compare(fit.quantities[role], fit.converged[role], Tolerance(16, least))[0].digits
        for least in (floor, 1)
    )
    digits, reason = Tolerance.digits, ""
    if role in ("std_errors", "vcov"):
        digits, reason = _SPREAD_DIGITS, "An iterative fit's covariance lags its estimates or is differenced."
    if overall >= 3 and own - 1 < digits:
        digits = max(2.0, np.floor(own) - 1)
        reason = f"Run to convergence, R keeps only {own:.1f} of these digits."
    return Quantity(name, digits, floor, reason=reason)


def _is_table(r: Any, port: Any) -> bool:
    """Whether R has a data frame, or a long matrix, such as a design, whose width is not the port's."""
    if not isinstance(r, pd.DataFrame):
        return False
    if not ((origin := origin_of(r)) and "dim" in origin.attributes):
        return True
    return len(r) > max(MOST_PARAMETERS, r.shape[1]) and len(port.keys()) != r.shape[1]


def _are_other_row_names(ours: pd.Index, theirs: pd.Index) -> bool:
    """Whether R numbers many rows, and the port calls them something else, such as by an ID or a date."""
    numbers = pd.to_numeric(theirs.to_flat_index(), errors="coerce")
    if len(theirs) <= MOST_PARAMETERS or numbers.hasnans:
        return False
    own = pd.to_numeric(ours.to_flat_index().astype(str), errors="coerce")
    return set(numbers) not in (set(own), set(own + 1))


def _is_nested(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(part, dict | Fit | Opaque | pd.DataFrame) for part in value
    )


def _parts(port: Any, r: Any) -> tuple[Mapping[Any, Any], Mapping[Any, Any]] | None:
    """Both values by part, if they are collections whose parts are compared one by one."""
    if (_is_nested(port) or _is_nested(r)) and type(port) is type(r) and len(port) == len(r):
        return dict(enumerate(port, 1)), dict(enumerate(r, 1))
    if any(isinstance(value, pd.DataFrame) and not value.columns.is_unique for value in (port, r)):
        return None
    if isinstance(r, dict) and isinstance(port, Fit):
        return port.quantities, r
    if (isinstance(r, dict) and isinstance(port, dict | pd.DataFrame | pd.Series)) or (
        isinstance(port, dict | pd.DataFrame) and _is_table(r, port)
    ):
        ours, theirs = dict(port.items()), dict(r.items())
        if isinstance(r, dict) or pair_labels(list(map(str, ours)), list(map(str, theirs))):
            return ours, theirs
    return None


def _is_factor(value: Any) -> bool:
    return isinstance(getattr(value, "dtype", None), pd.CategoricalDtype)


def _as_text(value: Any) -> Any:
    series = value if isinstance(value, pd.Series) else pd.Series(np.ravel(np.asarray(value, dtype=object)))
    return series.astype(object).map(as_label, na_action="ignore")


def _kind(value: Any) -> str:
    if isinstance(value, Fit | Opaque):
        return f"an object of class {value.kind}" if isinstance(value, Opaque) else "a fitted model"
    if isinstance(value, dict | list):
        kinds = {_kind(part) for part in (value.values() if isinstance(value, dict) else value)} - {""}
        return kinds.pop() if len(kinds) == 1 and kinds <= {"numbers", "text"} else "a list" * bool(kinds)
    values = np.ravel(np.asarray(value))
    inferred = pd.api.types.infer_dtype(values[~pd.isna(values)])
    names = {"string": "text", "date": "times", "datetime": "times", "datetime64": "times", "empty": ""}
    return names.get(inferred, "a table" if inferred in ("mixed", "mixed-integer") else "numbers")


def _incomparable(port: Any, r: Any) -> str | None:
    """Why two variables of one name are not the same sort of thing."""
    if port is None or r is None:
        return "empty on both sides" if port is r else None
    if all(isinstance(value, str) and "~" in value for value in (port, r)):
        return "a formula, which each language spells in its own way"
    ours, theirs = _kind(port), _kind(r)
    if _is_factor(r) and ours in ("numbers", "text"):
        shared = set(_as_text(port).dropna()) & set(_as_text(r).dropna())
        return None if shared or ours == "text" else "a factor in R, and other codes in the port"
    opaque = isinstance(port, Fit | Opaque) or isinstance(r, Fit | Opaque)
    named_list = isinstance(r, dict) and not isinstance(port, dict)
    if opaque or named_list or (ours and theirs and ours != theirs):
        return f"{'a list' if named_list else theirs} in R and {ours} in the port"
    return None


def _like(value: Any, other: Any) -> Any:
    """The value in the other's form: R's %*% gives a matrix for a vector, and its tables arrive flat."""
    if isinstance(getattr(value, "index", None), pd.MultiIndex) and getattr(other, "ndim", 0) > 2:
        return value.to_numpy().reshape(value.index.levshape, order="F")
    shape: tuple[int, ...] = getattr(value, "shape", ())
    is_vector = getattr(other, "ndim", None) == 1 or (
        isinstance(other, list) and all(map(np.isscalar, other))
    )
    if len(shape) != 2 or 1 not in shape or not is_vector:
        return value
    return value.squeeze(axis=int(shape[1] == 1))
