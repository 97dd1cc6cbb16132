"""Results that show as R's printout, in a console and in a notebook."""

import html

from pycal.checks import PublicMethods


class Printable(PublicMethods):
    """A mixin for results that define ``__str__``. On a dataclass, pass ``repr=False``."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


class Text(Printable, str):
    """A string that displays as its lines, without quotes and escapes."""

    __slots__ = ()

    def __str__(self) -> str:
        return str.__str__(self)
