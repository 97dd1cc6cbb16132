"""What the audit asks of a port."""

from collections.abc import Callable, Mapping
from typing import Any


class _NotOffered:
    def __repr__(self) -> str:
        return "NOT_OFFERED"


# The value of a quantity that a port does not compute.
NOT_OFFERED: Any = _NotOffered()


def method_of(port: Any, suite: str) -> Callable[..., Mapping[str, Any]] | None:
    """A port is a module, object or mapping with a function for each suite that it offers."""
    method = port.get(suite) if isinstance(port, Mapping) else getattr(port, suite, None)
    return method if callable(method) else None
