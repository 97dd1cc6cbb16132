"""Running a user's R script and Python port unchanged, and comparing the variables that they share."""
