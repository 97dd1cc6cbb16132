"""Causes in the fitting itself: a penalty, or a solver that stops short."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rparity.diagnosis.cause import Cause
from rparity.diagnosis.evidence import SOLVER_NOISE, Evidence, Model, Pair, cause, gap
from rparity.diagnosis.refits import moved_between
from rparity.diagnosis.regression import LINKS, Regression

# The share of the gradient that a penalty may leave unexplained: the port's solver stops early too.
_PENALTY_MISFIT = 0.05


def _port_fit(
    evidence: Evidence, model: Model, regression: Regression
) -> tuple[Regression, list[Pair]] | None:
    """R's design at the port's coefficients, taken from them or from its fitted values."""
    candidates: list[tuple[Pair, np.ndarray]] = []
    for pair in evidence.differing:
        role = model.role_of(pair)
        if pair.aligned is None or not np.isfinite(pair.aligned[1]).all():
            continue
        r, port = pair.aligned
        if role == "coefficients" and gap(r, regression.coefficients) < 1e-9:
            candidates.append((pair, port))
        elif role in ("fitted_values", "linear_predictors") and port.size == regression.y.size:
            eta = (LINKS[regression.link][0](port) if role == "fitted_values" else port) - regression.offset
            norms = np.linalg.norm(regression.x, axis=0)
            solution = (
                np.linalg.lstsq(regression.x / norms, np.nan_to_num(eta, posinf=40, neginf=-40))[0] / norms
            )
            if gap(regression.x @ solution, eta) > 1e-5:
                return None
            candidates.append((pair, solution))
    if not candidates:
        return None
    return replace(regression, coefficients=candidates[0][1]), [pair for pair, _ in candidates]


def _penalty(port: Regression) -> tuple[float, str] | None:
    """The penalty whose gradient best balances the likelihood's at the port's fit, with its misfit.

    The misfit is taken per unit of each column, where a solver that stops short leaves no such pattern.
    """
    slopes = np.where(port.is_intercept, 0.0, port.coefficients)
    spread = port.x.std(axis=0)
    shapes = {
        "ridge penalty": [slopes],
        "ridge penalty on the intercept too": [port.coefficients],
        "ridge penalty on standardised columns": [slopes * spread**2],
        "lasso penalty": [np.sign(slopes)],
        "lasso penalty on the intercept too": [np.sign(port.coefficients)],
        "lasso penalty on standardised columns": [np.sign(slopes) * spread],
        "elastic-net penalty": [slopes, np.sign(slopes)],
    }
    active = port.coefficients != 0
    unit = np.sqrt(port.working_weights @ port.x**2)
    gradient = (port.scores.sum(axis=0) / unit)[active]
    found = []
    for name, columns in shapes.items():
        shape = (np.column_stack(columns) / unit[:, None])[active]
        if active.sum() > 2 * len(columns) - 1 and np.isfinite(gradient).all():
            strength = np.linalg.lstsq(shape, gradient)[0]
            misfit = np.linalg.norm(gradient - shape @ strength) / np.linalg.norm(gradient)
            if (strength > 0).all():
                found.append((float(misfit), f"{name} of {strength[0]:.2g}"))
    return min(found, default=None)


def _is_shrunk(evidence: Evidence, pair: Pair) -> bool:
    if pair.aligned is None or not pair.is_short or pair.is_close or pair.is_counts or pair.labels_differ:
        return False
    if evidence.role_of(pair) not in (None, "coefficients") or any(
        other.r.size in pair.r.values.shape for other in evidence.close
    ):
        return False
    r, port = pair.aligned
    unlabelled_intercept = not pair.r.labels and r.size > 2 and abs(port[0]) > abs(r[0])
    slopes = np.arange(r.size) > 0 if unlabelled_intercept else ~pair.r.intercepts
    ratios = port[slopes] / r[slopes]
    shrunk = (ratios >= 0) & (ratios < 1 - SOLVER_NOISE / 10)
    enough = slopes.sum() > 1 or bool(pair.r.intercepts.any())
    return enough and shrunk.mean() >= 0.75 and np.linalg.norm(port[slopes]) < np.linalg.norm(r[slopes])


def _stopped_short(evidence: Evidence, model: Model, port: Regression, pairs: list[Pair]) -> Iterator[Cause]:
    assert model.regression is not None
    excess = (port.deviance - model.regression.deviance) / model.regression.scale
    own = {"deviance": np.array([port.deviance])}
    if "log_lik" in model.quantities:
        own["log_lik"] = model.quantities["log_lik"] - excess / 2
    same_objective = moved_between(evidence.differing, model.catalogue, own)
    same_objective += [pair for pair in evidence.pairs if pair.agrees and model.role_of(pair) in own]
    if abs(excess) < SOLVER_NOISE:
        text = f"The port's {{}} gives R's deviance to within {abs(excess):.1g}: the two stop at different points near one optimum."
        yield cause("convergence", text, pairs + same_objective)
    elif excess > 0 and model.regression.family in ("binomial", "poisson", "gaussian"):
        text = f"The port's {{}} fits R's model with a deviance {excess:.3g} above its minimum, and no penalty accounts for that."
        others_differ = any(pair.r.size == 1 and model.role_of(pair) is None for pair in evidence.differing)
        if len(pairs) > 1 or same_objective or not others_differ:
            yield cause("convergence", text, pairs + same_objective, guess=True)


def penalty_or_early_stop(evidence: Evidence) -> Iterator[Cause]:
    tried = False
    for model, regression in evidence.regressions():
        if not (fitted := _port_fit(evidence, model, regression)):
            continue
        tried = True
        port, pairs = fitted
        misfit, name = _penalty(port) or (np.inf, "")
        if misfit < _PENALTY_MISFIT:
            yield cause("penalised", f"The port's {{}} is the optimum of R's model under a {name}.", pairs)
        else:
            yield from _stopped_short(evidence, model, port, pairs)
    shrunk = [pair for pair in evidence.differing if _is_shrunk(evidence, pair)]
    if shrunk and (not tried or any((pair.port.flat == 0).any() for pair in shrunk)):
        yield cause("penalised", "The port's slopes in {} are nearer to zero than R's.", shrunk, guess=True)


def stopping_rule(evidence: Evidence) -> Iterator[Cause]:
    for model in evidence.context.models:
        if moved := moved_between(evidence.differing, model.quantities, model.converged):
            yield cause("convergence", "R stops early: run to convergence, it gives the port's {}.", moved)
    worst = max(pair.gap for pair in evidence.differing)
    if 0 < worst < 5 * SOLVER_NOISE and any(pair.is_short for pair in evidence.differing):
        text = f"{{}} differs by at most {worst:.1g} with no pattern, as results do when solvers stop at different points."
        yield cause("convergence", text, evidence.differing, guess=True)
