"""The feature that counts runs of words, or of any other tokens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from typing import Any

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import object_array
from fsvm._base.errors import warn
from fsvm.kernels.evaluation.measure import Feature, Reads, map_points
from fsvm.points.forms import Bags, Point, Points, each_point
from fsvm.points.missing import is_missing

_ASCII_WORD = re.compile(r"\w+", re.ASCII)
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces, so each letter is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"


@cache
def _word() -> re.Pattern[str]:
    """To `re`, a combining mark is no part of a word. That would cut Hindi at each vowel."""
    marks = (at for at in range(0x300, 0x20000) if unicodedata.category(chr(at))[0] == "M")
    runs = ([at for _, at in run] for _, run in groupby(enumerate(marks), lambda p: p[1] - p[0]))
    mark = "[" + "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs) + "]"
    letter = f"[^\\W{_UNSPACED}]"
    return re.compile(f"{letter}+(?:{mark}+{letter}*)*|\\w{mark}*")


def words(text: str) -> list[str]:
    """The lower-case words of a text."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _word().findall(unicodedata.normalize("NFC", text.lower()))


@schema.saved_as("ngrams", low=int, high=int)
@dataclass(frozen=True, repr=False)
class Ngrams(Feature):
    low: int
    high: int

    reads = Reads.OBJECTS

    def __post_init__(self) -> None:
        checks.whole("high", self.high, checks.whole("low", self.low))

    def __repr__(self) -> str:
        return f"ngrams({self.low}, {self.high})"

    def __call__(self, x: Point) -> Counter[Hashable]:
        """Runs of words are joined by spaces. Runs of other tokens are tuples."""
        tokens = _tokens(x)
        are_words = isinstance(x, str) or all(type(t) is str and " " not in t for t in tokens)
        runs: list[Iterable[Hashable]] = []
        for length in range(self.low, min(self.high, len(tokens)) + 1):
            together = zip(*(tokens[at:] for at in range(length)), strict=False)
            if are_words:
                runs.append(map(" ".join, together) if length > 1 else tokens)
            else:
                runs.append(together)
        return Counter(chain.from_iterable(runs))

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        return self._counted

    def _counted(self, points: Points) -> Points:
        if all(map(_is_row_of_one_text, each_point(points))) and any(
            " " in x[0] for x in each_point(points)
        ):
            warn("ngrams takes each row's one text as a single token; add .on(columns(0))")
        return object_array(map_points(self, points)).view(Bags)


def _is_row_of_one_text(x: Point) -> bool:
    return isinstance(x, list | tuple | np.ndarray) and len(x) == 1 and isinstance(x[0], str)


def _tokens(x: Point) -> Sequence[Any]:
    if isinstance(x, str):
        return words(x)
    if isinstance(x, Mapping):
        raise TypeError("ngrams needs a text or a sequence, not a record; add .on(columns(name))")
    if isinstance(x, Set) or not (isinstance(x, Iterable) or is_missing(x)):
        raise TypeError(f"ngrams needs a text or a sequence, not a {type(x).__name__}")
    if not isinstance(x, Iterable):
        return []
    return x.tolist() if hasattr(x, "tolist") else list(x)


def ngrams(low: int, high: int) -> Callable[[Point], Point]:
    """The feature that counts each run of `low` to `high` tokens.

    A string's tokens are its lower-case words; in scripts that have no spaces, such as Chinese and
    Thai, its letters. Any other sequence's tokens are its items. A gap is an empty text.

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
