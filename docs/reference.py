"""A Sphinx extension that completes the reference, and links the rest of the manual to it.

api.md lists the public names by topic, in tables that read well on their own. In the built manual,
each table is followed by the docstrings of its names. On every page, a public name in backticks
becomes a link to its entry.
"""

import inspect
import re
from importlib import import_module

from docutils import nodes
from sphinx import addnodes

import fsvm

REFERENCE = "api"


def _module_of(section):
    """The module that a section is about: the one in its heading, or else fsvm itself."""
    heading = section.partition("\n")[0]
    named = re.search(r"fsvm\.\w+", heading)
    return import_module(named[0]) if named else fsvm


def _entry(module, name):
    """The directive that shows one name's docstring."""
    value = getattr(module, name)
    path = f"{module.__name__}.{name}"
    if isinstance(value, fsvm.Kernel):
        return f".. autofunction:: {path}(x, y)"
    if inspect.isclass(value) and module.__name__ == "fsvm.sklearn":
        return f".. autoclass:: {path}\n   :exclude-members: set_fit_request, set_score_request"
    return f".. autoclass:: {path}" if inspect.isclass(value) else f".. autofunction:: {path}"


def _with_entries(section):
    """A section of api.md, followed by an entry for each name in the first column of its table."""
    module = _module_of(section)
    first_cells = re.findall(r"^\|([^|]*)\|", section, re.M)
    mentioned = re.findall(r"`(\w+)", " ".join(first_cells))
    names = [name for name in dict.fromkeys(mentioned) if name in module.__all__]
    entries = "\n\n".join(_entry(module, name) for name in names)
    return f"{section}\n```{{eval-rst}}\n{entries}\n```\n\n" if names else section


def add_entries(app, page, source):
    if page == REFERENCE:
        sections = re.split(r"^(?=## )", source[0], flags=re.M)
        source[0] = "".join(map(_with_entries, sections))


def _path_of(code, module):
    """The full name of what this code names or calls, as in `svc(kernel)` or `plot.roc`.

    A name with no prefix is looked for in `module`, and then in fsvm.
    """
    match = re.fullmatch(r"(?:fsvm\.)?(?:(plot|io|datasets)\.)?(\w+)(\(.*\))?", code)
    if not match:
        return None
    prefix, name, _ = match.groups()
    for each in [import_module(f"fsvm.{prefix}")] if prefix else [module, fsvm]:
        if name in each.__all__:
            return f"{each.__name__}.{name}"
    return None


def _heading_above(node):
    while node is not None and not isinstance(node, nodes.section):
        node = node.parent
    return "" if node is None else node[0].astext()


def link_names(app, tree):
    for code in list(tree.findall(nodes.literal)):
        path = _path_of(code.astext(), _module_of(_heading_above(code)))
        is_linked = isinstance(code.parent, nodes.reference | addnodes.pending_xref | nodes.title)
        if path and not is_linked:
            link = addnodes.pending_xref("", refdomain="py", reftype="obj", reftarget=path)
            code.replace_self(link)
            link += code


def is_bare_field(app, kind, name, member, skip, options):
    """A named tuple's field has no text of its own. Its class describes it."""
    return True if (member.__doc__ or "").startswith("Alias for field") else None


def setup(app):
    app.connect("autodoc-skip-member", is_bare_field)
    app.connect("source-read", add_entries)
    app.connect("doctree-read", link_names)
