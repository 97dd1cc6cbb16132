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


def _from_fitted(pair: Pair, regression: Regression, *, linear: bool) -> np.ndarray:
    """The coefficients behind the port's fitted values, or NaN if R's design cannot give those."""
    eta = (pair.port.flat if linear else LINKS[regression.link][0](pair.port.flat)) - regression.offset
    # Probabilities near 0 or 1 have lost the digits of their logits.
    usable = np.isfinite(eta) & ((np.abs(eta) < 15) | linear | (regression.family != "binomial"))
    x, norms = regression.x[usable], np.linalg.norm(regression.x, axis=0)
    solution = np.linalg.lstsq(x / norms, eta[usable])[0] / norms
    fits = len(x) > x.shape[1] and gap(x @ solution, eta[usable]) < 1e-5
    return solution if fits else np.full(len(norms), np.nan)


def _port_fit(evidence: Evidence, model: Model, best: Regression) -> tuple[Regression, list[Pair]] | None:
    """R's design at the port's coefficients, gathered from whichever pairs show them."""
    coefficients, pairs = np.full(best.coefficients.size, np.nan), []
    for pair in evidence.pairs:
        role = model.role_of(pair)
        if role == "coefficients" and (pair.aligned is None or pair.labels_differ):
            return None
        if role == "coefficients" and pair.aligned:
            r, port = (values[np.isfinite(pair.aligned[0])] for values in pair.aligned)
            coefficients[np.abs(np.subtract.outer(r, best.coefficients)).argmin(axis=1)] = port
        elif role in ("fitted_values", "linear_predictors") and pair.port.size == best.y.size:
            implied = _from_fitted(pair, best, linear=role == "linear_predictors")
            if np.isnan(implied).any():
                return None
            coefficients = np.where(np.isnan(coefficients), implied, coefficients)
        else:
            continue
        pairs += [pair] * (not pair.agrees)
    unknown = ~np.isfinite(coefficients)
    if not pairs or (unknown & ~best.is_intercept).any() or (~unknown).sum() < 2:
        return None
    if unknown.any():
        offset = best.offset + best.x[:, ~unknown] @ coefficients[~unknown]
        try:
            coefficients[unknown] = best.refitted(x=best.x[:, unknown], offset=offset).coefficients
        except np.linalg.LinAlgError:
            return None
    return replace(best, coefficients=coefficients), pairs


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
    # With one slope every shape fits alike, and the first, the ridge, is the usual one.
    least = min((misfit for misfit, _ in found), default=0.0)
    return next((penalty for penalty in found if penalty[0] <= max(2 * least, _PENALTY_MISFIT / 10)), None)


def _is_shrunk(evidence: Evidence, pair: Pair) -> bool:
    """Whether the pair may be coefficients, with most of the port's slopes nearer to zero."""
    if pair.aligned is None or not pair.is_short or pair.is_close or pair.is_counts or pair.labels_differ:
        return False
    r, port = pair.aligned
    if evidence.context.models:
        plausible = evidence.role_of(pair) == "coefficients"
    else:
        plausible = bool(pair.r.intercepts.any() or r.min() < 0 or 1 < r.size <= 6)
    if not plausible or any(other.r.size in pair.r.values.shape for other in evidence.close):
        return False
    unlabelled_intercept = not pair.r.labels and r.size > 2 and abs(port[0]) > abs(r[0])
    slopes = np.arange(r.size) > 0 if unlabelled_intercept else ~pair.r.intercepts
    ratios = port[slopes] / r[slopes]
    shrunk = (ratios >= 0) & (ratios < 1 - SOLVER_NOISE / 10)
    smaller = np.linalg.norm(port[slopes]) < np.linalg.norm(r[slopes])
    return bool(r.size > 1 and smaller and shrunk.mean() >= (0.75 if pair.r.intercepts.any() else 0.85))


def _stopped_short(
    evidence: Evidence, model: Model, best: Regression, port: Regression, pairs: list[Pair]
) -> Iterator[Cause]:
    excess = (port.deviance - best.deviance) / best.scale
    own = {"deviance": np.array([port.deviance])}
    if "log_lik" in model.quantities and best.dispersion:
        own["log_lik"] = model.quantities["log_lik"] - excess / 2
    same_objective = moved_between(evidence.differing, model.catalogue, own)
    # A term that the port leaves out also raises the deviance.
    same_terms = np.abs(port.coefficients / best.coefficients).min() > 1e-9
    if abs(excess) < SOLVER_NOISE:
        text = f"The port's values of {{}} give R's deviance to within {abs(excess):.1g}, near one optimum."
        yield cause("convergence", text, pairs + same_objective)
    elif excess > 0 and same_terms and (same_objective or best.family in ("binomial", "poisson", "gaussian")):
        text = (
            f"The port's values of {{}} leave R's model {port.deviance - best.deviance:.3g} above its least "
            "deviance, and no penalty accounts for that."
        )
        shown = same_objective and any(pair.is_short for pair in pairs)
        yield cause("convergence", text, pairs + same_objective, guess=not shown)


def _decimals(port: Regression, best: Regression) -> int | None:
    """The decimals to which R's coefficients were rounded to give the port's, if they were."""
    rounded = (
        places for places in range(1, 7) if gap(port.coefficients, best.coefficients.round(places)) < 1e-10
    )
    return next(rounded, None)


def penalty_or_early_stop(evidence: Evidence) -> Iterator[Cause]:
    for model, best in evidence.regressions():
        if not (fitted := _port_fit(evidence, model, best)):
            continue
        port, pairs = fitted
        if gap(port.coefficients, best.coefficients) < 1e-9:
            continue
        misfit, name = _penalty(port) or (np.inf, "")
        if places := _decimals(port, best):
            yield cause(
                "rounded", f"R's coefficients, rounded to {places} decimals, give the port's {{}}.", pairs
            )
        elif misfit < _PENALTY_MISFIT:
            yield cause("penalised", f"R's model under a {name} has its optimum at the port's {{}}.", pairs)
        else:
            yield from _stopped_short(evidence, model, best, port, pairs)


def shrinkage(evidence: Evidence) -> Iterator[Cause]:
    """The look of a penalty, for where there is no model or too few coefficients to try one on."""
    shrunk = [pair for pair in evidence.differing if _is_shrunk(evidence, pair)]
    if widths := [regression.x.shape[1] for _, regression in evidence.regressions()]:
        shrunk = [pair for pair in shrunk if pair.r.size < min(widths) - 1 or (pair.port.flat == 0).any()]
    if shrunk:
        yield cause("penalised", "The port's slopes in {} are nearer to zero than R's.", shrunk, guess=True)


def _higher_deviance(evidence: Evidence, model: Model) -> Iterator[Cause]:
    """For a model that cannot be rebuilt here, a slightly worse fit of as many coefficients."""
    roles = {
        model.role_of(pair): pair for pair in evidence.differing if pair.aligned and not pair.labels_differ
    }
    fit = roles.get("deviance") or roles.get("log_lik")
    if fit and "coefficients" in roles and 1 < fit.port.flat[0] / fit.r.flat[0] < 1.1:
        text = "The values of {} show a slightly worse fit than R's, as a solver that stops short gives."
        yield cause("convergence", text, [roles["coefficients"], fit], guess=True)


def stopping_rule(evidence: Evidence) -> Iterator[Cause]:
    for model in evidence.context.models:
        if moved := moved_between(evidence.differing, model.quantities, model.converged):
            yield cause("convergence", "R stops early: run to convergence, it gives the port's {}.", moved)
        elif not model.regression:
            yield from _higher_deviance(evidence, model)
    several = any(pair.r.size > 1 for pair in evidence.differing)
    slight = [pair for pair in evidence.differing if 0 < pair.gap < SOLVER_NOISE * (5 if several else 1)]
    # A few of many may differ more: a tail probability magnifies the least change in its statistic.
    if len(slight) >= 0.75 * len(evidence.differing) and any(pair.is_short for pair in slight):
        worst = max(pair.gap for pair in slight)
        text = f"The values of {{}} differ by at most {worst:.1g} in no pattern, as two solvers' answers do."
        yield cause("convergence", text, slight, guess=True)
