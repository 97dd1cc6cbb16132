"""Finding the modules of a package, so that adding a suite or a port's method is adding a file."""

import importlib
import pkgutil
from collections.abc import Iterator
from types import ModuleType


def public_modules(package: str) -> Iterator[ModuleType]:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if not module.name.startswith("_"):
            yield importlib.import_module(f"{package}.{module.name}")
