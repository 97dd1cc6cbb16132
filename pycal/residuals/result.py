"""Scaled residuals, with DHARMa's tests and plots as their methods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.adapters.source import Source
from pycal.checks import ReadOnly, choice, whole_number
from pycal.errors import DataError
from pycal.formula.rows import UsedRows
from pycal.formula.vectors import as_factor, as_numbers
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.problem import Solution
from pycal.random.rng import Rng, as_rng
from pycal.residuals.autocorrelation import durbin_watson_test, moran_test
from pycal.residuals.grouping import Aggregate, Grouped, Grouping, group_rows
from pycal.residuals.htest import HypothesisTest, alternative_of, compare_with_simulations, sided_p_value
from pycal.residuals.kernels import Floats
from pycal.residuals.outliers import MARGINS, binomial_outlier_test, bootstrap_outlier_test
from pycal.residuals.quantiles import QUARTILES, QuantileTest, quantile_test, scaled_ranks
from pycal.residuals.refit import RefitResiduals, pearson_sum
from pycal.residuals.rotation import rotated_residuals, square_matrix
from pycal.residuals.scaling import METHODS, Tally, scale, tally
from pycal.residuals.simulations import Simulations
from pycal.residuals.uniformity import CategoricalTest, categorical_test, uniformity_test
from pycal.text import Printable, format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS_TO_BOOTSTRAP = 500
_VALUES_SHOWN = 20


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SimulatedResiduals(ReadOnly, Printable):
    """What :func:`simulate_residuals` and :func:`create_dharma` return: R's class ``DHARMa``.

    A predictor or group is the name of any column of the model's data, a vector with a value per residual or
    per row of that data, or a Series that covers their index.
    """

    values: Floats
    _rows: UsedRows
    observed: Floats
    fitted: Floats
    method: str
    integer_response: bool
    conditional: bool | None = None  # whether the fitted random effects were kept; None without any
    _simulations: Simulations
    _tally: Tally
    _source: Source | None = None
    _refits: RefitResiduals | None = None
    _original: "SimulatedResiduals | None" = None
    _grouping: Grouping | None = None

    @property
    def nobs(self) -> int:
        """The number of residuals."""
        return self.values.size

    @property
    def n_sim(self) -> int:
        """The number of simulations."""
        return self._simulations.count

    @property
    def refit(self) -> bool:
        """Whether the model was refitted to each simulation."""
        return self._refits is not None

    @property
    def scaled_residuals(self) -> pd.Series:
        """Each observation's place among its simulations: 0 is below them all, and 1 above."""
        return pd.Series(self.values, index=self._rows.labels, name="scaled_residuals", copy=True)

    @property
    def observed_response(self) -> pd.Series:
        """The response; for a binomial model, the successes."""
        return pd.Series(self.observed, index=self._rows.labels, name="observed_response", copy=True)

    @property
    def fitted_predicted_response(self) -> pd.Series:
        """The model's predictions."""
        return pd.Series(self.fitted, index=self._rows.labels, name="fitted_predicted_response", copy=True)

    @cached_property
    def simulated_response(self) -> pd.DataFrame:
        """A column per simulation. They are drawn again on first use, and kept from then on."""
        names = [f"sim_{i + 1}" for i in range(self.n_sim)]
        return pd.DataFrame(self._simulations.matrix().T, index=self._rows.labels, columns=names, copy=False)

    def test_uniformity(self, alternative: str = "two.sided") -> HypothesisTest:
        """``testUniformity``: the Kolmogorov-Smirnov test of the residuals."""
        return uniformity_test(self.values, alternative)

    def test_dispersion(self, alternative: str = "two.sided", *, type: str = "DHARMa") -> HypothesisTest:
        """``testDispersion``: the spread around the fitted values, over its mean in the simulations."""
        if choice(type, "type", ("DHARMa", "PearsonChisq")) == "PearsonChisq":
            return self._pearson_test(alternative_of(alternative))
        if self._refits is None:
            basis = "sd of residuals fitted vs. simulated"
            # Where nothing varies the spread is rounding noise, and R's statistic is 0 / 0.
            varies = np.ptp(self.observed) > 0 or np.ptp(self._tally.spread) > 0
            observed = float(np.var(self.observed - self.fitted, ddof=1)) if varies else np.nan
            simulated = self._tally.spread
        else:
            basis = "mean deviance residual fitted vs. simulated-refitted"
            observed, simulated = pearson_sum(self._model()), self._refits.pearson
        method = f"DHARMa nonparametric dispersion test via {basis}"
        return compare_with_simulations(method, "dispersion", observed, simulated, alternative)

    def test_zero_inflation(self, alternative: str = "two.sided") -> HypothesisTest:
        """``testZeroInflation``: the number of zeros, over its mean in the simulations."""
        method = (
            "DHARMa zero-inflation test via comparison to expected zeros with simulation "
            "under H0 = fitted model"
        )
        observed = int(np.count_nonzero(self.observed == 0))
        return compare_with_simulations(method, "ratioObsSim", observed, self._tally.zeros, alternative)

    def test_generic(
        self, summary: Callable[[Floats], float], alternative: str = "two.sided"
    ) -> HypothesisTest:
        """``testGeneric``: any one-number ``summary`` of the response, over its mean in the simulations."""
        simulated = [summary(row.astype(float)) for block in self._simulations.blocks() for row in block]
        observed = float(summary(self.observed.copy()))
        method = "DHARMa generic simulation test"
        return compare_with_simulations(
            method, "ratioObsSim", observed, np.array(simulated, float), alternative
        )

    def test_outliers(
        self,
        alternative: str = "two.sided",
        *,
        margin: str = "both",
        type: str = "default",
        n_boot: int = 100,
        seed: int | Rng | None = 123,
    ) -> HypothesisTest:
        """``testOutliers``: the number of observations outside their simulations.

        By default, counts with at most 500 rows are bootstrapped, as R does after ``set.seed(seed)``.
        """
        alternative, margin = alternative_of(alternative), choice(margin, "margin", MARGINS)
        type = choice(type, "type", ("default", "bootstrap", "binomial"))
        few_counts = self.integer_response and self.nobs <= _MOST_ROWS_TO_BOOTSTRAP
        if type == "binomial" or (type == "default" and not few_counts):
            return binomial_outlier_test(self.values, self.n_sim, margin, alternative)
        rounds, rng = whole_number(n_boot, "n_boot", least=1), as_rng(seed)
        simulated = (self._simulations if self._refits is None else self._refits.residuals).matrix()
        rescale = partial(scale, method=self.method, integer=self.integer_response, rng=rng)
        return bootstrap_outlier_test(self.values, simulated, rescale, rounds, margin, alternative, rng)

    def test_quantiles(
        self, predictor: Any = None, *, quantiles: Sequence[float] = QUARTILES, rank: bool = False
    ) -> QuantileTest:
        """``testQuantiles(plot = FALSE)``: smooth quantiles along the predictions, or along ``predictor``.

        With ``rank`` it is the test that R's plots show, on the predictor's ranks.
        """
        along = (
            self.fitted
            if predictor is None
            else as_numbers(self._rows.variable(predictor, "predictor"), "predictor")
        )
        return quantile_test(self.values, scaled_ranks(along) if rank else along, quantiles)

    def test_categorical(self, predictor: Any) -> CategoricalTest:
        """``testCategorical``: uniformity within each group, and equal spread between them."""
        return categorical_test(
            self.values, as_factor(self._rows.variable(predictor, "predictor"), "predictor").drop_unused()
        )

    def test_temporal_autocorrelation(self, time: Any, alternative: str = "two.sided") -> HypothesisTest:
        """``testTemporalAutocorrelation``: the Durbin-Watson test, along distinct times or dates."""
        return durbin_watson_test(self.values, self._place(time, "time"), alternative_of(alternative))

    def test_spatial_autocorrelation(
        self, x: Any = None, y: Any = None, dist_mat: Any = None, alternative: str = "two.sided"
    ) -> HypothesisTest:
        """``testSpatialAutocorrelation``: Moran's I, from distinct coordinates or a matrix of distances."""
        if dist_mat is not None:
            places = square_matrix(dist_mat, self.nobs, "dist_mat")
        elif x is None or y is None:
            raise DataError("Give the coordinates x and y, or a matrix of distances as dist_mat.")
        else:
            places = np.column_stack([self._place(x, "x"), self._place(y, "y")])
        return moran_test(self.values, places, dist_mat is not None, alternative_of(alternative))

    def recalculate_residuals(
        self,
        group: Any = None,
        *,
        aggregate_by: Aggregate = "sum",
        sel: Any = None,
        seed: int | Rng | None = 123,
        method: str = "PIT",
        rotation: Any = None,
    ) -> "SimulatedResiduals":
        """``recalculateResiduals``: residuals of each group's sum, mean or other aggregate.

        ``sel`` picks rows, by a mask or by positions from 0. Both always refer to the original rows.
        """
        rows, method = self._original or self, choice(method, "method", METHODS)
        if group is None and sel is None and rotation is None:
            return rows
        factor = (
            None if group is None else as_factor(rows._rows.variable(group, "group"), "group", missing=True)
        )
        grouping = group_rows(rows._rows.labels, factor, sel, aggregate_by)
        observed, fitted = grouping(rows.observed), grouping(rows.fitted)
        simulations = Grouped.of(rows._simulations, grouping)
        counted, refits = tally(simulations.blocks(), observed, fitted), rows._refits
        rng = as_rng(seed)
        if rotation is not None:
            values = rotated_residuals(
                simulations, observed, rotation, "traditional" if refits else method, rng
            )
        elif refits is None:
            values = scale(simulations, observed, method, rows.integer_response, rng, counted)
        else:
            refits = RefitResiduals(
                Grouped.of(refits.residuals, grouping), refits.pearson, grouping(refits.own_residuals)
            )
            values = scale(refits.residuals, refits.own_residuals, method, rows.integer_response, rng)
        return replace(
            rows,
            values=values,
            _rows=UsedRows(grouping.index),
            observed=observed,
            fitted=fitted,
            method=method,
            _simulations=simulations,
            _tally=counted,
            _refits=refits,
            _original=rows,
            _grouping=grouping,
        )

    def plot(self, ax: "Sequence[Axes] | None" = None, **options: Any) -> "list[Axes]":
        """R's two panels, on a pair of axes. ``options`` go to :meth:`plot_residuals`."""
        from pycal.plots.residuals import pair_of

        left, right = pair_of(ax)
        return [self.plot_qq(left), self.plot_residuals(ax=right, **options)]

    def plot_qq(self, ax: "Axes | None" = None) -> "Axes":
        """``plotQQunif``: the residuals against uniform quantiles, with three tests."""
        from pycal.plots.residuals import Below, plot_qq

        tests = {
            "KS": self.test_uniformity,
            "Dispersion": self.test_dispersion,
            "Outlier": self.test_outliers,
        }
        p_values = {f"{name} test": test().p_value for name, test in tests.items()}
        p_values["Dispersion test"] = p_values["Dispersion test"] or Below(1 / self.n_sim)
        return plot_qq(ax, self.values, p_values)

    def plot_residuals(
        self,
        form: Any = None,
        *,
        ax: "Axes | None" = None,
        predictor: Any = None,
        rank: bool = True,
        quantreg: bool | None = None,
        quantiles: Sequence[float] = QUARTILES,
    ) -> "Axes":
        """``plotResiduals``, against the predictions or a predictor. ``form`` is that, or the axes."""
        from pycal.residuals.panel import Axes, plot_along

        if form is not None:
            ax, predictor = (form, predictor) if isinstance(form, Axes) else (ax, form)
        name = predictor if isinstance(predictor, str) else getattr(predictor, "name", None) or "Predictor"
        along, name = (
            (self.fitted, "Model predictions")
            if predictor is None
            else (self._rows.variable(predictor, "predictor"), name)
        )
        return plot_along(ax, self.values, along, str(name), rank, quantreg, quantiles)

    def __str__(self) -> str:
        shown = " ".join(format_number(value) for value in self.values[:_VALUES_SHOWN])
        effects = {
            None: "",
            True: ", conditional on the fitted random effects",
            False: ", with new random effects",
        }
        return (
            f"Scaled residuals from {self.n_sim} simulations with refit = {str(self.refit).upper()}"
            f"{effects[self.conditional]}\n\n"
            f"Scaled residual values: {shown}{' ...' if self.nobs > _VALUES_SHOWN else ''}"
        )

    def _place(self, given: Any, name: str) -> Floats:
        """A time or coordinate. A column of the data also serves groups within which it does not vary."""
        grouped = self._original if isinstance(given, str) else None
        values = as_numbers((grouped or self)._rows.variable(given, name), name)
        return self._grouping.shared(values, name) if grouped and self._grouping else values

    def _model(self) -> Solution:
        if self._source is None:
            raise DataError("Given simulations have no Pearson residuals. Use type='DHARMa'.")
        return self._source.solution

    def _pearson_test(self, alternative: str) -> HypothesisTest:
        from scipy.special import chdtr

        total, df = pearson_sum(self._model()), self._model().df_residual
        if not df:
            raise DataError(
                "Estimating the spread needs a regression model with more rows than coefficients."
            )
        greater, less = float(chi_squared_p(total, df)), float(chdtr(df, total))
        return HypothesisTest(
            method="Parametric dispersion test via mean Pearson-chisq statistic",
            statistic_name="dispersion",
            statistic=total / df,
            parameter={"df": df},
            p_value=sided_p_value(greater, less, alternative),
            alternative=alternative,
        )
