"""A cause of a difference, and the usual fix for each kind."""

from collections.abc import Iterable
from dataclasses import dataclass

# For a model that was shown to differ in a way that has no tag, such as its link or its terms.
UNTAGGED = ""
# In order of precedence: a cause that says why comes before one that only describes the numbers.
FIXES = {
    "random-stream": "Draw the random numbers once and give them to both sides, or use R's generator "
    "(pycal.Rng) with R's seed, for every earlier draw too: NumPy turns one seed into other draws.",
    "event-level": "Recode the outcome so that both sides model the same level; R takes the second level "
    "of a factor as the event.",
    "reference-level": "Give both sides the same baseline, with relevel() in R or the order of a "
    "pd.Categorical in Python.",
    "missing-intercept": "An R formula adds an intercept and reports it with the slopes: add the constant "
    "column (sm.add_constant), or report intercept_ with coef_.",
    "aliased": "Drop the redundant column; R keeps the earlier of two dependent columns and gives the "
    "later one NA.",
    "rows-dropped": "Use the same rows on both sides; R's models drop only the rows that miss one of their "
    "own variables, and its summaries drop none unless asked.",
    "weights-meaning": "R's weights scale each row's precision: pass them unchanged as var_weights or to "
    "WLS, and their square roots to np.polyfit.",
    "penalised": "Turn the penalty off; scikit-learn's LogisticRegression needs C=np.inf.",
    "covariance-type": "Ask both sides for the same covariance; R's glm uses the expected information, "
    "with a dispersion of 1 for binomial and Poisson models and Pearson's otherwise.",
    UNTAGGED: "Fit the same model on both sides.",
    "transposed": "Transpose the result; R fills and flattens matrices by column, NumPy by row.",
    "rounded": "Compare the values before they are rounded, printed or stored as float32.",
    "ddof": "Use R's divisor: its var() and sd() divide by n - 1 (ddof=1), and its residual variance by "
    "n - p.",
    "complement": "Take the probability of the other outcome or tail, such as predict_proba(X)[:, 1].",
    "link-scale": 'Put both on one scale; R\'s predict() gives the link scale unless type = "response".',
    "sign-flip": "Negate the values; packages differ on the sign of ordinal terms, differences and "
    "eigenvectors.",
    "reordered": "Label the values, or keep them in the order of the rows and terms.",
    "parameterisation": "Convert the parameters to R's form, or compare the fitted values instead.",
    "convergence": "Tighten the stopping rule on both sides, and scale the columns or use a Newton solver.",
    "constant-factor": "Look for a unit, a normalising constant or a scale estimate that only one side "
    "applies.",
    "constant-offset": "Look for a constant term, a counted parameter or an index base that only one side "
    "includes.",
}

_DESCRIPTIONS = {"constant-factor", "constant-offset", "reordered", "rows-dropped", "parameterisation"}


@dataclass(frozen=True)
class Cause:
    """Why ``quantities`` differ. Unless it is a ``guess``, ``explanation`` states the test that it passed."""

    tag: str
    explanation: str
    quantities: frozenset[str]
    guess: bool = False

    @property
    def fix(self) -> str:
        return FIXES[self.tag]

    @property
    def is_refit(self) -> bool:
        """Whether R's own model was changed to show it."""
        return not self.guess and self.explanation.startswith("R's model")

    @property
    def says_why(self) -> bool:
        """Whether it was tested, and does more than describe the numbers."""
        return self.is_refit or not (self.guess or self.tag in _DESCRIPTIONS)

    @property
    def heading(self) -> str:
        return f"{self.tag} (a guess)" if self.guess else self.tag or "another model"

    def __str__(self) -> str:
        return f"{self.heading}: {self.explanation} {self.fix}"


def describe(causes: Iterable[Cause]) -> list[str]:
    """A line for each cause of a difference, or one that admits to having none."""
    return [str(cause) for cause in causes] or ["unexplained: no known cause reproduces R's values."]
