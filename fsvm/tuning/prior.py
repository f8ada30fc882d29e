"""A Cauchy prior that holds the factors of scaled columns together, unless the data insists.

With a factor for each column, tuning could fit the folds' noise. So a factor is penalised for
moving away from its *group*, which is the factors of the same `scaled(...)`. Its *deviation* d is
its move minus the group's median move, over `WIDTH`, and its penalty is `STRENGTH`·log(1 + d²).
That flattens as d grows, so a column that does matter can go far.
"""

from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm.tuning.expression import subkernels_of
from fsvm.tuning.parameters import ParameterSpace

# The strength is in units of the loss summed over the rows, so more rows outweigh the prior.
STRENGTH = 2.0
# The prior resists most when a factor has grown or shrunk e-fold relative to its group.
WIDTH = 1.0


@dataclass(frozen=True, eq=False)
class FactorPrior:
    """The prior. `moves` are the changes in the parameters' logarithms since the start.

    Attributes:
        groups: For each `scaled` feature, the indices in `moves` of the factors that are tuned.
    """

    groups: list[Array]

    def penalty(self, moves: Array) -> float:
        """The negative logarithm of the prior's density, but for a constant."""
        deviations = (_deviations(moves[places]) for places in self.groups)
        return sum(STRENGTH * float(np.log1p(d**2).sum()) for d in deviations)

    def gradient(self, moves: Array) -> Array:
        """The penalty's slope in each move."""
        gradient = np.zeros(len(moves))
        for places in self.groups:
            d = _deviations(moves[places])
            slopes = 2 * STRENGTH / WIDTH * d / (1 + d**2)
            # Moving a whole group changes no deviation, so its slopes must sum to 0.
            gradient[places] = slopes - slopes.mean()
        return gradient


def _deviations(moves: Array) -> Array:
    return np.asarray((moves - np.median(moves)) / WIDTH)


def factor_prior(space: ParameterSpace) -> FactorPrior:
    """The prior over the free factors of the task's kernel."""
    scaled = [each for each in subkernels_of(space.task.kernel) if each.has_factors]
    all_places = [np.array(subkernel.feature_places) for subkernel in scaled]
    free_places = [places[space.is_free[places]] for places in all_places]
    return FactorPrior([places for places in free_places if len(places)])
