"""The ports that rparity audits: pycal, statsmodels, or anyone's by ``module:object``."""

import inspect
import pkgutil
import sys
from pathlib import Path
from typing import Any

from rparity.discovery import public_modules
from rparity.errors import RparityError

_BUILT_IN = ("pycal", "statsmodels")


def load_port(name: str) -> Any:
    """Something with a function for each suite that it offers."""
    try:
        return _built_in(name) if name in _BUILT_IN else _third_party(name)
    except (Exception, SystemExit) as error:
        raise RparityError(
            f"The port {name!r} did not load: {type(error).__name__}: {error}\n"
            "Give pycal, statsmodels (once installed), or an importable module or module:object."
        ) from error


def _built_in(name: str) -> dict[str, Any]:
    return {
        function.__name__: function
        for module in public_modules(f"{__name__}.{name}_port")
        for _, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__
    }


def _third_party(name: str) -> Any:
    # As with ``python -m``, a module in the current folder is found.
    sys.path.append(str(Path.cwd()))
    port = pkgutil.resolve_name(name)
    return port() if inspect.isclass(port) else port
