"""Tables for Hmisc's summaries, with gaps, ties and columns on other scales."""

from typing import Any

from hypothesis import strategies as st

from rparity.fuzz.columns import factors, numbers
from rparity.fuzz.inputs.rng import SEEDS
from rparity.suites.exploration.cases import survey

_NAMES = ("dose", "site", "stage", "smokes", "weight", "load", "note", "u", "f")


@st.composite
def _tables(draw: st.DrawFn) -> dict[str, Any]:
    n = draw(st.integers(40, 300))
    more = {"u": draw(numbers(n, rescale=True)), "f": draw(factors(n, unused=False))}
    return {"data": survey(abs(draw(SEEDS)), n).assign(**more)}


@st.composite
def _sums(draw: st.DrawFn, form: str, **options: tuple[Any, ...]) -> dict[str, Any]:
    names = draw(st.lists(st.sampled_from(_NAMES), min_size=1, max_size=6, unique=True))
    formula = form.format(" + ".join(["age", "ward", *names]), draw(st.sampled_from(["y", "grade"])))
    return (
        draw(_tables())
        | {"formula": formula}
        | {name: draw(st.sampled_from(each)) for name, each in options.items()}
    )


STRATEGIES = {
    "describe": _tables(),
    "summary_m": _sums("{} ~ {}", overall=(False, True), continuous=(10, 4)),
    "varclus": _sums(
        "~ {}",
        similarity=("spearman", "pearson"),
        method=("complete", "single", "average", "mcquitty", "ward.D2"),
        trans=("square", "abs", "none"),
    ),
    "redun": _sums(
        "~ {}", r2=(0.9, 0.5, 0.2), type=("ordinary", "adjusted"), nk=(3, 0, 4), tlinear=(True, False)
    ),
}
