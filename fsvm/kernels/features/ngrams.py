"""The feature that counts n-grams: runs of n consecutive words, or of any other tokens.

The counts are a bag, which is a sparse vector with a coordinate for each run. So `dot` or `cosine`
on this feature is the classic bag-of-words kernel.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fsvm._base import checks, schema
from fsvm.kernels.evaluation.measure import Feature, Reads, map_points
from fsvm.kernels.features.words import words
from fsvm.points.cells import is_missing, is_number
from fsvm.points.forms import Point, Points, as_bags, each_point, holds_strings


@schema.saved_as("ngrams", low=int, high=int)
@dataclass(frozen=True, repr=False)
class Ngrams(Feature):
    """The counts of each run of `low` to `high` tokens."""

    low: int
    high: int

    reads = Reads.OBJECTS

    def __post_init__(self) -> None:
        low = checks.whole("low", self.low)
        checks.whole("high", self.high, least=low)

    def __repr__(self) -> str:
        return f"ngrams({self.low}, {self.high})"

    def __call__(self, x: Point) -> Counter[Hashable]:
        """Runs of words are joined by spaces. Runs of other tokens are tuples."""
        tokens = _tokens(x)
        are_words = isinstance(x, str) or all(map(_is_word, tokens))
        runs: list[Iterable[Hashable]] = []
        for length in range(self.low, min(self.high, len(tokens)) + 1):
            if not are_words:
                runs.append(_runs(tokens, length))
            elif length == 1:
                runs.append(tokens)
            else:
                runs.append(map(" ".join, _runs(tokens, length)))
        return Counter(chain.from_iterable(runs))

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """Counts the n-grams of each point. `reference` only says whether to expect texts."""
        are_texts = holds_strings(reference)
        # Among sequences of several tokens, one such as ["New York"] is no mistake.
        expects_texts = are_texts or _are_texts_in_one_column(reference)

        def counts_in(x: Point) -> Counter[Hashable]:
            # A spreadsheet takes a text such as "1984" for a number.
            if are_texts and is_number(x) and not is_missing(x):
                return self(str(x).removesuffix(".0"))
            return self(x)

        def counted(points: Points) -> Points:
            if expects_texts and _are_texts_in_one_column(points):
                raise ValueError(
                    "ngrams needs texts, but each point is a row that holds one; "
                    "give the column itself, or add .on(columns(0))"
                )
            return as_bags(map_points(counts_in, points))

        return counted


def _is_word(token: object) -> bool:
    """Whether it is text without a space, so that joining such tokens cannot confuse two runs."""
    return type(token) is str and " " not in token


def _runs(tokens: Sequence[Point], length: int) -> Iterable[tuple[Point, ...]]:
    """Each run of `length` consecutive tokens, as a tuple."""
    shifted = [tokens[start:] for start in range(length)]
    return zip(*shifted, strict=False)


def _are_texts_in_one_column(points: Points) -> bool:
    """Whether the points look like [["a text"], ["another"]], which is most likely a mistake."""
    if not all(map(_is_row_of_one_text, each_point(points))):
        return False
    return any(isinstance(row[0], str) and " " in row[0] for row in each_point(points))


def _is_row_of_one_text(x: Point) -> bool:
    is_row_of_one = isinstance(x, list | tuple | np.ndarray) and len(x) == 1
    return is_row_of_one and (isinstance(x[0], str) or is_missing(x[0]))


def _tokens(x: Point) -> Sequence[Point]:
    """A text's words, or a sequence's items, or nothing for a missing value."""
    if isinstance(x, str):
        return words(x)
    if isinstance(x, Mapping):
        raise TypeError(
            "ngrams needs a text or a sequence, not a record; write .on(columns(name)) after it, "
            "since the last .on runs first"
        )
    # A set has no order, and so no runs.
    if isinstance(x, Iterable) and not isinstance(x, Set):
        # The arrays of numpy, pandas and torch give plain Python values through `tolist`.
        tokens: list[Point] = x.tolist() if hasattr(x, "tolist") else list(x)
        return tokens
    if is_missing(x):
        return []
    raise TypeError(f"ngrams needs a text or a sequence, not a {type(x).__name__}")


def ngrams(low: int, high: int) -> Callable[[Point], Point]:
    """The feature that counts each run of `low` to `high` tokens.

    A string's tokens are its lower-case words; in scripts that have no spaces, such as Chinese and
    Thai, its letters. Any other sequence's tokens are its items. A missing value is an empty
    text.

    Args:
        low: The length of the shortest runs, at least 1.
        high: The length of the longest.

    Returns:
        A feature that gives a `Counter`, for `kernel.on`.

    Raises:
        ValueError: If `high` is less than `low`.

    Examples:
        >>> ngrams(1, 2)("Not bad, not bad!")
        Counter({'not': 2, 'bad': 2, 'not bad': 2, 'bad not': 1})
    """
    return Ngrams(checks.whole("low", low), checks.whole("high", high))
