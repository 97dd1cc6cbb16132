"""One adapter from anyone's model, or plain outcomes and predictions, to what the diagnostics need."""

from .base import Source
from .dispatch import as_source

__all__ = ["Source", "as_source"]
