"""What one evaluation in R gave."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rparity.values.node import Node


@dataclass(frozen=True)
class Reply:
    """R's answer before conversion, live or from a recording. ``files`` are those that the code opened.

    ``watched`` is what the code learnt from the disk and the packages that it ran, where that was asked for.
    """

    value: Node
    warnings: tuple[str, ...] = ()
    error: str | None = None
    environment: Mapping[str, Any] = field(default_factory=dict)
    drew_random: bool = False
    files: tuple[str, ...] = ()
    output: str = ""
    watched: Mapping[str, Any] = field(default_factory=dict)
