"""R's default random number generator and its samplers."""
