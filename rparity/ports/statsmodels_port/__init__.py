"""statsmodels' answers to the suites, as a careful user would get them. Nothing here uses pycal."""
