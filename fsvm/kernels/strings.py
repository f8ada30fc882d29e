"""Kernels between strings. Each counts substrings, and then compares the counts as vectors."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from fsvm.kernels.evaluation.measure import Feature, Pair, Reads, Values
from fsvm.kernels.family import Whole, built_in, kernel_family, short_for
from fsvm.kernels.vector import dot
from fsvm.points.forms import Point, Points, as_bags, each_point


@dataclass(frozen=True)
class Substrings(Feature):
    """The feature that counts a string's substrings of one length. They may overlap."""

    length: int
    reads = Reads.OBJECTS

    def __call__(self, x: Point) -> Counter[str | bytes]:
        if not isinstance(x, str | bytes):
            raise TypeError(f"this kernel compares strings, but a point is a {type(x).__name__}")
        starts = range(len(x) - self.length + 1)
        return Counter(x[start : start + self.length] for start in starts)

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """How to count in a set of strings. No count depends on the training set, `reference`."""
        return lambda points: as_bags(map(self, each_point(points)))


@built_in
@kernel_family
@short_for(lambda k: dot.on(Substrings(k)))
def spectrum(pair: Pair, k: Whole) -> Values:
    """The number of pairs of equal substrings of length k, one from each string.

    Args:
        k: The length of the substrings.

    Raises:
        ValueError: If k is not a whole number of at least 1.

    Examples:
        >>> spectrum(2)("banana", "ban")
        3.0
    """
    return pair.on(Substrings(k)).dot
