"""Speed and memory, measured beside R and the Python peers."""
