"""The text of VGAM's ``summary``."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import pandas as pd

from pycal.formula.labels import number_label, quoted
from pycal.models.vglm.problem import VglmProblem
from pycal.models.vglm.setup import default_link, parallel_columns
from pycal.protocol.fit import Fit, wald_matrix
from pycal.protocol.results import Summary, table
from pycal.text import format_coefficients, format_matrix, format_number, format_vector, round_to, signif
from pycal.text.layout import CONSOLE_WIDTH

_COLUMNS = ("Estimate", "Std. Error", "z value", "Pr(>|z|)")
_DIGITS = 4
_CLEAR_EFFECT = 0.001  # A p-value this small is shown even under the Hauck-Donner effect.


def summarise(fit: Fit, problem: VglmProblem, slopes: np.ndarray, residuals: pd.DataFrame | None) -> Summary:
    """The printout, with the coefficient table in full: only the text hides the flagged tests."""
    values = wald_matrix(fit.solution)
    coefficients = table(values, fit.parameter_names, _COLUMNS)
    checked = bool(np.isfinite(slopes).all())
    values[checked & (slopes < 0) & (values[:, 3] > _CLEAR_EFFECT), 2:] = np.nan
    residuals = None if residuals is None else _residual_table(fit, residuals)
    shown = format_coefficients(table(values, fit.parameter_names, _COLUMNS), _DIGITS, missing="NA")
    degrees = f"on {format_number(fit.df_residual)} degrees of freedom"
    paragraphs = [
        f"\nCall:\nvglm(formula = {fit.formula}, family = {_family_call(fit, problem)})",
        *([] if residuals is None else [f"Pearson residuals:\n{format_matrix(residuals, _DIGITS)}"]),
        f"Coefficients: \n{shown}",
        *(_predictor_lines(problem.layout.predictor_names) if residuals is None else []),
        f"Residual deviance: {_rounded(fit.deviance)} {degrees}",
        f"Log-likelihood: {_rounded(fit.log_lik)} {degrees}",
        f"Number of Fisher scoring iterations: {fit.iterations} ",
        *([_hauck_donner_verdict(fit, slopes)] if checked else []),
        _closing(fit, problem),
    ]
    return Summary("\n\n".join(paragraphs).removesuffix("\n"), coefficients=coefficients)


def _family_call(fit: Fit, problem: VglmProblem) -> str:
    """The family as R writes it, with every argument that differs from its default."""
    layout, design = problem.layout, fit.design
    options = [f'link = "{layout.link}"'] * (layout.link != default_link(layout.name))
    matrices = problem.constraints.matrices
    parallel = np.array(
        [layout.size > 1 and np.array_equal(each, np.ones((layout.size, 1))) for each in matrices]
    )
    is_plain = all(
        shared or np.array_equal(each, np.eye(layout.size))
        for each, shared in zip(matrices, parallel, strict=True)
    )
    if is_plain and parallel.any():
        terms = ["1", *design.term_labels]
        listed = dict.fromkeys(terms[term] for term in compress(design.assign, parallel))
        is_default = np.array_equal(parallel, parallel_columns(True, design, layout.name))
        rule = "TRUE" if is_default else f"TRUE ~ {' + '.join(listed)}{'' if '1' in listed else ' - 1'}"
        options.append(f"parallel = {rule}")
    options += ["reverse = TRUE"] * layout.reverse
    options += [f"refLevel = {layout.reference + 1}"] * (layout.reference < layout.size)
    options += ["whitespace = TRUE"] * layout.whitespace
    call = f"{layout.name}({', '.join(options)})" if options else layout.name
    if not is_plain:
        labels = ["(Intercept)", *design.term_labels]
        written = {labels[term]: _written(each) for term, each in zip(design.assign, matrices, strict=True)}
        entries = ", ".join(f"{quoted(term)} = {text}" for term, text in written.items())
        return f"{call}, constraints = list({entries})"
    return "propodds" if call == "cumulative(parallel = TRUE, reverse = TRUE)" else call


def _written(matrix: np.ndarray) -> str:
    columns = (", ".join(map(number_label, column)) for column in matrix.T.tolist())
    return f"cbind({', '.join(f'c({column})' for column in columns)})"


def _residual_table(fit: Fit, residuals: pd.DataFrame) -> pd.DataFrame | None:
    """The Pearson residuals, or their quartiles when there are more than a few."""
    if fit.df_residual == 0 or len(residuals) < fit.nobs:
        return None
    if fit.df_residual <= 5 * residuals.shape[1]:
        return residuals
    quartiles = np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1], axis=0)
    return table(quartiles.T, residuals.columns, ("Min", "1Q", "Median", "3Q", "Max"))


def _predictor_lines(names: list[str]) -> Iterator[str]:
    if len(names) >= 5:
        yield f"Number of linear predictors:  {len(names)} "
    if len(names) == 1:
        yield f"Name of linear predictor: {names[0]} "
    elif len(names) <= 12:
        # R's cat(fill = TRUE) counts the line break before the title as a character.
        lines = ["\nNames of linear predictors:"]
        for word in (*(f"{name}," for name in names[:-1]), names[-1]):
            if len(lines[-1]) + 1 + len(word) + 1 > CONSOLE_WIDTH:
                lines[-1] += " "
                lines.append(word)
            else:
                lines[-1] += f" {word}"
        yield "\n".join(lines).lstrip()


def _rounded(value: float) -> str:
    return format_number(signif(value, _DIGITS) if abs(value) < 0.001 else round_to(value, _DIGITS))


def _hauck_donner_verdict(fit: Fit, slopes: np.ndarray) -> str:
    flagged = ", ".join(
        f"'{name}'" for name, slope in zip(fit.parameter_names, slopes, strict=True) if slope < 0
    )
    if flagged:
        return f"Warning: Hauck-Donner effect detected in the following estimate(s):\n{flagged}"
    return "No Hauck-Donner effect found in any of the estimates"


def _closing(fit: Fit, problem: VglmProblem) -> str:
    if problem.layout.name == "multinomial":
        return f"\nReference group is level  {problem.layout.reference + 1}  of the response"
    size = problem.layout.size
    if problem.constraints.widths[0] < size or len(fit.estimates) == size:
        return ""
    with np.errstate(over="ignore"):
        return f"\nExponentiated coefficients:\n{format_vector(np.exp(fit.coefficients.iloc[size:]))}"
