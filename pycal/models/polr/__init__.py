"""Ordered regression, as ``MASS::polr``."""
