"""A user's feature that maps many points at once, as an embedding model does."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import spans
from fsvm._base.errors import KernelError, blamed
from fsvm._base.matrices import is_sparse
from fsvm.kernels.evaluation.functions import FeatureFunction
from fsvm.kernels.evaluation.measure import Feature
from fsvm.points.forms import (
    Point,
    Points,
    as_given,
    as_points,
    each_point,
    holds_whole_objects,
)
from fsvm.points.layouts import layout_of
from fsvm.points.table import Table

# A block has at most this many points. That repays the cost of a call, and bounds its memory.
BLOCK_ROWS = 256


@schema.pickled_as("batched_feature")
class BatchedFeature(FeatureFunction):
    """A function of a block of points, which gives an image for each."""

    # The function cannot take a point by itself, so a single point is made into a block.
    __call__ = Feature.__call__
    both = Feature.both

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        layout = layout_of(reference[:1])
        frame = reference.frame if isinstance(reference, Table) else None

        def images_of(points: Points) -> Points:
            points = layout.as_in_training(points)
            if isinstance(points, Table):
                # A model keeps no list of levels, so a category's codes would vary with the block.
                points = replace(points, frame=frame, categorical=(), categories=())
            return self._images(points)

        return images_of

    def _computed(self, points: Points) -> list[Point]:
        images = []
        for span in spans(points.shape[0], BLOCK_ROWS):
            # Taking rows by their numbers copies them, so the function may write to its block.
            images += self._of_block(points[np.arange(span.start, span.stop)])
        return images

    def _of_block(self, block: Points) -> list[Point]:
        """The function's images of one block, if there is one for each point."""
        with blamed(f"feature {self}"):
            result = self.function(_as_users_block(block))
            images = _rows_of(result)
        if images is None or len(images) != block.shape[0]:
            found = f"a {type(result).__name__}" if images is None else f"{len(images)} rows"
            raise KernelError(
                f"the batched feature {self.name} gave {found} for {block.shape[0]} points, but "
                "must give one row for each; if it takes a single point, leave out batched=True"
            )
        return images


def _as_users_block(block: Points) -> object:
    """An array, a sparse matrix or a data frame as it is, and any other points as a list."""
    is_records = isinstance(block, Table) and block.frame is None
    return list(each_point(block)) if is_records or holds_whole_objects(block) else as_given(block)


def _rows_of(result: object) -> list[Point] | None:
    """The images in a function's result, or None if it is no sequence of them."""
    if isinstance(result, list | tuple):
        return list(result)
    is_one_value = np.isscalar(result) or getattr(result, "shape", None) == ()
    if result is None or is_one_value or isinstance(result, Mapping):
        return None
    images = as_points(result)
    # A model may write its next block's images into the same array.
    is_array = isinstance(images, np.ndarray) or is_sparse(images)
    return list(each_point(images[np.arange(images.shape[0])] if is_array else images))
