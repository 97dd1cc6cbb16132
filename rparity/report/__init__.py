"""An audit for its readers: terminal, JSON, JUnit XML and HTML."""
