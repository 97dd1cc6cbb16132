"""pycal's answers to the suites."""
