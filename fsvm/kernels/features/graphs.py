"""The Weisfeiler–Lehman feature, which counts a graph's subtrees (Shervashidze and others, 2011).

Each node starts with a key for its label. In each round, its key is replaced by one that stands for
its own key together with those of its neighbours. So after d rounds, a key stands for the pattern
of all that lies within d steps of the node. The feature counts the keys of every round.

A pattern's key is a 64-bit hash of it, and not its place in a dictionary. So its key is the same in
every graph, training set and process.
"""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array, object_array
from fsvm.kernels.evaluation.measure import Feature, Reader, Reads, map_points
from fsvm.points.cells import is_missing, is_number
from fsvm.points.forms import Bags, Point, Points, as_bags

# Each round takes time and memory, and a few are enough in practice, so more than this is refused.
DEEPEST = 100
# Labels repeat from node to node, so the keys of this many are remembered.
REMEMBERED_LABELS = 2**16


class _KeyedGraph(NamedTuple):
    """A graph whose nodes are numbered from 0.

    Attributes:
        keys: The key of each node's label.
        edges: A row for each edge, with the numbers of the nodes at its two ends.
    """

    keys: list[int]
    edges: Array


@schema.saved_as("weisfeiler_lehman", depth=int, label=schema.optional(str))
@dataclass(frozen=True, repr=False)
class Subtrees(Feature):
    """The counts of a graph's patterns in rounds 0 to `depth`. `label` names a node attribute."""

    depth: int
    label: str | None
    reads = Reads.OBJECTS

    def __post_init__(self) -> None:
        if checks.whole("depth", self.depth, least=0) > DEEPEST:
            raise ValueError(f"depth is {self.depth}, but must be at most {DEEPEST}")

    def __repr__(self) -> str:
        label = "" if self.label is None else f", label={self.label!r}"
        return f"weisfeiler_lehman({self.depth}{label})"

    def __call__(self, x: Point) -> Counter[int]:
        counts: Counter[int] = self._counted(object_array([x]))[0]
        return counts

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """How to count in a set of graphs. Hashed keys need no training set, or `reference`."""
        return self._counted

    def stored(self, point: Point, readers: Sequence[Reader]) -> Point:
        """A networkx graph as a pair (labels, edges), which a saved model can hold.

        `readers` are all of the kernel's features and measures. Only the node attributes that
        some `Subtrees` among them uses as its label are kept.
        """
        if not _is_networkx(point):
            return point
        names = [reader.label for reader in readers if isinstance(reader, Subtrees)]
        labels = [
            {name: attributes[name] for name in names if name in attributes}
            for attributes in point.nodes.values()
        ]
        return labels, _numbered_edges(list(point.nodes), point.edges()).tolist()

    def _counted(self, points: Points) -> Points:
        return _pattern_counts(map_points(self._keyed, points), self.depth)

    def _keyed(self, graph: Point) -> _KeyedGraph:
        """A graph in any of the forms that `weisfeiler_lehman` takes, in one plain form."""
        labels, edges = _labels_and_edges(graph)
        if labels is None:
            # The nodes are then those that the edges mention, and all have the label None.
            labels = dict.fromkeys(chain.from_iterable(edges))
        if isinstance(labels, Mapping):
            numbered_edges = _numbered_edges(list(labels), edges)
            labels = labels.values()
        else:
            numbered_edges = _numbered_edges(range(len(labels)), edges)
        keys = [_key(self._label_in(each) if isinstance(each, dict) else each) for each in labels]
        return _KeyedGraph(keys, numbered_edges)

    def _label_in(self, attributes: Mapping[Hashable, Hashable]) -> Hashable:
        """The label of a node that has a dict of attributes, as those of networkx do."""
        if self.label is None:
            return None
        if self.label not in attributes:
            raise ValueError(f"a node has no attribute {self.label!r}, only {list(attributes)}")
        return attributes[self.label]


def _is_networkx(graph: object) -> bool:
    """Whether it is a networkx graph. It cannot be one if networkx was never imported."""
    networkx = sys.modules.get("networkx")
    return networkx is not None and isinstance(graph, networkx.Graph)


def _labels_and_edges(graph: Point) -> tuple[Point, Point]:
    """The two parts of a graph. networkx's labels are a mapping from nodes to their attributes."""
    if _is_networkx(graph):
        if graph.is_directed():
            raise ValueError("the graph is directed; pass graph.to_undirected()")
        return graph.nodes, graph.edges()
    if not isinstance(graph, tuple | list | np.ndarray) or len(graph) != 2:
        raise TypeError(f"a graph is networkx's, or a pair (labels, edges), not {graph!r:.40}")
    return graph[0], graph[1]


def _numbered_edges(nodes: Sequence[Hashable], edges: Iterable[Sequence[Hashable]]) -> Array:
    """A row for each edge, with the places of its two ends among the nodes."""
    listed = edges.tolist() if isinstance(edges, np.ndarray) else list(edges)
    if not set(map(len, listed)) <= {2}:
        raise ValueError("each edge must be a pair of nodes")
    number_of = dict(zip(nodes, range(len(nodes)), strict=True))
    try:
        ends = np.fromiter(map(number_of.__getitem__, chain.from_iterable(listed)), np.int64)
    except KeyError as error:
        raise ValueError(f"an edge leads to node {error}, which the graph lacks") from None
    return ends.reshape(-1, 2)


def _plain(label: Point) -> Hashable:
    """The label in a form whose repr is the same for equal labels, such as 1 and 1.0."""
    if is_missing(label):
        return None
    if isinstance(label, str):
        return str(label)
    if isinstance(label, bytes):
        return bytes(label)
    if is_number(label):
        is_whole = abs(label) < np.inf and label == int(label)
        return int(label) if is_whole else float(label)
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    raise TypeError(f"a node's label must be text, a number or a tuple, not {label!r:.40}")


@lru_cache(REMEMBERED_LABELS)
def _key(label: Hashable) -> int:
    """A 64-bit hash of a label. Python's own `hash` of a string differs between processes."""
    text = repr(_plain(label))
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def _mixed(keys: Array) -> Array:
    """SplitMix64, a hash from integers to integers (Steele, Lea and Flood, 2014)."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(keys ^ (keys >> 31))


def _pattern_counts(graphs: list[_KeyedGraph], depth: int) -> Bags:
    """For each graph, the counts of its nodes' keys in every round.

    All the graphs are relabelled at once, as the parts of one large graph.
    """
    # Graph g has the nodes from starts[g] up to starts[g + 1].
    starts = list(accumulate((len(graph.keys) for graph in graphs), initial=0))
    edges = [graph.edges + start for graph, start in zip(graphs, starts, strict=False)]
    nodes, neighbours = _adjacent_nodes(edges, node_count=starts[-1])
    rounds = [np.fromiter(chain.from_iterable(graph.keys for graph in graphs), np.uint64)]
    for _ in range(depth):
        rounds.append(_relabelled(rounds[-1], nodes, neighbours))
    keys_by_node = np.column_stack(rounds)
    return as_bags(
        Counter(keys_by_node[start:stop].ravel().tolist()) for start, stop in pairwise(starts)
    )


def _adjacent_nodes(edges: list[Array], node_count: int) -> tuple[Array, Array]:
    """Two arrays that pair each node with each of its neighbours, exactly once."""
    no_edges = np.zeros((0, 2), np.int64)
    first, second = np.concatenate([no_edges, *edges]).T
    # Each direction of an edge becomes one integer, so that `unique` can drop the repeats.
    base = max(node_count, 1)
    directed_edges = np.unique([first * base + second, second * base + first])
    nodes, neighbours = np.divmod(directed_edges, base)
    return nodes, neighbours


def _relabelled(keys: Array, nodes: Array, neighbours: Array) -> Array:
    """One round: each node's new key, from its own and its neighbours'."""
    own = _mixed(keys)
    # The neighbours' keys are summed, so that their order cannot matter. They are mixed once more
    # than the node's own, so that a node cannot be mistaken for its neighbour.
    around = np.zeros_like(own)
    np.add.at(around, nodes, _mixed(own)[neighbours])
    return _mixed(own + around)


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
    return Subtrees(checks.whole("depth", depth, least=0), label)
