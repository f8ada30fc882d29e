"""The one evaluator of kernels on sets of points, for training, prediction and tuning alike.

A formula reads measures, such as distances, from a `Pair` (see measure.py). There are three steps:

1. `needs_of` runs the formula on a pair that only records which measures and features are read.
2. `prepare` does the work that belongs to each single point: it applies the features, and puts the
   points in the form that each measure wants. Each is done once, however many parts of the kernel
   mention it. The result, a `Prepared`, is called a side.
3. `block` runs the formula on two sides, and `diagonal` runs it on one side against itself.

Tuning evaluates many kernels on the same points, so it keeps the measures' matrices. Its sides
hold `MeasuredRows`, from which step 3 reads a measure where it would otherwise compute it.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self, TypeAlias, TypeVar

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, frozen
from fsvm._base.errors import BadPoint
from fsvm.kernels.evaluation.measure import (
    Feature,
    Formula,
    Measure,
    Pair,
    Reader,
    Reads,
    Rows,
    Values,
)
from fsvm.points.forms import Points

T = TypeVar("T")


@dataclass
class Needs(Pair):
    """What a formula reads. It is a pair that records each request, and answers with a dummy.

    A dict whose values are None stands for a set that keeps its order.

    Attributes:
        spaces: The measures that are read of the points themselves, grouped by `Measure.space`.
        features: For each feature, what is read of the points' images under it.
        diagonals: The kernels whose k(x, x) is read. Each comes after any that it reads itself.
    """

    spaces: dict[Hashable, dict[Measure, None]] = field(default_factory=dict)
    features: dict[Feature, "Needs"] = field(default_factory=dict)
    diagonals: dict[Formula, None] = field(default_factory=dict)

    def __getitem__(self, measure: Measure) -> Values:
        self.spaces.setdefault(measure.space, {})[measure] = None
        return _dummy_values()

    def on(self, feature: Feature) -> Pair:
        return self.features.setdefault(feature, Needs())

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        if kernel not in self.diagonals:
            # Running the kernel first records the diagonals that it reads ahead of its own.
            kernel.evaluate(self)
            self.diagonals[kernel] = None
        return _dummy_values(), _dummy_values()

    def measures(self) -> list[Measure]:
        """The measures that are read of the points themselves, and not through a feature."""
        return [measure for in_space in self.spaces.values() for measure in in_space]

    def readers(self) -> list[Reader]:
        """Every measure and feature, at any depth."""
        deeper = [reader for needs in self.features.values() for reader in needs.readers()]
        return [*self.measures(), *self.features, *deeper]

    def ways(self) -> set[Reads]:
        """Every way in which the points are read."""
        ways = {measure.reads for measure in self.measures()}
        for feature, inner in self.features.items():
            ways |= inner.ways() if feature.reads is None else {feature.reads}
        return ways


def _dummy_values() -> Array:
    """Values that any formula can take. With two, one that cannot handle arrays fails early."""
    return frozen(np.ones(2))


def needs_of(*kernels: Formula) -> Needs:
    """All that these kernels read."""
    needs = Needs()
    with np.errstate(all="ignore"):
        for kernel in kernels:
            kernel.evaluate(needs)
    return needs


@dataclass(frozen=True, eq=False)
class MeasuredRows:
    """A run of points from a set over which the measures have been computed already.

    Attributes:
        matrices: Each measure between all the points of the set.
        numbers: The row numbers of these points in the set.
    """

    matrices: Mapping[Measure, Array]
    numbers: range

    def __getitem__(self, rows: slice) -> Self:
        return replace(self, numbers=self.numbers[rows])

    @property
    def shape(self) -> tuple[int]:
        return (len(self.numbers),)

    @property
    def span(self) -> slice:
        """The row numbers as a slice, with which numpy gives a view and not a copy."""
        return slice(self.numbers.start, self.numbers.stop, self.numbers.step)

    def block(self, measure: Measure, other: "MeasuredRows") -> Array:
        """The measure between each of these points and each of the other's."""
        return self.matrices[measure][self.span, other.span]

    def diagonal(self, measure: Measure) -> Array:
        """The measure between each of these points and itself."""
        return self.matrices[measure].diagonal()[self.span]


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that a kernel needs of each point of a set. Indexing by row numbers gives a subset.

    Attributes:
        spaces: For each `Measure.space`, one of its measures, and the rows that they all share.
        features: For each feature, the points' images under it, prepared in their turn.
        diagonals: For each kernel whose k(x, x) is read, that value for each point.
    """

    spaces: Mapping[Hashable, tuple[Measure, Rows]]
    features: Mapping[Feature, "Prepared"]
    diagonals: Mapping[Formula, Array]

    def __getitem__(self, chosen: Array | slice) -> "Prepared":
        return Prepared(
            {space: (measure, rows[chosen]) for space, (measure, rows) in self.spaces.items()},
            {feature: images[chosen] for feature, images in self.features.items()},
            {kernel: values[chosen] for kernel, values in self.diagonals.items()},
        )

    def __len__(self) -> int:
        # Every space and every feature has a row for each point, so the first one will do.
        for _, rows in self.spaces.values():
            return int(rows.shape[0])
        return len(next(iter(self.features.values())))

    def narrowed(self) -> "Prepared":
        """These points in float32, which is quicker to train on, wherever that is possible."""
        spaces = {
            space: (measure, measure.narrowed(rows))
            for space, (measure, rows) in self.spaces.items()
        }
        features = {feature: images.narrowed() for feature, images in self.features.items()}
        diagonals = {kernel: values.astype("float32") for kernel, values in self.diagonals.items()}
        return Prepared(spaces, features, diagonals)

    @property
    def cost(self) -> float:
        """Roughly, the nanoseconds that one float32 kernel value takes on one core."""
        own = sum(costs.FORMULA + measure.cost(rows) for measure, rows in self.spaces.values())
        return own + sum(images.cost for images in self.features.values())


Preparer: TypeAlias = Callable[[Points], Prepared]


def prepare(kernel: Formula, reference: Points) -> tuple[Prepared, Preparer]:
    """The reference points prepared, and a function that prepares others to be compared with them.

    The reference decides whatever both sides must agree on, such as how categories are numbered.
    """
    with np.errstate(all="ignore"):
        return _prepare(needs_of(kernel), reference)


def _prepare(needs: Needs, reference: Points) -> tuple[Prepared, Preparer]:
    """`prepare`, for one level of features. It calls itself on the images under each feature."""
    encoders = {}
    for space, measures in needs.spaces.items():
        first = next(iter(measures))
        encoders[space] = first.encoder(reference, measures.keys())
    image_maps = {feature: feature.encoder(reference) for feature in needs.features}

    reference_images: dict[Feature, Prepared] = {}
    preparers: dict[Feature, Preparer] = {}
    for feature, images_of in image_maps.items():
        prepare_images = partial(_prepare, needs.features[feature])
        reference_images[feature], preparers[feature] = naming_feature(
            feature, prepare_images, images_of(reference)
        )

    def side_of(points: Points, images: Mapping[Feature, Prepared]) -> Prepared:
        rows = {space: encode(points) for space, encode in encoders.items()}
        return assembled(needs, rows, images)

    def prepare_others(points: Points) -> Prepared:
        with np.errstate(all="ignore"):
            images = {
                feature: naming_feature(feature, preparers[feature], images_of(points))
                for feature, images_of in image_maps.items()
            }
            return side_of(points, images)

    return side_of(reference, reference_images), prepare_others


def assembled(
    needs: Needs, rows: Mapping[Hashable, Rows], images: Mapping[Feature, Prepared]
) -> Prepared:
    """The side with these rows for each space and images for each feature, and its diagonals."""
    spaces = {
        space: (next(iter(measures)), rows[space]) for space, measures in needs.spaces.items()
    }
    side = Prepared(spaces, images, diagonals={})
    # A diagonal may read those before it, so they are added one at a time.
    for kernel in needs.diagonals:
        side = replace(side, diagonals={**side.diagonals, kernel: diagonal(kernel, side)})
    return side


def naming_feature(feature: Feature, step: Callable[[Points], T], images: Points) -> T:
    """`step(images)`, whose errors say which feature the points came through."""
    try:
        return step(images)
    except BadPoint as error:
        raise BadPoint(f"in {feature!r:.100}, {error.template}", error.row) from None
    except ValueError as error:
        # A subclass may be caught by its type, so it must pass unchanged.
        if type(error) is not ValueError:
            raise
        raise ValueError(f"in {feature!r:.100}, {error}") from None


class _BlockPair(Pair):
    """Each point on the left against each on the right. Every measure is found at most once."""

    def __init__(self, left: Prepared, right: Prepared) -> None:
        self._left = left
        self._right = right
        self._measured: dict[Measure, Array] = {}
        self._images: dict[Feature, Pair] = {}

    def __getitem__(self, measure: Measure) -> Values:
        if measure not in self._measured:
            _, left = self._left.spaces[measure.space]
            _, right = self._right.spaces[measure.space]
            if isinstance(left, MeasuredRows):
                values = left.block(measure, right)
            else:
                values = measure.block(left, right, self)
            self._measured[measure] = frozen(values)
        return self._measured[measure]

    def on(self, feature: Feature) -> Pair:
        if feature not in self._images:
            left = self._left.features[feature]
            right = self._right.features[feature]
            self._images[feature] = _BlockPair(left, right)
        return self._images[feature]

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        """k(x, x) as a column and k(y, y) as a row, so that they broadcast against a block."""
        return self._left.diagonals[kernel][:, None], self._right.diagonals[kernel]


@dataclass
class _DiagonalPair(Pair):
    """Each point of one side against itself."""

    side: Prepared

    def __getitem__(self, measure: Measure) -> Values:
        _, rows = self.side.spaces[measure.space]
        is_measured = isinstance(rows, MeasuredRows)
        return frozen(rows.diagonal(measure) if is_measured else measure.diagonal(rows))

    def on(self, feature: Feature) -> Pair:
        return _DiagonalPair(self.side.features[feature])

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        return self.side.diagonals[kernel], self.side.diagonals[kernel]


def block(kernel: Formula, left: Prepared, right: Prepared) -> Array:
    """k(x, y) for each x on the left and y on the right. Values may be non-finite."""
    with np.errstate(all="ignore"):
        return np.asarray(kernel.evaluate(_BlockPair(left, right)))


def diagonal(kernel: Formula, side: Prepared) -> Array:
    """k(x, x) for each x. Values may be non-finite."""
    with np.errstate(all="ignore"):
        return np.asarray(kernel.evaluate(_DiagonalPair(side)))
