"""The feature that counts a graph's subtree patterns (Shervashidze and others, 2011).

A pattern is known by a 64-bit hash of itself, and not by its place in a dictionary. So its key is
the same in every graph, training set and process.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, pairwise
from typing import Any

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array, object_array
from fsvm.kernels.evaluation.measure import Feature, Reads, map_points
from fsvm.points.cells import is_number
from fsvm.points.forms import Bags, Point, Points
from fsvm.points.missing import is_missing

DEEPEST = 100


@schema.saved_as("weisfeiler_lehman", depth=int, label=schema.optional(str))
@dataclass(frozen=True, repr=False)
class Subtrees(Feature):
    depth: int
    label: str | None
    reads = Reads.OBJECTS

    def __post_init__(self) -> None:
        if checks.whole("depth", self.depth, 0) > DEEPEST:
            raise ValueError(f"depth is {self.depth}, but must be at most {DEEPEST}")

    def __repr__(self) -> str:
        label = "" if self.label is None else f", label={self.label!r}"
        return f"weisfeiler_lehman({self.depth}{label})"

    def __call__(self, x: Point) -> Counter[int]:
        return self.encoder(None)(object_array([x]))[0]  # type: ignore[no-any-return]

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        return lambda points: _patterns(map_points(self._parsed, points), self.depth)

    def stored(self, point: Point, readers: Sequence[Any]) -> Point:
        """A networkx graph as a pair, with only the attributes that are read."""
        if not _is_networkx(point):
            return point
        names = [each.label for each in readers if isinstance(each, Subtrees)]
        nodes = point.nodes.values()
        labels = [{name: node[name] for name in names if name in node} for node in nodes]
        return labels, _ends(list(point.nodes), point.edges()).reshape(-1, 2).tolist()

    def _parsed(self, graph: Point) -> tuple[list[int], Array]:
        """Each node's first key, and the numbers of the nodes at the ends of each edge."""
        labels, edges = _as_pair(graph)
        if labels is None:
            labels = dict.fromkeys(chain.from_iterable(edges))
        is_named = isinstance(labels, Mapping)
        ends = _ends(list(labels) if is_named else range(len(labels)), edges)
        values = labels.values() if is_named else labels
        return [_key(self._chosen(v) if isinstance(v, dict) else v) for v in values], ends

    def _chosen(self, attributes: Mapping[Any, Any]) -> Any:
        if self.label is not None and self.label not in attributes:
            raise ValueError(f"a node has no attribute {self.label!r}, only {list(attributes)}")
        return None if self.label is None else attributes[self.label]


def _is_networkx(graph: Point) -> bool:
    return hasattr(graph, "nodes") and hasattr(graph, "is_directed")


def _as_pair(graph: Point) -> tuple[Any, Any]:
    if _is_networkx(graph):
        if graph.is_directed():
            raise ValueError("the graph is directed; pass graph.to_undirected()")
        return graph.nodes, graph.edges()
    if not isinstance(graph, tuple | list | np.ndarray) or len(graph) != 2:
        raise TypeError(f"a graph is networkx's, or a pair (labels, edges), not {graph!r:.40}")
    return graph[0], graph[1]


def _ends(nodes: Sequence[Hashable], edges: Any) -> Array:
    edges = edges.tolist() if isinstance(edges, np.ndarray) else list(edges)
    if not set(map(len, edges)) <= {2}:
        raise ValueError("each edge must be a pair of nodes")
    numbers = dict(zip(nodes, range(len(nodes)), strict=True))
    try:
        return np.fromiter(map(numbers.__getitem__, chain.from_iterable(edges)), np.int64)
    except KeyError as error:
        raise ValueError(f"an edge leads to node {error}, which the graph lacks") from None


def _plain(label: Any) -> Any:
    """The label in a form whose repr is the same for equal labels, such as 1 and 1.0."""
    if is_missing(label):
        return None
    if isinstance(label, str | bytes):
        return str(label) if isinstance(label, str) else bytes(label)
    if is_number(label):
        return int(label) if abs(label) < np.inf and label == int(label) else float(label)
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    raise TypeError(f"a node's label must be text, a number or a tuple, not {label!r:.40}")


@lru_cache(2**16)
def _key(label: Hashable) -> int:
    return int.from_bytes(blake2b(repr(_plain(label)).encode(), digest_size=8).digest())


def _mixed(keys: Array) -> Array:
    """SplitMix64, a hash from integers to integers (Steele, Lea and Flood, 2014)."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ keys >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(keys ^ keys >> 31)


def _patterns(graphs: list[tuple[list[int], Array]], depth: int) -> Points:
    """Relabel all the graphs at once, as the parts of one large graph."""
    firsts = np.cumsum([0, *(len(keys) for keys, _ in graphs)]).tolist()
    rounds = [np.fromiter(chain.from_iterable(keys for keys, _ in graphs), np.uint64)]
    shifted = (ends + first for (_, ends), first in zip(graphs, firsts, strict=False))
    a, b = np.concatenate([np.zeros(0, np.int64), *shifted]).reshape(-1, 2).T
    count = max(firsts[-1], 1)
    nodes, neighbours = np.divmod(np.unique([a * count + b, b * count + a]), count)
    for _ in range(depth):
        own = _mixed(rounds[-1])
        around = np.zeros_like(own)
        np.add.at(around, nodes, _mixed(own)[neighbours])  # a sum, so that order cannot matter
        rounds.append(_mixed(own + around))
    keys = np.column_stack(rounds)
    bags = (Counter(keys[first:last].ravel().tolist()) for first, last in pairwise(firsts))
    return object_array(bags).view(Bags)


def weisfeiler_lehman(depth: int, *, label: str | None = None) -> Callable[[Point], Point]:
    """The feature that counts a graph's node labels, and its subtrees down to `depth`.

    A graph is an undirected networkx graph, or a pair `(labels, edges)`. In a pair, `labels` is a
    list with a label for each of the nodes 0, 1, 2 and so on; or a dict from nodes to labels; or
    None. An edge is a pair of nodes, and counts once however often it is listed.

    Args:
        depth: How many times each node takes in its neighbours' labels, from 0 to 100.
        label: The attribute that labels a networkx graph's nodes. Without it, all nodes are alike.

    Returns:
        A feature that gives a `Counter`, for `kernel.on`.

    Raises:
        ValueError: When it meets a directed graph, a missing attribute or an edge to no node.

    Examples:
        >>> from fsvm import dot
        >>> path = [(0, 1), (1, 2)]
        >>> dot.on(weisfeiler_lehman(1))((["A", "B", "A"], path), (["A", "A", "B"], path))
        5.0
    """
    if not isinstance(label, str | None):
        raise TypeError(f"label is the name of a node attribute, not {label!r:.40}")
    return Subtrees(checks.whole("depth", depth, 0), label)
