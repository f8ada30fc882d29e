"""What the finite differences of slopes.py and factor_slopes.py start from."""

from dataclasses import dataclass

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import Kernel
from fsvm.matrix.tiles import Tile
from fsvm.tuning.store import MeasureStore

# With this relative step, a formula's curvature and its rounding do about equally little harm.
STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Linearization:
    """A loss near one kernel, to first order: a change dK in the matrix changes it by Σ Wᵢⱼ·dKᵢⱼ.

    This is all that the slopes of the parameters need to know of a loss.

    Attributes:
        kernel: The kernel at which the slopes are wanted.
        store: The points, and the measures between them.
        K: The kernel's matrix over those points.
        W: The loss's slope in each entry of K. It must be symmetric.
    """

    kernel: Kernel
    store: MeasureStore
    K: Array
    W: Array

    def values_of(self, kernel: Kernel, tile: Tile) -> Array:
        """Any kernel's values on a tile. Those of our own kernel need not be computed again."""
        return self.K[tile.cells] if kernel == self.kernel else tile.values_of(kernel)
