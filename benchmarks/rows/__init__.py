"""Each module lists its work in ``ROWS``."""
