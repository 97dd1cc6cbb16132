"""The recorded cases."""

from collections.abc import Iterator

from rparity.audit.suite import Case
from rparity.suites._regression import case, generated, tall


def fit_cases() -> Iterator[Case]:
    made = generated()
    yield case("quine", "quine", "Days ~ Sex / (Age + Eth * Lrn)")
    for link in ("sqrt", "identity"):
        yield case(f"warpbreaks {link}", "warpbreaks", "breaks ~ wool + tension", link=link)
    yield case("empty cells", "quine", "Days ~ Age * Lrn")
    yield case("weights and offset", made, "count ~ x + g + offset(shift)", weights="w")
    yield case("padded rows", made, "count ~ gappy", na_action="exclude", subset="keep")
    yield case("given theta", made, "count ~ x + z", init_theta=5.0, newdata=made.head(3))
    yield case("fractional counts", made.assign(count=made["count"] * 1.5), "count ~ x")
    yield case("stopped early", "quine", "Days ~ Eth + Age", maxit=3)
    yield case("two row blocks", tall(), "count ~ x")
    yield case("no overdispersion", made, "w ~ x")
    yield case("negative counts", made, "y ~ x", refused=True)


def inference_cases() -> Iterator[Case]:
    yield case("quine", "quine", "Days ~ Eth + Age + Lrn", smaller="Days ~ Eth")
    yield case("weighted", generated(), "count ~ x + g", smaller="count ~ x", weights="fraction", level=0.9)
