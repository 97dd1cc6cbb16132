"""The result of a test, printed as R prints an ``htest``."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from pycal.checks import choice
from pycal.residuals.kernels import Floats
from pycal.text import Printable, format_number, format_numbers, format_p_value

# Data sets that differ only in the order of equal values have statistics this close, or closer.
_ROUNDING = 1e-13


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class HypothesisTest(Printable):
    """A test's outcome. The outlier tests add the ``estimate``, its ``expected`` value and a 95% interval."""

    method: str
    statistic_name: str
    statistic: float
    p_value: float
    alternative: str
    parameter: Mapping[str, float] = field(default_factory=dict)
    hypothesis: str | None = None  # the alternative in words
    estimate_name: str = ""
    estimate: float | None = None
    expected: float | None = None
    conf_int: tuple[float, float] | None = None

    def __str__(self) -> str:
        named = {self.statistic_name: self.statistic, **self.parameter}
        p_value = format_p_value(self.p_value, digits=4)
        results = [f"{name} = {format_number(value, 5)}" for name, value in named.items()]
        results.append(f"p-value {p_value}" if p_value.startswith("<") else f"p-value = {p_value}")
        lines = [
            *(f"\t{line}" for line in textwrap.wrap(self.method, 71)),
            "",
            ", ".join(results),
            f"alternative hypothesis: {self.hypothesis or self.alternative}",
        ]
        if self.conf_int is not None:
            lines += ["95 percent confidence interval:", " " + " ".join(format_numbers(self.conf_int))]
        if self.estimate is not None and self.expected is not None:
            label = f"{self.estimate_name} (expected: {format_number(self.expected, 15)} )"
            lines += ["sample estimates:", label, format_number(self.estimate).rjust(len(label))]
        return "\n".join(lines)


def alternative_of(alternative: str) -> str:
    """R's name for the alternative, which may be written ``two_sided`` or ``two-sided`` too."""
    spelled = "two.sided" if alternative in ("two_sided", "two-sided") else alternative
    return choice(spelled, "alternative", ("two.sided", "greater", "less"))


def simulated_p_value(
    simulated: Floats, observed: float, alternative: str, rounding: float = _ROUNDING
) -> float:
    """The share of simulations at least as extreme as the observed value (DHARMa's ``getP``)."""
    if np.isnan(observed) or np.isnan(simulated).any():
        return np.nan
    allowance = rounding * abs(observed)
    greater, less = np.mean(simulated >= observed - allowance), np.mean(simulated <= observed + allowance)
    return sided_p_value(float(greater), float(less), alternative)


def sided_p_value(greater: float, less: float, alternative: str) -> float:
    """One of the two tails, or twice the smaller."""
    return {"greater": greater, "less": less, "two.sided": min(2 * greater, 2 * less, 1.0)}[alternative]


def compare_with_simulations(
    method: str, name: str, observed: float, simulated: Floats, alternative: str
) -> HypothesisTest:
    """The test whose statistic is an observed summary over its mean in the simulations."""
    alternative = alternative_of(alternative)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = float(observed / simulated.mean())
    p_value = simulated_p_value(simulated, observed, alternative)
    return HypothesisTest(
        method=method, statistic_name=name, statistic=ratio, p_value=p_value, alternative=alternative
    )
