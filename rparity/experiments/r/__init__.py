"""The R side of the experiments."""
