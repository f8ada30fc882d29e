"""The measures' matrices over a sample, kept from one round of tuning to the next.

Most of a kernel's cost is in its measures, such as distances and dot products, and most parameters
do not change those. The store computes each such matrix once. It gives sides that the ordinary
evaluator (kernels/evaluation/prepared.py) takes, so that only the formula is run again.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array, frozen
from fsvm._base.matrices import is_sparse
from fsvm.kernels.evaluation.measure import Feature, Measure, Pair, Values
from fsvm.kernels.evaluation.prepared import (
    MeasuredRows,
    Needs,
    Prepared,
    assembled,
    needs_of,
    prepare,
)
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix.tiles import Checkpoint, Tile, kernel_square, map_upper_tiles
from fsvm.points.forms import Points


class _Mark(Feature):
    """The identity, as a feature that singles out one part of a kernel.

    `MeasureStore.prepared` can give a marked part altered measures. factor_slopes.py uses that to
    take a finite difference in a measure for that part alone.
    """

    reads = None

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """The map from points to their images, which for a mark changes nothing."""
        return lambda points: points


MARK: Feature = _Mark()


@dataclass(frozen=True)
class _BareMeasure(Kernel):
    """The kernel whose value is just a measure, by which the evaluator computes that measure."""

    measure: Measure

    def evaluate(self, pair: Pair) -> Values:
        return pair[self.measure]


class Unscaled(NamedTuple):
    """What a feature with factors would give if every factor were 1.

    Attributes:
        images: The mapped points.
        factor_of_column: For each of their columns, the index of the factor that multiplies it.
    """

    images: Points
    factor_of_column: Array


class MeasureStore:
    """A cache of each measure between all the points, and of such a store for each feature.

    `checkpoint` is called before each piece of long work, and ends it if the time has run out.
    """

    def __init__(self, points: Points, checkpoint: Checkpoint) -> None:
        self.points = points
        self.checkpoint = checkpoint
        self._matrices: dict[Measure, Array] = {}
        self._stores: dict[Feature, MeasureStore] = {}
        self._unscaled: dict[Feature, Unscaled] = {}

    def __len__(self) -> int:
        return int(self.points.shape[0])

    def of_rows(self, rows: Array) -> "MeasureStore":
        """The store of some of the points, which takes their images from this one where it can."""
        return _StoreOfRows(self, rows)

    def matrix(self, measure: Measure) -> Array:
        """The measure between all the points."""
        if measure not in self._matrices:
            self.checkpoint()
            kernel = _BareMeasure(measure)
            side, _ = prepare(kernel, self.points)
            values = kernel_square(kernel, side, checkpoint=self.checkpoint)
            self._matrices[measure] = frozen(values)
        return self._matrices[measure]

    def on(self, feature: Feature) -> "MeasureStore":
        """The store of the points' images under the feature."""
        if feature not in self._stores:
            # An overflow is reported later, as that of the kernel.
            with np.errstate(all="ignore"):
                self._stores[feature] = MeasureStore(self._images(feature), self.checkpoint)
        return self._stores[feature]

    def through(self, features: Iterable[Feature]) -> "MeasureStore":
        """The store of the images under each of these features in turn."""
        store = self
        for feature in features:
            store = store.on(feature)
        return store

    def _images(self, feature: Feature) -> Points:
        """The points' images under the feature, from the cached unscaled ones if possible."""
        if not feature.has_factors or is_sparse(self.points):
            return feature.encoder(self.points)(self.points)
        # The factors change in every round, but the table need only be read once.
        unscaled = self.unscaled(feature)
        factors = np.array([parameter.value for parameter in feature.all_parameters()])
        images: Array = np.asarray(unscaled.images) * factors[unscaled.factor_of_column]
        return images

    def unscaled(self, feature: Feature) -> Unscaled:
        """The images under a feature that has factors, before those are applied."""
        plain = feature.with_values(repeat(1.0))
        if plain not in self._unscaled:
            images = plain.encoder(self.points)(self.points)
            self._unscaled[plain] = Unscaled(images, plain.factor_places(self.points))
        return self._unscaled[plain]

    def keep_only(self, needs: Needs) -> None:
        """Forget the matrices and images that these needs do not include, to bound the memory."""
        for measure in self._matrices.keys() - needs.measures():
            del self._matrices[measure]
        for feature in self._stores.keys() - needs.features.keys():
            del self._stores[feature]
        for feature, store in self._stores.items():
            store.keep_only(needs.features[feature])

    def prepared(
        self, needs: Needs, alter_marked: Callable[[MeasuredRows], MeasuredRows] = lambda rows: rows
    ) -> Prepared:
        """The points as a side for `block`, whose measures are read from this store.

        Everything is computed here, so that the threads which share the side only read.

        Args:
            needs: What the kernels that will be evaluated read.
            alter_marked: A function that alters the stored measures, for a finite difference.
                Only a part `kernel.on(MARK)` reads the altered ones, and the other parts read the
                true ones. A marked part must have no features of its own.
        """
        self.checkpoint()
        images = {}
        for feature, inner in needs.features.items():
            if feature is MARK:
                rows = alter_marked(self._rows(inner))
                images[feature] = assembled(inner, dict.fromkeys(inner.spaces, rows), images={})
            else:
                images[feature] = self.on(feature).prepared(inner, alter_marked)
        return assembled(needs, dict.fromkeys(needs.spaces, self._rows(needs)), images)

    def _rows(self, needs: Needs) -> MeasuredRows:
        """All the points, in the form that reads the needed measures from the stored matrices."""
        matrices = {measure: self.matrix(measure) for measure in needs.measures()}
        return MeasuredRows(matrices, numbers=range(len(self)))


class _StoreOfRows(MeasureStore):
    """The store of a batch. Images that no parameter changes are found once, for all batches."""

    def __init__(self, whole: MeasureStore, rows: Array) -> None:
        super().__init__(whole.points[rows], whole.checkpoint)
        self.whole = whole
        self.rows = rows

    def on(self, feature: Feature) -> MeasureStore:
        is_constant = not any(parameter.is_continuous for parameter in feature.all_parameters())
        if feature not in self._stores and is_constant:
            self._stores[feature] = self.whole.on(feature).of_rows(self.rows)
        return super().on(feature)

    def unscaled(self, feature: Feature) -> Unscaled:
        images, factor_of_column = self.whole.unscaled(feature)
        return Unscaled(images[self.rows], factor_of_column)


def kernel_matrix(kernel: Kernel, store: MeasureStore) -> Array:
    """The kernel between all the store's points. The store then holds just what that reads."""
    needs = needs_of(kernel)
    store.keep_only(needs)
    side = store.prepared(needs)
    K = np.empty((len(store), len(store)))

    def fill(tile: Tile) -> None:
        store.checkpoint()
        tile.write_with_mirror(K, require_finite(kernel, tile.values_of(kernel)))

    map_upper_tiles(fill, side)
    return K
