"""Kernels between strings. Each counts tokens, and then compares the counts as vectors."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from fsvm._base.arrays import object_array
from fsvm.kernels.evaluation.measure import Feature, Pair, Reads, Values
from fsvm.kernels.family import Whole, kernel_family
from fsvm.points.forms import Bags, Point, Points, each_point


class _Tokens(Feature):
    reads = Reads.OBJECTS

    @abstractmethod
    def _tokens(self, text: str | bytes) -> Iterable[Hashable]: ...

    def __call__(self, x: Point) -> Counter[Hashable]:
        if not isinstance(x, str | bytes):
            raise TypeError(f"this kernel compares strings, but a point is a {type(x).__name__}")
        return Counter(self._tokens(x))

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        return lambda points: object_array(map(self, each_point(points))).view(Bags)


@dataclass(frozen=True)
class Substrings(_Tokens):
    length: int

    def _tokens(self, text: str | bytes) -> Iterable[Hashable]:
        return (text[at : at + self.length] for at in range(len(text) - self.length + 1))


@kernel_family
def spectrum(pair: Pair, k: Whole) -> Values:
    """The number of pairs of equal substrings of length k, one from each string.

    Args:
        k: The length of the substrings.

    Returns:
        The kernel.

    Raises:
        ValueError: If k is not a whole number of at least 1.

    Examples:
        >>> spectrum(2)("banana", "ban")
        3.0
    """
    return pair.on(Substrings(k)).dot
