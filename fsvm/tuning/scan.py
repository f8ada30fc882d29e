"""A start from which the gradient is of use.

A kernel that is far too wide or too narrow gives every pair of points the same value. The loss is
flat there, so such widths are first moved to where the kernel tells pairs apart.
"""

from contextlib import suppress
from functools import reduce

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.prepared import needs_of
from fsvm.kernels.family import Member
from fsvm.kernels.kernel import Kernel, On
from fsvm.tuning.expression import count, parts_of, refilled
from fsvm.tuning.objective import Objective
from fsvm.tuning.quantities import Quantities, matrix_of

ROWS = 100
POWERS = np.array([1, -1, 2, -2, 3, -3, 4, -4, 6, -6, 8, -8, 10, -10, 12, -12]) / 2  # of ten
CLEAR = 0.03  # a contrast that needs no scan
FLAT, ENOUGH = 0.2, 0.6  # of the best contrast: a width below the first is moved to the second
FURTHER = 1  # a power of ten
FAR = 30  # C and epsilon are moved if they are this many times their usual size, or that small


def _contrast(kernel: Kernel, known: Quantities) -> float:
    """How much the values between different points vary, beside the size of the diagonal."""
    known.keep_only(needs_of(kernel))
    values = matrix_of(kernel, known)
    others = values[np.triu_indices(len(values), 1)]
    spread = np.abs(others - np.median(others)).mean()
    return float(spread / (np.abs(values.diagonal()).mean() or 1))


def _widths(kernel: Kernel, at: int, free: Array) -> list[list[int]]:
    """The groups of parameters that may set one formula's width: its own, then its features'."""
    parts = parts_of(kernel)
    leaf = parts[at]
    own = [[place] for place in range(leaf.first, leaf.first + count(leaf.kernel))]
    around = [
        list(part.feature_places)
        for part in parts[:at]
        if isinstance(part.kernel, On)
        and part.first <= leaf.first <= part.feature_places.start
        and part.kernel.feature in leaf.features
    ]
    groups = ([place for place in group if free[place]] for group in own + around)
    return [group for group in groups if group]


def rescaled(objective: Objective, values: Array, free: Array, further: bool) -> Array:
    """The values, with those that are plainly of the wrong size brought near the right one.

    A width moves just enough to give contrast, or `further`, for a target that varies quickly.
    """
    kernel, sample = objective.task.kernel, objective.sample
    known = Quantities(sample.points[np.arange(0, len(sample), len(sample) // ROWS + 1)])

    def contrast(at: int, trial: Array) -> float:
        with suppress(ValueError):  # a formula may refuse such values
            leaf = parts_of(refilled(kernel, trial))[at]
            return _contrast(reduce(On, reversed(leaf.features), leaf.kernel), known)
        return 0.0

    leaves = [at for at, part in enumerate(parts_of(kernel)) if isinstance(part.kernel, Member)]
    groups = [(at, group) for at in leaves for group in _widths(kernel, at, free)]
    for at, group in groups:
        if (now := contrast(at, values)) < CLEAR:
            trials = values * 10.0 ** np.outer(POWERS, np.isin(range(len(values)), group))
            found = np.array([contrast(at, trial) for trial in trials])
            if now < FLAT * found.max():
                nearest = np.argmax(found >= ENOUGH * found.max())
                onward = FURTHER * np.sign(POWERS[nearest]) * further
                values = trials[nearest] * 10.0 ** (onward * np.isin(range(len(values)), group))
    height = np.abs(matrix_of(refilled(kernel, values), known).diagonal()).mean() or 1.0
    spread = (sample.targets.astype(float).std() or 1.0) if objective.task.regresses else 1.0
    usual, values = [spread / height, spread / 10][: 1 + objective.task.regresses], values.copy()
    for place, size in enumerate(usual, len(values) - len(usual)):
        if free[place] and not size / FAR < values[place] < size * FAR:
            values[place] = size
    return values
