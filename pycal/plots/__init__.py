"""Matplotlib drawings of results. Each takes and returns axes."""
