"""Causes that leave the estimates alone and change their spread: weights, covariances and random draws."""

from collections.abc import Iterator

import numpy as np

from rparity.diagnosis.cause import Cause
from rparity.diagnosis.constants import MOST_LOST_DEGREES, common_factor
from rparity.diagnosis.evidence import Evidence, Pair, cause


def _divisor_ratios(evidence: Evidence) -> Iterator[tuple[np.ndarray, list[Pair]]]:
    """What a variance changes by when weights are taken as counts, with the pairs that show the counts."""
    for pair in evidence.differing:
        if pair.is_counts and pair.r.size == pair.port.size == 1:
            ratio = pair.port.flat / pair.r.flat
            if not 0.8 < ratio[0] < 1.25:
                yield ratio, [pair]
    for column in evidence.columns:
        if (column >= 0).all() and np.ptp(column) > 0:
            n, total = len(column), column.sum()
            lost = np.arange(MOST_LOST_DEGREES)
            divisors = np.array([total, total - 1, total - column @ column / total, total * (n - 1) / n])
            others = np.divide.outer(divisors[1:3], divisors).ravel()
            yield np.concatenate([(total - lost) / (n - lost), others]), []


def weights_meaning(evidence: Evidence) -> Iterator[Cause]:
    factors = {pair: common_factor(pair) for pair in evidence.differing if not pair.is_counts}
    logs = {pair: abs(np.log(factor)) for pair, factor in factors.items() if factor and not pair.is_close}
    for ratios, counts in _divisor_ratios(evidence):
        known = np.abs(np.log(np.concatenate([ratios, np.sqrt(ratios)])))
        if pairs := [pair for pair, size in logs.items() if (np.abs(known - size) < 1e-8).any()]:
            text = "The values of {} change by just the factor that reading weights as counts of rows gives."
            # Among all the columns that could be weights, some give a round factor by chance.
            sizes = np.exp([logs[pair] for pair in pairs])
            is_round = not counts and np.allclose(sizes, sizes.round(2), rtol=1e-9, atol=0)
            yield cause("weights-meaning", text, pairs + counts, guess=is_round)
            return


def _may_be_errors(evidence: Evidence, pair: Pair) -> bool:
    """Whether the pair looks like the standard errors or covariance of estimates that agree."""
    values = pair.r.values
    if pair.aligned is None or pair.is_close or pair.is_counts or values.ndim > 2:
        return False
    role = evidence.role_of(pair)
    if role is not None:
        estimates = [other for other in evidence.pairs if evidence.role_of(other) == "coefficients"]
        spread = role in ("std_errors", "vcov", "statistics", "p_values", "t_test_p_values", "intervals")
        # R's own fit may hold the port's values too, as a z test beside a t test.
        known = (values for model in evidence.context.models for values in model.catalogue.values())
        if any(pair.holds(pair.port.flat, values) for values in known):
            return False
        return spread and all(other.is_close for other in estimates)
    if values.ndim == 2:
        alike = pair.r.is_symmetric
    else:
        ratios = pair.port.flat / pair.r.flat
        alike = values.ndim == 1 and bool(((values > 1e-12) & (ratios > 0.1) & (ratios < 10)).all())
    return alike and any(other.is_short and other.r.size == len(values) for other in evidence.close)


def covariance_type(evidence: Evidence) -> Iterator[Cause]:
    if pairs := [pair for pair in evidence.differing if _may_be_errors(evidence, pair)]:
        text = (
            "The estimates hold and their spread in {} differs, as under another estimate of the covariance."
        )
        yield cause("covariance-type", text, pairs, guess=True)


def _are_like_draws(pair: Pair) -> bool:
    """Whether two long vectors are unrelated, and yet pass a two-sample test for one distribution."""
    if pair.aligned is None or pair.r.size < 10 or pair.gap == np.inf:
        return False
    r, port = pair.aligned
    both = np.sort(np.concatenate([r, port]))
    below = [np.searchsorted(np.sort(values), both, side="right") for values in (r, port)]
    separation = np.abs(below[0] - below[1]).max() / np.sqrt(2 * r.size)
    return bool(separation < 1.8 and abs(np.corrcoef(r, port)[0, 1]) < min(0.8, 3.5 / np.sqrt(r.size)))


def random_stream(evidence: Evidence) -> Iterator[Cause]:
    randomness = evidence.context.randomness
    if randomness is None:
        if draws := list(filter(_are_like_draws, evidence.differing)):
            text = "The two sides of {} are uncorrelated but follow one distribution, as separate draws do."
            yield cause("random-stream", text, draws, guess=True)
        return
    for side in sorted(set(randomness.unseeded.values())):
        if pairs := [pair for pair in evidence.differing if randomness.unseeded.get(pair.quantity) == side]:
            text = f"An unseeded random result: the values of {{}} change when {side} runs again. Set a seed."
            yield cause("random-stream", text, pairs)
    seeded = [pair for pair in evidence.pairs if pair.quantity in randomness.follow_seed]
    # A random result that agrees, other than a small count, shows that the port has R's stream.
    same_stream = any(pair.agrees and not (pair.is_counts and pair.r.size < 5) for pair in seeded)
    if (pairs := [pair for pair in seeded if not pair.agrees]) and not same_stream:
        text = "The values of {} change with R's seed, so the port needs the very draws that R makes."
        yield cause("random-stream", text, pairs)
