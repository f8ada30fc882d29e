"""Measures that ask only whether two values are equal: categories, or the letters of strings.

A level is one of the values that a field can take. Each field's levels are numbered once, and a
level's number is called its code. A block then compares small integers, field by field, so its
cost does not depend on how many levels there are.
"""

from collections.abc import Callable, Collection, Hashable, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import compress
from math import isnan

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.kernels.evaluation.measure import Measure, Pair, Reads
from fsvm.points.cells import (
    BOOLEANS,
    as_seen,
    is_interval,
    is_missing,
    is_period,
    number_in,
    text_key,
)
from fsvm.points.forms import Point, Points, holds_strings
from fsvm.points.layouts import layout_of

# This is the code of a level that the reference points lack.
UNSEEN = -1
# With fewer rows than this to a level, as among customers' names, new levels are to be expected.
FEWEST_ROWS_PER_LEVEL = 4
# A model keeps only its support vectors. If they are fewer than this, they may lack common levels.
FEWEST_ROWS = 20


def level_of(value: object) -> Hashable:
    """One spelling for each level, since a frame and a CSV file give it in different types.

    >>> [level_of(value) for value in ("7", 7.0, "07", "True", "", float("nan"))]
    [7, 7.0, '07', 1.0, None, None]
    """
    if is_missing(value):
        return None
    if isinstance(value, str):
        return _level_of_text(value)
    if isinstance(value, date | np.datetime64):
        # numpy's dates have no time zone, so a time that has one must stay as it is.
        has_time_zone = isinstance(value, datetime) and value.tzinfo is not None
        return value if has_time_zone else str(np.array(value, "datetime64[us]"))
    # A level that `pd.cut` made reaches a CSV file as its text, and so does a period.
    return str(value) if is_interval(value) or is_period(value) else value


def _level_of_text(text: str) -> Hashable:
    """The number or the boolean that prints as this very text, or else the text."""
    with suppress(ValueError):
        if repr(int(text)) == text:
            return int(text)
    with suppress(ValueError):
        number = float(text)
        # NaN would not even equal itself.
        if repr(number) == text and not isnan(number):
            return number
    return None if text == "" else BOOLEANS.get(text, text)


def _essence(level: Hashable) -> Hashable:
    """What all the spellings of a level share: the number that it spells, or the key of its text.

    >>> [_essence(level) for level in ("07", 7, b"North", " north", "NA")]
    [7, 7, 'north', 'north', None]
    """
    text = level.decode(errors="replace") if isinstance(level, bytes) else level
    if not isinstance(text, str):
        return level
    key = text_key(text)
    if key.isascii() and key.isdigit():
        # A float would round a long code.
        return _level_of_text(key.lstrip("0") or "0")
    number = number_in(key)
    return level_of(key if number is None else number)


def _as_known(levels: list[Hashable], known: Collection[Hashable]) -> list[Hashable]:
    """Each level in its closest known spelling. So two that are both known stay apart."""
    if not known or all(level in known for level in levels):
        return levels
    by_look = {as_seen(level): level for level in known if isinstance(level, str)}
    by_essence = {_essence(level): level for level in known}

    def closest(level: Hashable) -> Hashable:
        if isinstance(level, str) and as_seen(level) in by_look:
            return by_look[as_seen(level)]
        return by_essence.get(_essence(level), level)

    return [level if level in known else closest(level) for level in levels]


def distinct_levels(
    column: Array, name: Hashable, known: Collection[Hashable] = ()
) -> tuple[list[Hashable], Array]:
    """The level of each distinct cell, spelt as a `known` one, and each cell's place among those.

    So `level_of`, which is slow, is called once for each distinct cell and not for each row.
    """
    if column.dtype != object:
        values, positions = np.unique(column, return_inverse=True)
        # `tolist` would turn times in nanoseconds into plain integers.
        holds_times = column.dtype.kind in "mM"
        cells = list(values) if holds_times else values.tolist()
        return _as_known(list(map(level_of, cells)), known), positions
    # Objects may have no order, which `np.unique` needs, so they are numbered as they come.
    places: dict[object, int] = {}
    try:
        positions = np.array([places.setdefault(cell, len(places)) for cell in column], int)
    except TypeError as error:
        raise ValueError(f"column {name!r} holds a value that is no category: {error}") from None
    return _as_known(list(map(level_of, places)), known), positions


def _codes_by_level(column: Array, name: Hashable) -> dict[Hashable, int]:
    """A code from 0 for each level. Distinct cells, such as "7" and 7, may be one level."""
    levels, _ = distinct_levels(column, name)
    return {level: code for code, level in enumerate(dict.fromkeys(levels))}


def level_coder(reference: Points) -> Callable[[Points], Array]:
    """How to turn points into a matrix of codes, with a column for each field.

    The levels that the reference points have are numbered from 0, and any other is `UNSEEN`.
    """
    layout = layout_of(reference)
    fields = layout.all_fields(reference).columns
    known = {name: _codes_by_level(column, name) for name, column in fields.items()}
    if not known:
        raise ValueError("the points have no fields to compare")
    # Small integers are the quickest to compare. Asking for a negative one gives a signed type.
    most_levels = max(map(len, known.values()))
    dtype = np.min_scalar_type(-most_levels - 1)

    def codes_of(points: Points) -> Array:
        codes = np.empty((points.shape[0], len(known)), dtype)
        for field, (name, column) in enumerate(layout.all_fields(points).columns.items()):
            levels, positions = distinct_levels(column, name, known[name])
            distinct_codes = np.array([known[name].get(level, UNSEEN) for level in levels])
            codes[:, field] = distinct_codes[positions]
            if UNSEEN in distinct_codes:
                _check_unseen(name, known[name], len(fields[name]), levels, positions)
        return codes

    return codes_of


def _check_unseen(
    name: Hashable,
    known: Collection[Hashable],
    training_rows: int,
    levels: list[Hashable],
    positions: Array,
) -> None:
    """Refuse a column that is coded in another way than in training, and tell of many new levels.

    `known` are the levels of the model's `training_rows`. New row r has `levels[positions[r]]`.
    """
    is_unseen = np.array([level is not None and level not in known for level in levels])
    unseen = list(compress(levels, is_unseen))
    has_few_levels = len(known) * FEWEST_ROWS_PER_LEVEL <= training_rows
    knows_its_levels = has_few_levels and (training_rows >= FEWEST_ROWS or is_unseen.all())
    if len(unseen) < 2 or is_unseen[positions].mean() <= 0.5 or not knows_its_levels:
        return
    if _words_or_numbers(known) and not _words_or_numbers(known) & _words_or_numbers(levels):
        example = next(level for level in known if level is not None)
        raise ValueError(
            f"column {name!r} held levels such as {example!r:.40} in training, but now holds ones "
            f"such as {unseen[0]!r:.40}; code it as it was coded in training"
        )
    warn(
        f"column {name!r} mostly holds levels that the model never saw, such as "
        f"{unseen[0]!r:.40}, so it says nothing of those rows"
    )


def _words_or_numbers(levels: Collection[Hashable]) -> set[str]:
    """Which of those two occur among the levels."""
    essences = (essence for essence in map(_essence, levels) if essence is not None)
    return {"words" if isinstance(essence, str) else "numbers" for essence in essences}


def _letter_coder(reference: Points) -> Callable[[Points], Array]:
    """How to turn strings into a matrix of their letters' Unicode numbers."""

    def codes_of(points: Points) -> Array:
        texts = list(points[:])
        length = _common_length([*reference[:1], *texts])
        # Latin-1 gives each byte the letter of its own number.
        joined = "".join(x if isinstance(x, str) else x.decode("latin-1") for x in texts)
        # UTF-32 is an array of the letters' numbers, so no loop in Python is needed.
        letters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
        smallest_type = np.min_scalar_type(letters.max(initial=0))
        return letters.astype(smallest_type).reshape(len(texts), length)

    return codes_of


def _common_length(texts: list[Point]) -> int:
    """The length of the points, which must all be strings of that one length."""
    for text in texts:
        if not isinstance(text, str | bytes):
            raise TypeError(f"this kernel compares strings, but a point is {text!r:.40}")
    lengths = set(map(len, texts))
    if len(lengths) > 1:
        raise ValueError(
            f"hamming needs strings of one length, not {min(lengths)} to {max(lengths)}; "
            "spectrum takes any, and overlap compares them whole"
        )
    return lengths.pop()


@dataclass(frozen=True, eq=False)
class Codes:
    """A row of codes for each point, and the precision in which blocks are wanted."""

    codes: Array
    dtype: str = "float64"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __getitem__(self, rows: Array | slice) -> "Codes":
        return Codes(self.codes[rows], self.dtype)

    def astype(self, dtype: str) -> "Codes":
        """The same integers, for blocks in another precision."""
        return Codes(self.codes, dtype)


def _agreements(left: Codes, right: Codes) -> Array:
    """For each left point and each right point, the number of fields in which they are equal."""
    shape = (left.shape[0], right.shape[0])
    field_count = left.shape[1]
    counts = np.zeros(shape, np.min_scalar_type(field_count))
    is_equal = np.empty(shape, bool)
    right_fields = np.ascontiguousarray(right.codes.T)
    for left_field, right_field in zip(left.codes.T, right_fields, strict=True):
        np.equal(left_field[:, None], right_field, out=is_equal)
        # Seen as bytes, the booleans are 0 and 1 already, and numpy need not convert them.
        counts += is_equal.view(np.uint8)
    return counts


class _ByField(Measure):
    """A measure that compares the codes of two points, field by field."""

    reads = Reads.LEVELS

    def cost(self, rows: Codes) -> float:
        return costs.FIELD * rows.shape[1]


@dataclass(frozen=True)
class Agreement(_ByField):
    """The share of fields that are equal. A string is one field."""

    def encoder(self, reference: Points, measures: Set[Measure]) -> Callable[[Points], Codes]:
        codes_of = level_coder(reference)
        return lambda points: Codes(codes_of(points))

    def block(self, left: Codes, right: Codes, pair: Pair) -> Array:
        return np.divide(_agreements(left, right), left.shape[1], dtype=left.dtype)

    def diagonal(self, rows: Codes) -> Array:
        return np.ones(rows.shape[0], rows.dtype)


@dataclass(frozen=True)
class Mismatches(_ByField):
    """The number of fields that differ. A string's fields are its letters."""

    def encoder(self, reference: Points, measures: Set[Measure]) -> Callable[[Points], Codes]:
        are_strings = holds_strings(reference)
        codes_of = _letter_coder(reference) if are_strings else level_coder(reference)
        return lambda points: Codes(codes_of(points))

    def block(self, left: Codes, right: Codes, pair: Pair) -> Array:
        return np.subtract(left.shape[1], _agreements(left, right), dtype=left.dtype)

    def diagonal(self, rows: Codes) -> Array:
        return np.zeros(rows.shape[0], rows.dtype)
