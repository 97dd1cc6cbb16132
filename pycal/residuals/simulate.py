"""The two ways to scaled residuals: from a model, and from simulations of one's own."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from pycal.adapters.dispatch import as_source
from pycal.adapters.levels import as_scores
from pycal.adapters.source import Source
from pycal.checks import choice, flag, public, warn, whole_number
from pycal.errors import DataError
from pycal.formula.pairing import labels_of, line_up
from pycal.formula.rows import UsedRows
from pycal.formula.vectors import as_numbers, check_lengths
from pycal.models.linear.laws import Law
from pycal.parallel.memory import require_memory
from pycal.protocol.random_effects import RandomEffects
from pycal.random.rng import Rng, as_rng
from pycal.residuals.kernels import Floats
from pycal.residuals.refit import refitted_ranks
from pycal.residuals.result import SimulatedResiduals
from pycal.residuals.rotation import rotated_residuals
from pycal.residuals.scaling import METHODS, scale, tally
from pycal.residuals.simulations import Drawn, Stored

COUNT_FAMILIES = ("binomial", "poisson", "negative.binomial")
_BYTES_PER_SIMULATION = 64


@public
def simulate_residuals(
    model: Any,
    *data: Any,
    n: int = 250,
    refit: bool = False,
    integer_response: bool | None = None,
    seed: int | Rng | None = 123,
    method: str = "PIT",
    conditional: bool = True,
    rotation: Any = None,
    event: object = None,
    executor: Executor | None = None,
) -> SimulatedResiduals:
    """DHARMa's ``simulateResiduals``: where each observation falls among ``n`` simulations from the model.

    The residuals of a correct model are uniform. ``model`` is a pycal or statsmodels fit, a classifier
    followed by X and y, or binary outcomes followed by their predictions. The same ``seed`` gives the same
    residuals as an R process whose generator has been used before. ``refit`` fits the model to each
    simulation, on ``executor`` if given, and compares response residuals by the traditional method.

    A mixed model keeps its fitted random effects, as in DHARMa 0.5. With ``conditional=False`` it draws new
    ones, as in 0.4.7. ``rotation`` is a covariance of the rows to undo first, or "estimated".

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> simulate_residuals(fit, n=10_000, seed=142857).test_dispersion().p_value
    0.9056
    """
    if len(data) == 1 and isinstance(data[0], int):
        raise DataError(f"Give the number of simulations by name: n={data[0]}.")
    source = as_scores(as_source(model, *data, event=event, levels=True), "simulate_residuals")
    n, method = whole_number(n, "n", least=2), choice(method, "method", METHODS)
    require_memory(_BYTES_PER_SIMULATION * n, f"Summing up {n} simulations")
    if source.no_draws:
        raise DataError(f"This model cannot be simulated: {source.no_draws}")
    if refit:
        source.require_refit("refit=True")
    if executor is not None and not refit:
        raise DataError("An executor is used only for refit=True: the simulations are one random stream.")
    is_discrete = source.family.kind in COUNT_FAMILIES or source.ordered
    integer = is_discrete if integer_response is None else bool(integer_response)
    rng, observed = as_rng(seed), _observed(source)
    solution, conditional = source.solution, flag(conditional, "conditional")
    law: Law = solution.draw
    fitted, is_mixed = source.fitted, False
    if isinstance(solution, RandomEffects):
        law, fitted = partial(solution.responses, conditional=conditional), solution.typical
        is_mixed = solution.has_random_effects
    simulations = Drawn(n, observed.size, law, rng.copy())
    counted = tally(simulations.draw(rng), observed, fitted)

    refits = None
    method = "traditional" if refit else method
    if rotation is not None:
        residuals = rotated_residuals(simulations, observed, rotation, method, rng)
    elif refit:
        residuals, refits = refitted_ranks(source, simulations, integer, rng, executor)
    else:
        residuals = scale(simulations, observed, method, integer, rng, counted)
    return SimulatedResiduals(
        values=residuals,
        _rows=source.rows,
        observed=observed,
        fitted=fitted,
        conditional=conditional if is_mixed else None,
        method=method,
        integer_response=integer,
        _simulations=simulations,
        _tally=counted,
        _source=source,
        _refits=refits,
    )


@public
def create_dharma(
    simulated_response: Any,
    observed_response: Any,
    fitted_predicted_response: Any = None,
    *,
    integer_response: bool = False,
    seed: int | Rng | None = 123,
    method: str = "PIT",
    rotation: Any = None,
) -> SimulatedResiduals:
    """DHARMa's ``createDHARMa``: scaled residuals from any model's simulations, one column for each.

    Without predictions, the mean of each row's simulations stands in for them.
    """
    method, rng = choice(method, "method", METHODS), as_rng(seed)
    observed_response, fitted_predicted_response, simulated_response = line_up(
        observed_response=observed_response,
        fitted_predicted_response=fitted_predicted_response,
        simulated_response=simulated_response,
    )
    observed = as_numbers(observed_response, "observed_response").copy()
    simulated = _simulation_rows(simulated_response, observed.size)
    fitted = simulated.mean(axis=0)
    if fitted_predicted_response is not None:
        fitted = as_numbers(fitted_predicted_response, "fitted_predicted_response").copy()
        check_lengths(observed_response=observed, fitted_predicted_response=fitted)
    simulations = Stored.of(simulated)
    counted = tally(simulations.blocks(), observed, fitted)
    if rotation is None:
        values = scale(simulations, observed, method, bool(integer_response), rng, counted)
    else:
        values = rotated_residuals(simulations, observed, rotation, method, rng)
    return SimulatedResiduals(
        values=values,
        _rows=UsedRows(labels_of(observed, observed_response, fitted_predicted_response, simulated_response)),
        observed=observed,
        fitted=fitted,
        method=method,
        integer_response=bool(integer_response),
        _simulations=simulations,
        _tally=counted,
    )


def _simulation_rows(simulated_response: Any, nobs: int) -> Floats:
    """A checked copy with a row per simulation."""
    try:
        simulated = np.array(np.asarray(simulated_response).T, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise DataError(f"simulated_response must be a matrix of numbers: {error}.") from None
    if simulated.ndim != 2 or simulated.shape[1] != nobs:
        raise DataError(
            f"simulated_response needs a row for each of the {nobs} observations and a column for each "
            f"simulation, but its shape is {simulated.T.shape}."
        )
    if nobs < 3 or len(simulated) < 2:
        raise DataError(
            f"Residuals need 3 observations and 2 simulations; found {nobs} and {len(simulated)}."
        )
    if not np.isfinite(simulated).all():
        column, row = np.argwhere(~np.isfinite(simulated))[0]
        raise DataError(f"Simulation {column + 1} has {simulated[column, row]} in row {row + 1}.")
    if len(simulated) < 10:
        warn(f"{len(simulated)} simulations are too few for useful residuals.")
    return simulated


def _observed(source: Source) -> Floats:
    """The response on the scale of its simulations, which for a binomial model is the number of successes."""
    if (
        source.family.kind in COUNT_FAMILIES[1:]
        and np.any(source.weights != 1)
        and np.any(source.outcomes % 1)
    ):
        raise DataError("Rates with weights cannot be simulated as counts. Model the counts, with an offset.")
    if source.family.kind != "binomial":
        return source.outcomes
    solution = source.solution
    successes = source.outcomes * (solution.trials if isinstance(solution, RandomEffects) else source.weights)
    whole = np.round(successes)
    return np.where(np.abs(successes - whole) <= 1e-14 * whole, whole, successes)
