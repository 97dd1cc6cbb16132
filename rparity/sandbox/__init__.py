"""Running a program in a private copy of a project, within limits, with nothing left behind."""
