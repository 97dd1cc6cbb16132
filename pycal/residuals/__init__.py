"""Simulation-based scaled residuals and their tests, as in R's DHARMa."""
