"""Comparing a port's values with R's, element by element."""
