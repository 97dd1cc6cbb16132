"""Threads, compiled loops and the limit on memory."""
