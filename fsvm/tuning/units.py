"""The natural sizes of C and epsilon, which depend on the units of the targets and of the kernel.

An output is a sum of terms β·k(x, y), with |β| at most C. So C is naturally measured in units of
the targets' spread over k(x, x), and epsilon in units of the targets' spread.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.svm.data import Data

# A usual epsilon is the targets' spread divided by this.
SPREADS_PER_EPSILON = 10
# Beyond this many of its units, a larger C only makes the fits slower.
LARGEST_C = 300


def diagonal_size(K: Array) -> float:
    """The mean size of k(x, x), or 1 if that is 0, so that it can be divided by."""
    return float(np.abs(K.diagonal()).mean()) or 1.0


def target_spread(sample: Data, *, regresses: bool) -> float:
    """The targets' standard deviation, or 1 if that is 0. The targets of classes are ±1."""
    if not regresses:
        return 1.0
    return float(sample.targets.astype(float).std()) or 1.0


def usual_values(spread: float, K: Array) -> dict[str, float]:
    """The values of C and epsilon that suit most problems, for this `target_spread`."""
    return {"C": spread / diagonal_size(K), "epsilon": spread / SPREADS_PER_EPSILON}


def largest_c(spread: float, K: Array) -> float:
    """The cap, above which the descent does not raise C."""
    return LARGEST_C * spread / diagonal_size(K)
