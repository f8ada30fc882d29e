"""Choosing where the descent starts: at the caller's values, or where scan.py moves them.

The loss is flat around a kernel that is far too wide or too narrow, so the descent could not leave
it. `rescaled` multiplies such widths by powers of ten, and resets a C or an epsilon that is far
from its usual size. The *given* values are the caller's.
"""

from collections.abc import Iterator

import numpy as np

from fsvm._base.arrays import Array
from fsvm.tuning.objective import Objective, ParameterTrial
from fsvm.tuning.scan import rescaled


def other_starts(objective: Objective) -> Iterator[Array]:
    """Up to two starts to try besides the caller's, or none if no value needs rescaling.

    The nearer start moves a width just enough for the kernel to tell points apart. The further one
    moves it beyond that, which a target that varies quickly may need.
    """
    space = objective.space
    given = space.rounded(space.given_values)
    nearer = space.rounded(rescaled(objective, further=False))
    if np.array_equal(nearer, given):
        return
    yield nearer
    further = space.rounded(rescaled(objective, further=True))
    if not np.array_equal(further, nearer) and not np.array_equal(further, given):
        yield further


def is_better_start(objective: Objective, trial: ParameterTrial, best: ParameterTrial) -> bool:
    """Whether to start from `trial`, and not from the best start so far."""
    # The scan found the loss flat around the caller's values, and there the loss cannot tell a good
    # start from a bad one. So those values give way even to a trial whose summed loss is 1 higher.
    is_given = np.array_equal(best.values, objective.space.given_values)
    allowance = 1 / len(objective.sample) if is_given else 0.0
    return trial.loss.value < best.loss.value + allowance
