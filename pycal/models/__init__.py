"""R's regression models."""
