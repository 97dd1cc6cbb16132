"""Estimated marginal means and their contrasts, as R's emmeans package gives them."""
