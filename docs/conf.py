"""Build the manual as a site: sphinx-build -W docs build/manual

The pages are the Markdown files beside this one. `reference.py` adds a page for each public name.
Nothing is fetched from the network.
"""

import sys
from pathlib import Path

import fastroc

sys.path.append(str(Path(__file__).parent))

project = "fastroc"
version = release = fastroc.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "reference",
]

# The pages link to headings by the names that GitHub gives them.
myst_heading_anchors = 4
# Options such as "auto" must be copied with their straight quotes.
smartquotes = False
# In a docstring, `name` becomes a link if that name has a page.
default_role = "py:obj"

# The docstrings give each argument's type in words.
autodoc_typehints = "none"
autodoc_member_order = "alphabetical"
autosummary_generate = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"fastroc {version}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["manual.css"]
html_css_files = ["manual.css"]
