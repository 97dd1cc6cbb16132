"""Running a port: the child process that watches it, and the reading of its code."""
