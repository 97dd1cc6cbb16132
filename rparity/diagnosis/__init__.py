"""Naming the cause of a difference, from the numbers alone."""
