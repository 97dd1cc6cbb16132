"""R's random stream, for a port that draws with ``pycal.Rng``."""

import sys
from typing import Any


def is_generator(value: Any) -> bool:
    if "pycal" not in sys.modules:
        return False
    import pycal

    return isinstance(value, pycal.Rng)


def generator_at(state: Any) -> Any:
    """The stream after ``set.seed(state)``, or at a ``.Random.seed``. None if that is another generator's."""
    import pycal

    generator = pycal.Rng(state if isinstance(state, int) else 0)
    try:
        generator.state = generator.state if isinstance(state, int) else state
    except pycal.DataError:
        return None
    return generator


def seed_generator(generator: Any, state: Any) -> None:
    if (wanted := generator_at(state)) is not None:
        generator.state = wanted.state
