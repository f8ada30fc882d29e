"""svm-scale's range files, which let test data be scaled just as the training data was.

The part about the targets is there only if they were scaled:

    y
    <lower limit> <upper limit>
    <least target> <greatest target>
    x
    <lower limit> <upper limit>
    <index> <least value> <greatest value>      (a line for each feature, by increasing index)
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike, read_text
from fsvm.cli.record import RECORD_PREFIX
from fsvm.io.libsvm.data import exact_text

# Indices are read as floats, which hold every integer below this exactly.
INDEX_LIMIT = 1e15
# The part about the targets is "y" and four numbers.
TARGET_WORDS = 5


class Interval(NamedTuple):
    lower: float
    upper: float


class TargetRange(NamedTuple):
    """The interval that the targets are mapped to, and the one that they were seen to span."""

    limits: Interval
    seen: Interval


@dataclass(frozen=True, eq=False)
class Ranges:
    """The contents of a range file.

    Attributes:
        limits: The interval that every feature is mapped to.
        indices: The features' indices, in increasing order.
        least: The least value of each of those features.
        greatest: The greatest value of each.
        targets: How the targets are scaled, if they are.
    """

    limits: Interval
    indices: Array
    least: Array
    greatest: Array
    targets: TargetRange | None


def ranges_text(ranges: Ranges) -> str:
    features = zip(ranges.indices, ranges.least, ranges.greatest, strict=True)
    about_features = "x\n" + _line(ranges.limits) + "".join(map(_line, features))
    if ranges.targets is None:
        return about_features
    return "y\n" + _line(ranges.targets.limits) + _line(ranges.targets.seen) + about_features


def _line(numbers: Iterable[float]) -> str:
    return " ".join(map(exact_text, numbers)) + "\n"


def read_ranges(path: PathLike) -> Ranges:
    """The ranges in a file, or a FormatError."""
    text, _, _ = read_text(path).partition(RECORD_PREFIX)
    try:
        ranges = _parse(text.split())
    except ValueError:
        raise FormatError(f"{path} is not a range file, or is cut short") from None
    if not ranges.limits.lower < ranges.limits.upper:
        raise FormatError(f"{path}: the features' lower limit must be below the upper")
    if (ranges.least > ranges.greatest).any():
        raise FormatError(f"{path}: a feature's least value is above its greatest")
    if ranges.targets is not None:
        limits, seen = ranges.targets
        if not -np.inf < limits.lower < limits.upper < np.inf:
            raise FormatError(
                f"{path}: the targets' limits must be finite, and the lower below the upper"
            )
        if not -np.inf < seen.lower <= seen.upper < np.inf:
            raise FormatError(
                f"{path}: the least and greatest targets must be finite, and in that order"
            )
    return ranges


def is_range_file(path: Path) -> bool:
    """Whether the file holds ranges. Their second line has two numbers, unlike a column named x."""
    read_ranges(path)
    lines = read_text(path).splitlines()
    return len(lines) > 1 and len(lines[1].split()) == 2


def _parse(words: list[str]) -> Ranges:
    """The ranges in the words of a file, which are laid out as the module's docstring shows.

    Any fault is a ValueError, be it a word that is no number or a wrong count of numbers.
    """
    targets = None
    if words[:1] == ["y"]:
        lower, upper, smallest, largest = np.array(words[1:TARGET_WORDS], dtype=float)
        targets = TargetRange(limits=Interval(lower, upper), seen=Interval(smallest, largest))
        words = words[TARGET_WORDS:]
    heading, *rest = words
    numbers = np.array(rest, dtype=float)
    lower, upper = numbers[:2]
    indices, least, greatest = numbers[2:].reshape(-1, 3).T
    if not _are_indices(indices) or heading != "x" or not np.isfinite(numbers).all():
        raise ValueError("the part about the features is faulty")
    return Ranges(Interval(lower, upper), indices.astype(np.int64), least, greatest, targets)


def _are_indices(numbers: Array) -> bool:
    """Whether the numbers are whole, in range, and increasing."""
    are_whole = (numbers % 1 == 0).all()
    are_in_range = ((numbers >= 0) & (numbers < INDEX_LIMIT)).all()
    return bool(are_whole and are_in_range and (np.diff(numbers) > 0).all())
