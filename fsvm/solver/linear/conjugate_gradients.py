"""The method of conjugate gradients, which solves A·x = r knowing only how to multiply by A.

A must be symmetric and positive definite. The answer is only a direction for a Newton step, which
later steps will correct, so a rough one will do. That is known as an inexact Newton method.
"""

from collections.abc import Callable

import numpy as np

from fsvm._base.arrays import Array

# The method ends when the residual r − A·x has shrunk to this share of its first length.
RESIDUAL_LEFT = 0.3

# It also ends after this many steps, since any of its iterates is a direction of descent.
MOST_STEPS = 200


def conjugate_gradients(times: Callable[[Array], Array], right_side: Array) -> Array:
    """Roughly, the x for which times(x) = right_side."""
    x = np.zeros_like(right_side)
    residual = right_side.copy()
    direction = right_side.copy()
    squared_residual = right_side @ right_side
    goal = RESIDUAL_LEFT**2 * squared_residual
    for _ in range(MOST_STEPS):
        # The test is negated so that a NaN ends the loop too.
        if not squared_residual > goal:
            break
        image = times(direction)
        length = squared_residual / (direction @ image)
        x += length * direction
        residual -= length * image
        previous_squared_residual = squared_residual
        squared_residual = residual @ residual
        direction *= squared_residual / previous_squared_residual
        direction += residual
    return x
