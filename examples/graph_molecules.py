"""Classify molecules by their subtrees, and then by those and a measurement together."""

import sys
from importlib.util import find_spec

import numpy as np
from structured_data import molecules

from fsvm import columns, cosine, cross_validate, radial_bias, svc, tuned, weisfeiler_lehman

if find_spec("scipy") is None:
    sys.exit("The kernel on graphs needs scipy; run: pip install scipy")

graphs, labels = molecules()  # each is a pair (atoms, bonds); networkx graphs would do as well


def report(name: str, learn, points) -> None:
    scores = cross_validate(learn, points, labels, folds=10)
    print(f"{name}: {np.mean(scores):.1%} ± {np.std(scores):.1%}")


print("held-out accuracy, over ten folds")
report("atoms alone", svc(cosine.on(weisfeiler_lehman(0)), C=10.0), graphs)
subtrees = cosine.on(weisfeiler_lehman(5))
report("subtrees to depth 5", svc(subtrees, C=10.0), graphs)

# A record may hold a graph beside other fields. Each fold tunes the mixture for itself.
records = [{"graph": graph, "atoms": len(graph[0])} for graph in graphs]
mixed = subtrees.on(columns("graph")) + 0.5 * radial_bias(10.0).on(columns("atoms"))
report("subtrees and size, tuned", tuned(svc(mixed, C=10.0), rounds=8), records)
