from . import datasets as datasets
from .errors import DataError as DataError
from .errors import FitError as FitError
from .errors import FormulaError as FormulaError
from .errors import PycalError as PycalError
from .errors import PycalWarning as PycalWarning
from .numerics.brent import optimize as optimize
