"""For each built-in suite, a strategy that draws its inputs. Each module lists its own in ``STRATEGIES``."""

from hypothesis.strategies import SearchStrategy

from rparity.audit.suite import Inputs
from rparity.discovery import public_modules


def find_strategies() -> dict[str, SearchStrategy[Inputs]]:
    return {name: found for module in public_modules(__name__) for name, found in module.STRATEGIES.items()}
