"""What the ports of polr and vglm share."""

import re
from typing import Any

import numpy as np


def printed(result: object, start: str = "") -> str:
    """A printout from its first line that matches ``start``."""
    lines = str(result).split("\n")
    return "\n".join(lines[next(at for at, line in enumerate(lines) if re.search(start, line)) :])


def first_rows(table: Any) -> np.ndarray:
    """The rows that the suites compare."""
    return table.to_numpy()[:6]


def shared_quantities(fit: Any) -> dict[str, Any]:
    """The quantities that both kinds of fit name alike."""
    errors = fit.std_errors.to_numpy()
    names = ("coefficients", "std_errors", "deviance", "log_lik", "aic", "bic", "nobs", "df_residual")
    return {
        **{name: getattr(fit, name) for name in names},
        "correlations": fit.vcov.to_numpy() / errors / errors[:, None],
        "fitted_values": first_rows(fit.fitted_values),
    }
