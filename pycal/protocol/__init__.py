"""What every kind of model offers, so that inference and diagnostics are each written once."""
