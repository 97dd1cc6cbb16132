"""R's ``mantelhaen.test``."""

from collections.abc import Iterator

from pycal_fixtures import load
from rparity.audit.suite import Case, Quantity, Suite
from rparity.suites._reference import read_r


def _cases() -> Iterator[Case]:
    births = load("birthwt")
    pairs = {"x": births["smoke"].to_numpy(), "y": births["low"].to_numpy(), "z": births["race"].to_numpy()}
    yield Case("smoking", pairs)
    yield Case("uncorrected", pairs | {"correct": False, "conf_level": 0.9})
    for side in ("less", "greater"):
        yield Case(side, pairs | {"alternative": side})
    yield Case(
        "larger tables", {"x": pairs["z"], "y": births["ftv"].clip(upper=3).to_numpy(), "z": pairs["x"]}
    )
    yield Case("a stratum of one", pairs | {"z": births["ftv"].to_numpy()}, refused=True)


SUITES = (
    Suite(
        "mantelhaen_test",
        "The Cochran-Mantel-Haenszel test",
        read_r(__file__),
        (Quantity("statistic", atol=1e-12), *map(Quantity, ("df", "p_value", "estimate", "conf_int"))),
        _cases,
        {"alternative": "two.sided", "correct": True, "conf_level": 0.95},
    ),
)
