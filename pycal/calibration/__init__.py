"""Whether predicted probabilities match what happens."""
