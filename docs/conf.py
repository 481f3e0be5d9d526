"""Sphinx's settings for the manual. `make docs` builds it, and fails on a broken link."""

from cml_core import __version__

project = "CML Explorer"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
default_role = "literal"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
