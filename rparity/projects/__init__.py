"""A whole project: the pairs of scripts in its ``pyproject.toml``, audited together."""
