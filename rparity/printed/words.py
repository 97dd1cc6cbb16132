"""The words of a label, in one spelling."""

import calendar
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import combinations, takewhile

from rparity.objects.names import THOUSANDS

_WORD = re.compile(r"[^\W\d_a-z]+(?![a-z])|[^\W\d_][a-z]*|\d+(?:\.\d+)?")
_CODING = re.compile(
    r"(?<=\w)'s\b|\bC\(|\[T\.|\bfactor\(|\bnp\.(?:(?:u?int|float|bool|str)\w*(?=\())?"
    r"|\bdtype: \w+|^ *\[\d+,?\]|\[,\d+\]"
)
_PHRASES = {
    r"\bp[-_. ]?val(ue)?s?\b|\bPr?\(?>\|?\w+\|?\)?": " p ",
    r"\bst(andar)?d\.?[_ ]?err(or)?s?\b\.?|\bsem\b|\bbse\b": " se ",
    r"\bst(andar)?d\.?[_ ]?dev(iation)?\b\.?": " sd ",
    r"\bconf(idence)?[._ ]int(erval)?s?\b": " ci ",
    r"\bchi[-_ ]?(squared?|sq|2)\b|\bX-squared|\u03c7[2\u00b2]": " chisq ",
    r"(?<=[a-z])\+(?![\w+(])": " positive ",
    r"(?<=[a-z])[-\u2212](?=$|[\s):=,;])(?! (and|or|to)\b)": " negative ",
    r"\b1st Qu\b\.?": " 25 ",
    r"\b3rd Qu\b\.?": " 75 ",
    r"\bpositive[-_ ]predictive[-_ ]value": " ppv ",
    r"\bnegative[-_ ]predictive[-_ ]value": " npv ",
    r"\btrue[-_ ]positive[-_ ]rate": " sensitivity ",
    r"\btrue[-_ ]negative[-_ ]rate": " specificity ",
    r"\bvariance explained|\bexplained variance(?![_ ]ratio)": " rsquared ",
    r"\bbasis points?\b": " bp ",
    r"\btrue[-_ ]positives?\b(?! rate)": " tp ",
    r"\bfalse[-_ ](positive|alarm)s?\b(?! rate)": " fp ",
    r"\btrue[-_ ]negatives?\b(?! rate)": " tn ",
    r"\bfalse[-_ ]negatives?\b(?! rate)": " fn ",
    r"\bresid\. dev\b": " resid deviance ",
    r"\bakaike('s)?( information)?( criterion)?": " aic ",
    r"\bsig(nificance)?[._ ]level": " alpha ",
    r"\u00b0 ?C\b": " celsius ",
    r"\u00b0 ?F\b": " fahrenheit ",
    r"\b(b|beta)_?0\b": " intercept ",
    r"\blog[-_ ]rank": " logrank ",
    r"\bintercept[-_ ]only": " null ",
    r"\bodds[_ ]ratio": " or ",
    r"\bhazard[_ ]ratio": " hr ",
    r"\blikelihood[-_ ]ratio|\bLRT\b": " lr ",
    r"(?<![a-z])r[-_. ]?squared\b|\br\^?2\b|\br²": " rsquared ",
    r"\b(conf|ci)[._ ]?(low(er)?|lo)\b|\[0\.025|\b2\.5 ?%": " lower ",
    r"\b(conf|ci)[._ ]?(high|hi|upper)\b|0\.975\]|\b97\.5 ?%": " upper ",
}
_PHRASE = re.compile("|".join(f"(?P<n{i}>{pattern})" for i, pattern in enumerate(_PHRASES)), re.IGNORECASE)
_SAME = {
    "mean": "avg average",
    "sd": "std stdev sdev",
    "n": "count num number nobs size",
    "median": "med",
    "min": "minimum lowest smallest",
    "max": "maximum highest largest",
    "estimate": "est coef coefficient coeff param params beta",
    "intercept": "const constant",
    "statistic": "stat",
    "lower": "lwr lo lcl",
    "upper": "upr hi ucl",
    "df": "dof",
    "total": "sum all",
    "percent": "pct perc percentage",
    "correlation": "cor corr",
    "variance": "var",
    "difference": "diff",
    "adjusted": "adj",
    "crude": "unadjusted",
    "log": "ln",
    "control": "ctrl ctl",
    "treatment": "trt treat treated",
    "proportion": "prop share probability",
    "p": "pval pvalue",
    "missing": "missingness",
    "cumulative": "cum",
    "sensitivity": "recall sens tpr",
    "specificity": "spec tnr",
    "ppv": "precision",
    "male": "men man boy",
    "female": "women woman girl",
    "cutoff": "threshold cutpoint",
    "positive": "pos",
    "negative": "neg",
    "before": "pre",
    "after": "post",
    "first": "earliest",
    "last": "latest",
}
_SPELLING = {other: word for word, others in _SAME.items() for other in others.split()}
CALENDAR = frozenset(name.lower() for name in (*calendar.day_name, *calendar.month_name[1:]))
_SPELLING |= {name[:3]: name for name in CALENDAR}
_MOST_BRANCHES, _LONGEST_CHOICE, _LEAST_JOINED = 60, 3, 3
SEXES = {"f": "female", "m": "male"}
# The ways to write the two levels of a yes-or-no variable.
ANSWERS = {word: ways for ways in (("0", "false", "no"), ("1", "true", "yes")) for word in ways}
_FILLERS = frozenset(
    re.findall(r"\w+", "to and of the is was were are with for in at by on which whom that has had have")
)


@lru_cache(maxsize=1 << 14)
def words_of(text: str) -> tuple[str, ...]:
    """Lower-case words, with names split up and the usual abbreviations made alike.

    >>> words_of("C(arm)[T.Low] Std. Error") == words_of("armLow se")
    True
    """
    meanings = list(_PHRASES.values())
    text = _PHRASE.sub(lambda found: meanings[int(str(found.lastgroup)[1:])], _CODING.sub(" ", text))
    found = (word.lower() for word in _WORD.findall(re.sub(THOUSANDS, "", text)))
    return tuple(_spelled(word) for word in found if word not in _FILLERS)


def _spelled(word: str) -> str:
    if word[0].isdecimal():
        return f"{float(word):.15g}"
    word = word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "nobs")) else word
    return _SPELLING.get(word, word)


def abbreviates(short: str, long: str, least: int = 3) -> bool:
    """Whether it begins the other word or, with at ``least`` so many letters, has some of its in order."""
    letters = iter(long)
    is_inside = short[0] == long[0] and all(letter in letters for letter in short)
    return short == long or (
        not short[0].isdecimal() and (long.startswith(short) or (len(short) >= least and is_inside))
    )


def is_joined(term: str, level: str) -> bool:
    """Whether it is a factor's name and that level, as R writes them. "female" is no such word."""
    return _LEAST_JOINED <= len(level) <= len(term) - _LEAST_JOINED and term.endswith(level)


def alternatives(sentences: Collection[str]) -> Iterator[str]:
    """The few words in which two sentences differ, where they are otherwise the same.

    >>> sorted(alternatives(["is above the limit", "is below the limit", "Done"]))
    ['above', 'below']
    >>> sorted(alternatives(["The effect is significant.", "The effect is not significant."]))
    ['not significant', 'significant']
    """
    split = [re.findall(r"[^\W\d_]{2,}", re.sub(r"%[-+\d.]*[a-z]", " ", text)) for text in sentences]
    for one, other in combinations(split, 2) if len(split) <= _MOST_BRANCHES else ():
        start = _in_common(one, other)
        end = _in_common(one[start:][::-1], other[start:][::-1])
        shared = start + end
        # A word that one of them only lacks goes with its neighbour.
        if shared == min(len(one), len(other)):
            start, end = (start, end - 1) if end else (start - 1, end)
        middles = [words[start : len(words) - end] for words in (one, other)]
        if shared and one != other and max(map(len, middles)) <= _LONGEST_CHOICE:
            yield from map(" ".join, middles)


def _in_common(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def as_whole_words(phrase: str) -> str:
    """A pattern that finds the phrase, but not within a longer word."""
    return rf"(?<!\w){re.escape(phrase)}(?!\w)"
