"""Computing a user's feature only once for each point, in a call that makes many fits.

A fit looks at its points several times, and a calibration, a tuning or a search makes many fits on
overlapping rows. None of them need know that a feature is costly. While such a call lasts, each
image is kept under a hash of its point's content. So it is found again however the rows were
sampled, split or copied, and is computed anew if a layer has changed the point.

The cache belongs to the call, and not to the feature. So no model holds it, and nothing is stale if
the user changes the function or the points between two calls.
"""

import hashlib
import io
import pickle
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from fsvm._base.matrices import is_sparse
from fsvm.points.forms import Point, Points, each_point

# The images that are kept take about this many bytes at most.
MOST_BYTES = 10**9

# Tuning tries new parameters for a feature in every round, and seldom goes back to old ones. So
# only this many features are kept. A kernel is unlikely to have more.
MOST_FEATURES = 32

# A key, its place in a dict and the object that holds an image take about this many bytes.
ENTRY_BYTES = 300

# This gives the image of each of some points.
Compute: TypeAlias = Callable[[Points], list[Point]]


@dataclass
class _Images:
    """One feature's images, by the keys of their points, and roughly how many bytes they take."""

    by_key: dict[Hashable, Point] = field(default_factory=dict)
    size: int = 0


class _Cache:
    """The images under each feature. The feature that was used last comes last."""

    def __init__(self) -> None:
        self._features: dict[Hashable, _Images] = {}
        # An object that is known by its id is kept alive, so that no other can take that id.
        self._alive: dict[int, object] = {}

    def images(self, feature: Hashable, compute: Compute, points: Points) -> list[Point]:
        """The image of each point. Only the distinct points that are new go to `compute`."""
        kept = self._features.pop(feature, _Images())
        self._features[feature] = kept
        keys = [self._key(point) for point in each_point(points)]
        new_rows = {key: row for row, key in enumerate(keys) if key not in kept.by_key}
        rows = np.fromiter(new_rows.values(), int)
        new = dict(zip(new_rows, compute(points[rows]), strict=True)) if new_rows else {}
        images = [new[key] if key in new else kept.by_key[key] for key in keys]
        self._keep(kept, new)
        return images

    def clear(self) -> None:
        self._features.clear()
        self._alive.clear()

    def _keep(self, kept: _Images, new: dict[Hashable, Point]) -> None:
        """Add to a feature's images if they fit, and forget the oldest features to make room."""
        size = kept.size + sum(map(_bytes_of, new.values()))
        if size <= MOST_BYTES:
            kept.by_key.update(new)
            kept.size = size
        while (
            len(self._features) > MOST_FEATURES
            or sum(each.size for each in self._features.values()) > MOST_BYTES
        ):
            del self._features[next(iter(self._features))]

    def _key(self, point: Point) -> Hashable:
        """A small value that two points share only if a function could not tell them apart."""
        if type(point) is np.ndarray and point.dtype.kind == "f":
            # This is the usual case, and is several times quicker than pickling.
            return point.dtype, point.shape, hashlib.sha256(point.tobytes()).digest()
        if is_sparse(point) and getattr(point, "format", None) == "csr":
            # Its own pickle would hold flags that scipy sets as it goes.
            point = (point.shape, point.data, point.indices.astype(int), point.indptr.tolist())
        buffer = io.BytesIO()
        try:
            _ContentPickler(buffer, self._identity).dump(point)
        except (pickle.PicklingError, AttributeError, TypeError, ValueError, RuntimeError):
            return self._identity(point)
        return hashlib.sha256(buffer.getbuffer()).digest()

    def _identity(self, value: object) -> int:
        self._alive[id(value)] = value
        return id(value)


class _ContentPickler(pickle.Pickler):
    """It writes a point's content, but only the identity of an object that equals no other."""

    def __init__(self, buffer: io.BytesIO, identity: Callable[[object], int]) -> None:
        # Later protocols also write whether an array is read-only.
        super().__init__(buffer, protocol=4)
        # This turns off pickle's memo, so that it does not matter which parts are one object.
        self.fast = True
        self._identity = identity

    def reducer_override(self, value: object) -> Any:
        kind: Any = type(value)
        if kind.__eq__ is not object.__eq__ or value is int:
            return NotImplemented
        return int, (self._identity(value),)


def _bytes_of(image: Point) -> int:
    """Roughly, the memory that keeping an image takes. Objects within others are not counted."""
    if is_sparse(image):
        # Each value has a column number beside it.
        return ENTRY_BYTES + 2 * int(image.data.nbytes)
    return ENTRY_BYTES + (image.nbytes if isinstance(image, np.ndarray) else sys.getsizeof(image))


# Each thread has its own value, which is None outside a call that trains.
_cache: ContextVar[_Cache | None] = ContextVar("images", default=None)


def remembered(feature: Hashable, compute: Compute, points: Points) -> list[Point]:
    """`compute(points)`, without computing again what the present call knows of this feature."""
    cache = _cache.get()
    return compute(points) if cache is None else cache.images(feature, compute, points)


@contextmanager
def remembering_images() -> Iterator[None]:
    """Keep the images under users' features until the outermost such block ends."""
    token = _cache.set(_cache.get() or _Cache())
    try:
        yield
    finally:
        _cache.reset(token)


@contextmanager
def forgetting_images() -> Iterator[None]:
    """Share no image with this block or across it, since it may change what a feature does.

    A user's learner may train an embedding in place, in each fold.
    """
    if cache := _cache.get():
        cache.clear()
    token = _cache.set(None)
    try:
        yield
    finally:
        _cache.reset(token)
