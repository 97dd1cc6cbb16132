"""The R code that unfolds a script's objects, and that tightens its solvers."""

from functools import cache
from importlib.resources import files


def _joined(*names: str) -> str:
    """The files' definitions in one environment, which nothing that a script defines can mask."""
    texts = [files(__package__).joinpath("r", f"{name}.R").read_text("utf-8") for name in names]
    return "base::local(envir = base::new.env(parent = base::baseenv()), {\n" + "\n".join(texts) + "})"


@cache
def r_unfolder() -> str:
    """R code that evaluates to ``function(x, refit = NULL)``, which reduces anything to vectors and lists.

    ``refit`` is the environment in which to fit a model again, for the diagnosis.
    """
    return _joined("shared", "refit", "models", "mixed", "results", "rms", "unfold")


@cache
def r_tightener() -> str:
    """R code that evaluates to ``function()``, after which R's solvers stop as late as doubles allow."""
    return _joined("tighten")
