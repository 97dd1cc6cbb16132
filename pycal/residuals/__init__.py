"""Simulation-based scaled residuals and their tests, as in R's DHARMa.

A model draws its own data sets, and ``simulations`` replays them in blocks, so that they need never
be held at once. ``scaling`` places each observation among its simulations. ``simulate`` has the entry
points, and ``result`` what they return.
"""
