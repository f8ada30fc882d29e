"""The checkpoints of tiles.py, and the square matrix that calls them."""

from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.prepared import Prepared
from fsvm.kernels.kernel import Kernel
from fsvm.matrix.tiles import Checkpoint, kernel_square, never_stop

__all__ = ["Checkpoint", "never_stop", "stoppable_square"]


def stoppable_square(kernel: Kernel, side: Prepared, checkpoint: Checkpoint) -> Array:
    return kernel_square(kernel, side, checkpoint=checkpoint)
