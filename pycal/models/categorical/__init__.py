"""Regression for ordered and unordered categories: polr and vglm."""
