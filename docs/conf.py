"""How Sphinx builds the manual: sphinx-build -W docs build/manual"""

import sys
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

import fsvm

sys.path.insert(0, str(Path(__file__).parent))

project = "fsvm"
release = fsvm.__version__
html_theme = "furo"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "reference"]
myst_enable_extensions = ["colon_fence", "dollarmath"]
myst_heading_anchors = 3
default_role = "code"
autodoc_typehints = "none"
autodoc_default_options = {"members": True}
napoleon_use_ivar = True
add_module_names = False
toc_object_entries_show_parents = "hide"
html_math_renderer = "mathml"
html_show_copyright = False


def _drawn(display):
    def visit(writer, node):
        formula = convert(node.astext(), display=display)
        writer.body.append(f"<p>{formula}</p>" if display == "block" else formula)
        raise nodes.SkipNode

    return visit, None


def setup(app):
    # Browsers draw MathML by themselves, so the manual needs no script from elsewhere.
    app.add_html_math_renderer("mathml", _drawn("inline"), _drawn("block"))
