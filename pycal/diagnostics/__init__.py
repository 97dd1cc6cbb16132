"""Calibration and residual diagnostics."""
