"""One value under words that say different things, such as a mean that the port calls a median."""

import re
from itertools import pairwise

from rparity.objects.names import OPPOSED
from rparity.printed.confidence import other_level
from rparity.printed.lines import NEAR, Line, Number
from rparity.printed.numbers import is_telling
from rparity.printed.units import other_unit
from rparity.printed.words import words_of

# A test is no word for a sample in a sentence, and an interval's ends are judged by their values.
_ASIDE = {"train", "lower"}
_SETS = [frozenset(words_of(" ".join(words))) for words in OPPOSED if _ASIDE.isdisjoint(words)]
# The spread of residuals or of resamples goes by either name.
_EITHER = frozenset(words_of("residual resid sigma bootstrap boot"))
_THRESHOLD = re.compile(
    r"""(?P<not>\b(?:no|not|never)\ (?:\w+\ )?)?(?:
        (?P<above>\b(?:above|over|beyond|exceed\w*|at\ least
            |(?:more|greater|longer|higher|older|larger)\ than)|(?<![-=])>=?|\u2265)
      | \b(?:below|under|within|in|at\ most|up\ to|(?:less|fewer|shorter|lower|younger|smaller)\ than)
      | <=?|\u2264
    )\ ?[$\u20ac\u00a3]?(?P<limit>\d+(?:,\d{3})*(?:\.\d+)?)""",
    re.VERBOSE | re.IGNORECASE,
)
_OPEN_ENDED = re.compile(
    r"""(?P<not>\b(?:no|not|never)\ (?:\w+\ )?)?(?<![\w.])(?P<limit>\d+(?:,\d{3})*(?:\.\d+)?)(?:
        (?P<above>\+(?![\w/-])|(?:\ ?[\w%]+)?\ (?:or|and)\ (?:over|above|more|older|higher|longer|up)\b)
      | (?:\ ?[\w%]+)?\ (?:or|and)\ (?:under|below|less|fewer|younger|lower|shorter)\b
    )""",
    re.VERBOSE,
)
_SPAN = re.compile("(?:in|over) ", re.IGNORECASE)
_DENIAL = re.compile(r"(?<![a-z])(?:no|not|non|never)[-_ ]?(?<![a-z])([a-z]+)", re.IGNORECASE)


def _exclusive(*groups: tuple[str, ...]) -> list[list[re.Pattern[str]]]:
    """Statements that rule each other out, each in the ways that people word it. A match hides later ones."""
    return [[re.compile(rf"\b(?:{words})(?!\w)", re.IGNORECASE) for words in group] for group in groups]


_METHODS = _exclusive(
    ("two[-. ](?:sided|tailed)|is not equal to", "one[-. ](?:sided|tailed)|is (?:greater|less) than"),
    (
        r"is greater than|(?:alternative|sided)\W+greater|H[1a]\b.* (?:above|exceeds|higher|greater|>)",
        r"is less than|(?:alternative|sided)\W+less|H[1a]\b.* (?:below|lower|less|<)",
    ),
    ("welch|(?:unequal|not assuming equal) variances?", "pooled variance|equal variances?"),
    ("paired|signed[- ]rank", "unpaired|independent[- ]samples|two[- ]sample|rank[- ]sum|mann-whitney"),
    ("(?:without|no) (?:yates'?s? )?(?:continuity|correction)|uncorrected", "yates|continuity correction"),
    ("holm(?:-bonferroni)?", "bonferroni", "(?-i:BH)|fdr|benjamini-hochberg", "tukey", "dunnett"),
    ("(?-i:REML)|restricted maximum likelihood", "(?-i:ML)|maximum likelihood"),
    ("pearson", "spearman", "kendall"),
    ("shapiro", "bartlett", "levene", "fligner", "kruskal", "friedman", "mcnemar", "kolmogorov", "ansari"),
    ("ljung", "box-pierce"),
    ("logit", "probit", "cloglog"),
)
_STATEMENTS = _METHODS + _exclusive(
    (r"not (?:\w+ly )?significant|non-?significant|insignificant|n\.s\.?", "significant"),
    ("(?:fail(?:ed|s)? to|do not|cannot|not) reject(?:ed)?|retain(?:ed)?", "reject(?:ed)?"),
    (
        "increas(?:e[ds]?|ing)|rose|ris(?:es?|ing)|grew|growing|up by",
        "decreas(?:e[ds]?|ing)|fell|fall(?:s|ing)?|dropped|declin(?:e[ds]?|ing)|down by",
    ),
    ("higher|above|high", "below|low"),
    ("better|improv(?:e[ds]?|ing|ement)", "worse(?:n(?:s|ed|ing))?|deteriorat(?:e[ds]?|ing|ion)"),
    ("best", "worst"),
    (
        "highest|largest|biggest|greatest|longest|(?<!at )most|peak",
        "lowest|smallest|shortest|(?<!at )least|fewest",
    ),
    ("accepted|approved|passed", "rejected|refused|failed"),
    ("included|kept|retained", "excluded|dropped|removed"),
    ("w[oi]ns?", "lost|losses"),
    ("profit|surplus|gain", "loss|deficit|shortfall"),
    ("surviv(?:ed|ors?)|alive", "died|dead|deaths?"),
    ("fast(?:er|est)", "slow(?:er|est)"),
    ("early|earlier", "later?"),
    ("before", "after"),
    ("inside", "outside"),
    ("odds ratio|(?-i:OR)", "risk ratio|relative risk|(?-i:RR)", "hazard ratio|(?-i:HR)"),
    ("IQR|interquartile range", "range"),
    ("log2", "log10"),
)


def _statement(text: str, wordings: list[re.Pattern[str]]) -> tuple[int, str] | None:
    """Which of them a text makes, and in what words, unless it makes several."""
    found = []
    for which, wording in enumerate(wordings):
        found += [(which, words) for words in wording.findall(text)[:1]]
        text = wording.sub("", text)
    return found[0] if len(found) == 1 else None


def contradiction(r: str, port: str, *, of_methods: bool = False) -> str:
    """A sentence, if two texts about one result state what cannot both hold."""
    for wordings in (_METHODS if of_methods else _STATEMENTS) if r != port else ():
        if (one := _statement(r, wordings)) and (other := _statement(port, wordings)) and one[0] != other[0]:
            return f"R says {one[1]!r}, and the port {other[1]!r}."
    return ""


def are_one_statement(r: str, port: str) -> bool:
    """Whether both texts make one statement in other words, as "fell by" and "down by" do."""
    made = ((_statement(r, wordings), _statement(port, wordings)) for wordings in _STATEMENTS)
    return any(one and other and one[0] == other[0] and one[1] != other[1] for one, other in made)


def _nearest(number: Number, words: frozenset[str]) -> set[str]:
    return {word for word in words if number.labels.get(word, 0) >= NEAR or word in number.units}


def _in_heading(number: Number, words: frozenset[str]) -> frozenset[str]:
    return frozenset() if words & number.line.words else words & number.line.around


def _other_name(r: Number, port: Number) -> str:
    """A sentence, if each side has one word of a set for the number, and lacks the other's altogether."""
    known = r.labels.keys() | r.line.words | {*r.units}
    for words in _SETS if is_telling(r) and is_telling(port) else ():
        if words.isdisjoint(known):
            continue
        theirs, ours = _nearest(r, words), _nearest(port, words)
        if not theirs:
            theirs, ours = set(_in_heading(r, words)), ours or set(_in_heading(port, words))
        is_apart = ours.isdisjoint(known) and theirs.isdisjoint(port.line.words | port.labels.keys())
        is_either = "se" in words and not _EITHER.isdisjoint(r.labels.keys() | port.labels.keys())
        if len(theirs) == len(ours) == 1 and is_apart and not is_either:
            return f"R calls it {min(theirs)!r}, and the port {min(ours)!r}."
    return ""


def _denied(r: Line, port: Line) -> str:
    """A sentence, if a name that both lines have is negated in only one of them."""
    for one, other, side in ((r, port, "R"), (port, r, "the port")):
        for found in () if _DENIAL.search(other.text) else _DENIAL.finditer(one.text):
            if (words := words_of(found[1])) and words[0] in other.words:
                return f"Only {side} says {found[0]!r}."
    return ""


def _sides(line: Line) -> dict[float, tuple[bool, str]]:
    """For each threshold in a line, whether it speaks of what lies above, and in which words."""
    return {
        float(each["limit"].replace(",", "")): (bool(each["above"]) != bool(each["not"]), each[0])
        for pattern in (_THRESHOLD, _OPEN_ENDED)
        for each in pattern.finditer(line.text)
    }


def _other_side(r: Line, port: Line) -> str:
    """A sentence, if one line counts what lies above a threshold, and the other what lies below."""
    theirs, ours = _sides(r), _sides(port)
    turned = (limit for limit in theirs.keys() & ours.keys() if theirs[limit][0] != ours[limit][0])
    # "In 251 days" and "over 251 days" are one span.
    results = {number.value for number in r.numbers if not number.fixed}
    turned = (
        x for x in turned if not (x in results and _SPAN.match(theirs[x][1]) and _SPAN.match(ours[x][1]))
    )
    return next((f"R says {theirs[x][1]!r}, and the port {ours[x][1]!r}." for x in turned), "")


def _other_base(r: Number, port: Number) -> str:
    """A sentence, if one heading says per 1000 and the other per 10000."""
    theirs, ours = ([b for a, b in pairwise(each.name) if a == "per" and b.isdecimal()] for each in (r, port))
    return (
        f"R has it per {theirs[0]}, and the port per {ours[0]}." if theirs and ours and theirs != ours else ""
    )


def opposed(r: Number, port: Number) -> str:
    """A sentence, if the words around two equal numbers say that they are not one."""
    are_texts = r.line.is_text and port.line.is_text
    in_sentences = are_texts and (
        contradiction(r.line.text, port.line.text) or other_unit(r, port) or _other_side(r.line, port.line)
    )
    by_names = _other_name(r, port) or _other_base(r, port) or _denied(r.line, port.line)
    return in_sentences or by_names or other_level(r.line.confidence, port.line.confidence)
