"""Causes by experiment: where two scripts part, the change that removes the difference, and its patch."""
