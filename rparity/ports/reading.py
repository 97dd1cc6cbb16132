"""pycal's options for reading a data file, for the command line. Nothing heavy loads here."""

from pycal.io.options import reading_options

__all__ = ["reading_options"]
