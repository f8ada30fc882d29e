"""The feature behind the periodic kernel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import dense
from fsvm.kernels.evaluation.measure import Feature, Reads
from fsvm.points.forms import Points
from fsvm.points.layouts import layout_of


@dataclass(frozen=True)
class Circle(Feature):
    """Each coordinate as a point on the unit circle, which it goes round once in every `period`."""

    period: float
    reads = Reads.NUMBERS

    def __repr__(self) -> str:
        return "periodic"

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        to_vectors = layout_of(reference).fixed_vectors(asker=self)

        def on_circles(points: Points) -> Array:
            # Taking the remainder first keeps the digits of a coordinate that is very large.
            phases = np.mod(dense(to_vectors(points)), self.period)
            angles = phases * (2 * np.pi / self.period)
            return np.concatenate([np.cos(angles), np.sin(angles)], axis=-1)

        return on_circles
