"""The exceptions and warnings that pycal raises."""


class PycalError(ValueError):
    """pycal refused an input. The message says what was found and what to do."""


class FormulaError(PycalError):
    """A formula cannot be parsed, or names a column or function that does not exist."""


class DataError(PycalError):
    """The data or an argument does not suit the method."""


class ArgumentError(PycalError, TypeError):
    """A call was given a keyword that it does not have."""


class FitError(PycalError):
    """The input is valid, but the method reached no answer. Try a simpler model or other start values."""


class PycalWarning(UserWarning):
    """The result stands, as it does in R, but should not be trusted without a look."""
