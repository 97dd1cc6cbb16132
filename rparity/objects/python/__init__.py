"""Python objects as plain values. Libraries are known by their classes' names, and never imported."""
