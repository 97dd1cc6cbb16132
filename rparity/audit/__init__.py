"""Running suites against ports, and the findings that result."""
