"""Sphinx's settings for the manual: ``make docs``."""

project = "pycal and rparity"
html_title = project
html_theme = "furo"
html_show_copyright = False
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_click"]
myst_heading_anchors = 3
smartquotes = False
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "undoc-members": True}
