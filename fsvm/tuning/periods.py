"""Finding the parameters that are periods, and steps small enough to keep them in phase.

As a width grows, each kernel value goes on moving the way that it began. As a period grows, the
values between points that are many cycles apart rise and fall, and the slope soon says nothing. A
step that suits a width would lose a period that was right.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.tuning.widths import Width

# A step is out of phase if more than this share of the kernel's change is against its slope.
CONTRARY_SHARE = 0.05
# A period takes this many rounds to make the largest step that is in phase.
ROUNDS_IN_PHASE = 4
# This move is in phase for up to a million cycles, so its change shows the slope.
LEAST_MOVE = 1e-7


def step_sizes(widths: list[Width], values: Array, usual: float) -> Array:
    """For each parameter, the size of its steps. Only a period's is below the usual one."""
    sizes = np.full(len(values), usual)
    for width in widths:
        try:
            move = _largest_move_in_phase(width, values, usual)
        except ValueError:
            # The formula refuses a larger value, so this parameter is bounded, and is no period.
            continue
        if move < usual:
            sizes[width.places] = np.minimum(sizes[width.places], move / ROUNDS_IN_PHASE)
    return sizes


def next_strides(strides: Array, keeps_its_way: Array) -> Array:
    """By how much to multiply each step size.

    A period whose slope keeps its sign has far to go. So its steps double, as long as they stay in
    phase, and are small again as soon as the slope turns.
    """
    return np.where(keeps_its_way, np.minimum(2 * strides, ROUNDS_IN_PHASE), 1)


def _largest_move_in_phase(width: Width, values: Array, move: float) -> float:
    """The move, halved until the kernel's values change in the way that their slopes foretell."""
    K = width.matrix_at(values)

    def change_after(move: float) -> Array:
        return width.matrix_at(width.times(np.exp(move), values)) - K

    slopes = change_after(LEAST_MOVE)
    while move > LEAST_MOVE:
        change = change_after(move)
        contrary = change[change * slopes < 0]
        if np.abs(contrary).sum() <= CONTRARY_SHARE * np.abs(change).sum():
            break
        move /= 2
    return move
