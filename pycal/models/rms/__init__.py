"""The models of R's rms package."""
