"""A mixed model's predictor on its own rows or on new ones, with what its standard error needs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pycal.checks import flag, listing
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.terms import formula_terms
from pycal.formula.values import Factor
from pycal.models.mixed.bars import split_bars
from pycal.models.mixed.solution import MixedSolution
from pycal.models.mixed.structure import Factorisation, Structure
from pycal.models.mixed.terms import RandomTerm


class Prediction:
    """The rows of ``design``, with the random effects that ``re_form`` names.

    ``is_tmb`` chooses glmmTMB's rules: its ``||``, and that a new level adds its variance to the error.
    """

    def __init__(
        self,
        solution: MixedSolution,
        design: Design,
        newdata: Any,
        re_form: Any,
        allow_new_levels: bool,
        is_tmb: bool,
    ) -> None:
        self.solution, self.design, self.is_tmb = solution, design, is_tmb
        self.is_fitted = newdata is None and re_form is None
        terms, allowed = solution.problem.terms, flag(allow_new_levels, "allow_new_levels")
        self.terms = {
            at: terms[at] if newdata is None else _on_new_rows(terms[at], newdata, allowed)
            for at in _chosen(terms, re_form, not is_tmb)
        }

    @cached_property
    def eta(self) -> np.ndarray:
        if self.is_fitted:
            return self.solution.eta
        return self.solution.link(self.design) + self._added(self.solution.effects)

    def _added(self, by_term: Sequence[np.ndarray]) -> np.ndarray | float:
        """What effects of shape (..., levels, width) add to each row. Those of a new level are zero."""
        total: np.ndarray | float = 0.0
        for at, term in self.terms.items():
            *leading, levels, width = by_term[at].shape
            zeros = np.zeros((*leading, term.size - levels, width))
            total = total + term.times(np.concatenate([by_term[at], zeros], axis=-2))
        return total

    def gradients(self) -> np.ndarray:
        """Of ``eta``, in the parameters of the solution's ``sensitivity``: (parameters, rows)."""
        sensitivity = self.solution.sensitivity
        fixed = sensitivity.estimates.T @ self.design.matrix.T[self.solution.kept]
        return fixed + self._added([np.moveaxis(each, -1, 0) for each in sensitivity.effects])

    def conditional_variances(self) -> np.ndarray:
        """Of ``eta``, given the parameters. The rows join the model's own with weights of zero."""
        solution, count = self.solution, self.design.nobs
        if not self.terms:
            return np.zeros(count)
        own, joined = solution.problem.terms, []
        # Terms of one factor share its levels, even where only one of them is asked for.
        factors = {term.bar.group: term.factor for term in self.terms.values()}
        for at, term in enumerate(own):
            new = factors.get(
                term.bar.group, Factor(np.full(count, term.factor.codes[0]), term.factor.levels)
            )
            columns = self.terms[at].columns if at in self.terms else np.zeros((count, term.width))
            factor = Factor(np.concatenate([term.factor.codes, new.codes]), new.levels)
            joined.append(
                replace(term, factor=factor, columns=np.vstack([term.columns, np.nan_to_num(columns)]))
            )
        structure = Structure(joined)
        for at, (term, places) in enumerate(zip(own, structure.columns, strict=True)):
            counted = at in self.terms and (self.is_tmb or self.terms[at].factor.codes[:, None] < term.size)
            structure.z[len(solution.eta) :, places] *= counted
        products = structure.products(np.concatenate([solution.row_weights, np.zeros(count)]))
        with structure.quiet_blas():
            variances = Factorisation(structure, products, structure.root_of(solution.roots)).row_variances()
        return solution.scale**2 * variances[len(solution.eta) :]

    def std_errors(self, slope: np.ndarray | float = 1.0, others: np.ndarray | float = 0.0) -> np.ndarray:
        """Of a function that has this slope in ``eta``, and besides these gradients in the parameters."""
        passed_on = variances_of(self.solution, slope * self.gradients() + others)
        return np.sqrt(passed_on + slope * slope * self.conditional_variances())


def variances_of(solution: MixedSolution, gradients: np.ndarray) -> np.ndarray:
    """Of the functions that have these gradients, a column each, in the parameters of ``sensitivity``."""
    return np.maximum(np.einsum("ij,ij->j", solution.sensitivity.covariance @ gradients, gradients), 0.0)


def _on_new_rows(term: RandomTerm, newdata: Any, allowed: bool) -> RandomTerm:
    """With the levels of the fit, and after them any new ones. A missing level is a new one."""
    found, places = term.for_data(newdata), {level: at for at, level in enumerate(term.factor.levels)}
    new = [level for level in found.factor.used_levels() if level not in places]
    missing = found.factor.codes.min(initial=0) < 0
    if not allowed and (new or missing):
        raise DataError(
            f"{term.bar.group!r} has levels that the fit did not have: {listing(new) or 'NA'}. "
            "Pass allow_new_levels=True to give them effects of zero, or re_form='~0' for none."
        )
    places |= {level: at for at, level in enumerate(new, term.size)}
    codes = np.array([*(places.get(level, 0) for level in found.factor.levels), len(places)])
    return replace(found, factor=Factor(codes[found.factor.codes], (*places, *["NA"] * bool(missing))))


def _chosen(terms: Sequence[RandomTerm], re_form: Any, by_term: bool) -> Sequence[int]:
    if re_form is None:
        return range(len(terms))
    if re_form is False or re_form == "NA" or (isinstance(re_form, float) and math.isnan(re_form)):
        return ()
    if not isinstance(re_form, str):
        raise DataError(
            f"re_form must be None for all effects, '~0' for none, or a formula; found {re_form!r}."
        )
    known = [(term.bar.group, _effects_in(term.bar.effects)) for term in terms]
    chosen = []
    for bar in split_bars(re_form, by_term).bars:
        if (key := (bar.group, _effects_in(bar.effects))) not in known:
            offered = ", ".join(term.bar.text for term in terms)
            raise DataError(f"re_form names {bar.text}, which is no term of the model: {offered}.")
        chosen.append(known.index(key))
    return chosen


def _effects_in(side: str) -> tuple[bool, frozenset[str]]:
    terms = formula_terms(f"~{side}")
    return terms.has_intercept, frozenset(term.label for term in terms.terms)
