"""Example data, such as ``load("challenger")``. ``index()`` lists every set with its source."""

from pycal_fixtures import index, load

__all__ = ["index", "load"]
