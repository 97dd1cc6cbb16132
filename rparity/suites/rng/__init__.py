"""R's random stream: each sampler on both sides of every switch between its algorithms."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites.rng.cases import cases

SUITES = (
    Suite(
        name="rng",
        title="Random numbers after set.seed",
        r_code=read_r(__file__),
        quantities=(
            Quantity("exact_draws", digits=16),
            Quantity("rounded_draws", digits=14),
            Quantity("next_uniforms", digits=16),
        ),
        cases=cases,
        defaults={"seed": 1},
    ),
)
