"""The first lines of the programs that reproduce the views.

A program has only numbers and a kernel's own repr. Typed text never reaches it.
"""

import ast

import fsvm
from views.scene import Rows


def imports(*names: str, kernel: fsvm.Kernel = fsvm.dot) -> str:
    """The lines that import these names from fsvm, and all that the kernel's expression uses."""
    nodes = ast.walk(ast.parse(repr(kernel)))
    used = {node.id for node in nodes if isinstance(node, ast.Name)} | set(names)
    from_fsvm = f"from fsvm import {', '.join(sorted(used & set(fsvm.__all__)))}"
    return f"from math import inf\n{from_fsvm}" if "inf" in used else from_fsvm


def data(rows: Rows, prefix: str = "") -> str:
    return f"{prefix}points = {rows.points.tolist()}\n{prefix}labels = {rows.labels.tolist()}"
