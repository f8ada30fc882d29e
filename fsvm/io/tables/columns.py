"""A column of cells, held in little memory.

A Python string takes about 60 bytes, which is ten times a typical cell. So the cells are kept
joined into a few long strings, and are taken apart only while their column is being read.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count

import numpy as np
from numpy.typing import DTypeLike

from fsvm._base.arrays import Array
from fsvm.io.decimals import SEPARATOR, Tokens


class Column:
    """Some cells, in order. Each of the `pieces` is one or more of them, joined by `SEPARATOR`.

    No cell holds that, because every line ending has become a line feed.

    A cell is given out without the spaces around it. What is worked out from the cells is cached,
    so a column is made when it is needed, and is not kept.
    """

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = pieces

    def __iter__(self) -> Iterator[str]:
        return map(str.strip, self.unstripped())

    def unstripped(self) -> Iterator[str]:
        return chain.from_iterable(piece.split(SEPARATOR) for piece in self.pieces)

    @cached_property
    def text(self) -> str:
        """All the cells, with a separator on both sides of each, to be searched at once."""
        return SEPARATOR.join(["", *self.pieces, ""])

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.text.encode())

    def chosen(self, where: Array) -> "Column":
        """The cells in some of the rows."""
        if where.all():
            return self
        return Column([self.tokens.chosen(where).decode()] if where.any() else [])

    @cached_property
    def _encoded(self) -> tuple[list[str], Array]:
        """The distinct cells, in the order in which they come, and each cell's place among them."""
        places: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(places.__getitem__, self.unstripped()), np.intp)
        return list(map(str.strip, places)), codes

    @property
    def spellings(self) -> list[str]:
        """The distinct cells, in the order in which they come."""
        return list(dict.fromkeys(self._encoded[0]))

    def mapped(self, function: Callable[[str], object], dtype: DTypeLike) -> Array:
        """The function's value for each cell. A repeated cell is worked on only once."""
        distinct, codes = self._encoded
        return np.array(list(map(function, distinct)), dtype)[codes]

    def counts(self) -> Counter[str]:
        """How often each cell occurs."""
        distinct, codes = self._encoded
        counts: Counter[str] = Counter()
        for cell, times in zip(distinct, np.bincount(codes).tolist(), strict=True):
            counts[cell] = counts.get(cell, 0) + times
        return counts
