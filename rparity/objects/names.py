"""Pairing the names of variables, columns and parts across the conventions of two languages."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from rparity.compare.labels import canonical

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*|(?:(?<![^\W_])-)?\d+(?:\.\d+)?|[<>=+%]+")
THOUSANDS = r"(?<=\d),(?=000\b)"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def _table(*groups: str) -> dict[str, str]:
    return {word: group.split()[0] for group in groups for word in group.split()}


# Words that mean the same wherever they stand in a name.
_WORDS = _table(
    "mean avg average means",
    "sd std stdev stddev",
    "se stderr sem",
    "var variance",
    "median med",
    "min minimum",
    "max maximum",
    "n count num cnt",
    "pct percent perc percentage",
    "prop proportion",
    "p pval pvalue pvals pvalues",
    "coef coefs coefficient coefficients coeff",
    "cor corr correlation",
    "lower low lo lwr lcl",
    "upper high hi upr ucl",
    "pred preds prediction predictions predicted",
    "resid residual residuals",
    "stat statistic",
    "sensitivity sens",
    "specificity spec",
    "accuracy acc",
)
# Whole headings of tables and names of parts, in R, broom, SciPy, statsmodels, lifelines and pingouin.
_HEADINGS = _table(
    "estimate estimates coef coefs coefficient coefficients params beta est emmean cor correlation rho tau r",
    "ratio or oddsratio oddsratios hr hazardratio hazardratios expcoef irr rateratio",
    "stderror stderrors se stderr sem bse secoef standarderror standarderrors meanse",
    "statistic statistics stat teststatistic t z f tvalue zvalue fvalue tvalues tstat zstat fstat tstatistic "
    "tratio zratio chisq chi2 xsquared lrchisq",
    "pvalue pvalues p pval pvals pr>t pr>z pr>f pr>chi pr>chisq p>t p>z punc",
    "conflow lower lwr lcl cilow cilower lowerci lowercl lower95 asymplcl 2.5% 0.025 meancilower obscilower "
    "coeflower95% expcoeflower95%",
    "confhigh upper upr ucl cihigh ciupper upperci uppercl upper95 asympucl 97.5% 0.975 meanciupper "
    "obsciupper coefupper95% expcoefupper95%",
    "confint ci ci95 ci95%",
    "df dof parameter degreesoffreedom dfdiff",
    "dfresidual resdf dfresid residdf",
    "sumsq ss sumofsq ssdiff",
    "meansq ms",
    "rss ssr",
    "n count size len freq nobs counts frequency",
    "mean avg average fit",
    "sd std stdev stddev",
    "var variance",
    "min minimum",
    "max maximum",
    "median 50%",
    "q1 1stqu 25% q25 p25",
    "q3 3rdqu 75% q75 p75",
    "sum total all",
    "rsquared r2",
    "adjrsquared rsquaredadj adjr2",
    "loglik llf loglikelihood",
    "fittedvalues fitted",
    "survival surv survprob kmestimate",
    "nrisk atrisk",
    "nevents nevent observed",
    "time timeline",
)
_STATISTICS = {*_WORDS.values(), "sum", "total", "rate", "ci", "auc", "rmse", "mae", "mse", "ppv", "npv"} - {
    "lower",
    "upper",
}
_PERIODS = _table("year annual yearly", "quarter quarterly", "month monthly", "week weekly", "day daily")
# Names that differ in one of these words say that they are different things, whatever their values.
OPPOSED = (
    {"lower", "upper"},
    {"sd", "se", "var"},
    {"mean", "median"},
    {"min", "max"},
    {"sensitivity", "specificity"},
    {"ppv", "npv"},
    {"precision", "recall"},
    {"aic", "bic"},
    {"train", "test"},
    {"male", "female"},
    {"second", "minute", "hour", "day", "week", "month", "quarter", "year", "decade", "century"},
    {"daily", "weekly", "monthly", "quarterly", "annual"},
    {"mg", "kg", "lb", "tonne"},
    {"mm", "cm", "km", "inch", "mile"},
    {"celsius", "fahrenheit", "kelvin"},
    {"usd", "eur", "gbp", "jpy", "chf", "cny"},
    {"thousand", "million", "billion"},
    {"pearson", "spearman", "kendall"},
    {"crude", "adjusted"},
    {"gross", "net"},
    {"event", "censored"},
    {"positive", "negative"},
)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    # R puts an X before a name that starts with a digit.
    plain = re.sub(rf"^X(?=\d\d)|{THOUSANDS}", "", name)
    return tuple(word.lower() for word in _WORD.findall(plain))


def _folded(name: str) -> str:
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(_words(name))) or name


def _reworded(name: str) -> tuple[str, ...]:
    words = " ".join(_words(name))
    words = re.sub(r"\bstd (?:error|err)s?\b", "se", re.sub(r"\bp val(?:ue)?s?\b", "p", words))
    meant = [_WORDS.get(word, word) for word in words.split()]
    # mean_age is age_mean, but a_to_b is not b_to_a.
    statistics = sorted(word for word in meant if word in _WORDS)
    return (*statistics, *(word for word in meant if word not in _WORDS)) or (name,)


def heading(name: str) -> str | None:
    """The statistic that a name stands for, if it is a known heading."""
    return _HEADINGS.get(_folded(name))


def are_headings(names: Sequence[str]) -> bool:
    """Whether the labels name statistics, and not groups or terms."""
    known = sum(len(name) > 1 and heading(name) is not None for name in names)
    return known > 0 and 2 * sum(heading(name) is not None for name in names) >= len(names)


def are_statistics(names: Sequence[str]) -> bool:
    """Whether most labels mention a statistic, as those that a script gives to its own results do."""
    named = [heading(name) or _STATISTICS.intersection(_reworded(name)) for name in names]
    return 2 * sum(map(bool, named)) >= len(names) > 0 and (len(names) == 1 or max(map(len, names)) > 1)


def are_margins(ours: str, theirs: str) -> bool:
    return heading(ours) == heading(theirs) == "sum"


def mentions_a_p_value(name: str) -> bool:
    return "p" in _reworded(name)


def pair_by_stems(ours: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """Labels that are the other side's but for words which they all share, as "sex=F" and "sex=M" do."""
    for our_stems, their_stems in ((_stems(ours), _stems(theirs, 0)), (_stems(ours, 0), _stems(theirs))):
        if (
            len(theirs) > 1
            and len(set(their_stems)) == len(theirs)
            and sorted(our_stems) == sorted(their_stems)
        ):
            positions = {stem: j for j, stem in enumerate(our_stems)}
            return {i: positions[stem] for i, stem in enumerate(their_stems)}
    return {}


def _stems(names: Sequence[str], most: int = 9) -> list[tuple[str, ...]]:
    stems = [_words(name) for name in names]
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        for _ in range(most):
            if all(len(stem) > 1 for stem in stems) and len({stem[end] for stem in stems}) == 1:
                stems = [stem[rest] for stem in stems]
    return stems


def closeness(ours: str, theirs: str) -> int:
    """How many words two names share, counting a word that begins another, as "M" does "Male"."""
    # The s of m3s and of wait_s is a unit.
    ours, theirs = (re.sub(r"(?<=\d)[a-z]\b|_[shg]$", "", name) for name in (ours, theirs))
    return sum(
        any(a == b or (a.isalpha() and (a.startswith(b) or b.startswith(a))) for b in _reworded(theirs))
        for a in _reworded(ours)
        if a
    )


def are_opposed(ours: str, theirs: str) -> bool:
    """Whether two names say that they are different things, whatever their values.

    >>> are_opposed("lower_95", "lwr90"), are_opposed("q0.25", "age_q25"), are_opposed("fit2", "m1")
    (True, False, False)
    """
    a, b = set(_reworded(ours)), set(_reworded(theirs))
    numbers = set(filter(_NUMBER.fullmatch, a | b))
    if a != b and numbers == a | b:
        return True
    if (a & b) - numbers and _differ(a & numbers, b & numbers):
        return True
    a, b = ({*side, *(_PERIODS.get(word, word.removesuffix("s")) for word in side)} for side in (a, b))
    return any(a & words and b & words and not a & b & words for words in OPPOSED)


def _differ(ours: set[str], theirs: set[str]) -> bool:
    """Whether each name has a number that the other lacks. A fraction is its percentage."""
    a, b = ({round(x * 100 if 0 < x < 1 else x, 9) for x in map(float, side)} for side in (ours, theirs))
    return bool(a - b and b - a)


def pair_names(ours: Sequence[str], theirs: Sequence[str], *, headings: bool = False) -> dict[int, int]:
    """The position of the port's name for each of R's, from the closest spelling to the loosest.

    With ``headings``, also the labels of terms and the many names of a statistic in a table.

    >>> pair_names(["or_", "ageMean"], ["mean.age", "OR"])
    {1: 0, 0: 1}
    """
    waiting: dict[str, list[int]] = {}
    for position in reversed(range(len(ours))):
        waiting.setdefault(ours[position], []).append(position)
    partners = {i: waiting[name].pop() for i, name in enumerate(theirs) if waiting.get(name)}
    spellings: list[Callable[[str], object]] = [lambda name: name.replace(".", "_"), _folded, _reworded]
    if headings:
        spellings += [canonical, lambda name: heading(name) or (name,)]
    for spelling in spellings:
        taken = set(partners.values())
        their_rest = {i: spelling(name) for i, name in enumerate(theirs) if i not in partners}
        our_rest = {j: spelling(name) for j, name in enumerate(ours) if their_rest and j not in taken}
        our_counts, their_counts = Counter(our_rest.values()), Counter(their_rest.values())
        positions = {spelled: j for j, spelled in our_rest.items()}
        partners |= {i: positions[s] for i, s in their_rest.items() if our_counts[s] == their_counts[s] == 1}
    return partners
