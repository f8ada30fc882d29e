"""What the three tasks with a parameter ν share.

Each fixes the sum of its multipliers α at a share ν of the sum of their upper bounds. So at most
that share of the points can be at their bound, which the points with slack are. And at least that
share must have α > 0, which makes them support vectors (Schölkopf and others, 2000).
"""

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array


def check_nu(nu: float) -> None:
    """Raise unless 0 < ν ≤ 1."""
    if checks.positive("nu", nu) > 1:
        raise ValueError(f"nu is a share, so it must be at most 1, not {nu}")


def with_absolute_sum(guess: Array, total: float) -> Array:
    """The guess, scaled so that Σ|β| is `total`. A guess of zeros stays as it is.

    An earlier model's coefficients show which points matter, but may be on quite another scale.
    A task with ν fixes Σ|β|, so it rescales them before it resumes from them.
    """
    current = np.abs(guess).sum()
    if current == 0:
        return guess
    return np.asarray(guess * (total / current))
