"""Installing R, finding it, and running it in a child process."""
