"""Example data, such as ``load("challenger")``. ``index()`` lists every set with its source."""

import pycal_fixtures
from pycal.checks import public

index, load = public(pycal_fixtures.index), public(pycal_fixtures.load)

__all__ = ["index", "load"]
