"""Example data: ``load("challenger")``, ``"cheese"``, ``"alligator"``, ``"default"`` and others in ``index()``."""

from pycal_fixtures import index, load

__all__ = ["index", "load"]
