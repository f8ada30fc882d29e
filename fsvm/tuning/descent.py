"""Gradient descent on the logarithms of the parameters.

The loss has a kink wherever a coefficient meets its bound, which stops methods with a line search
early. Adam (adam.py) has none. Around it are the choice of a start (start.py), a prior on the
columns' factors (prior.py), and the bounds on the parameters, which are kept here.

Terms:
- A *round* is one step of the descent, and a *trial* is some values with the loss there.
- *Moves* are the changes in the parameters' logarithms since the start, so the values are
  start·exp(moves). `proposed` holds the moves as they would be after the next step.
- A parameter's *place* is its index in the vector of all the parameters' values.
- A parameter is *free* if tuning may change it.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.solver.limits import Limits
from fsvm.tuning.adam import Adam, falling_step_size
from fsvm.tuning.objective import Objective, ParameterTrial
from fsvm.tuning.parameters import ParameterSpace
from fsvm.tuning.prior import factor_prior
from fsvm.tuning.start import is_better_start, other_starts
from fsvm.tuning.units import largest_c

# With this step in its logarithm, a parameter changes by about a third in a round.
LARGEST_STEP = 0.3


class Round(NamedTuple):
    """Values that were tried, their held-out loss, and the prior's penalty. Both are per row."""

    values: Array
    loss: float
    penalty: float = 0.0


def descend(objective: Objective, rounds: int, limits: Limits) -> Iterator[Round]:
    """Yield each start that is tried, and then each round, until they run out.

    The loss may rise in a round, so the caller should keep the best and not the last.

    Raises:
        OutOfTime: At the deadline. The round that was under way is not yielded.
    """
    trial = yield from _try_starts(objective, limits)
    space = objective.space
    if not space.is_free.any():
        return

    row_count = len(objective.sample)
    prior = factor_prior(space)
    start = trial.values
    # Only the values are rounded, and not the moves, so that small steps can add up.
    moves = np.zeros(len(start))
    adam = Adam.at_rest(len(start))
    for number in range(1, rounds + 1):
        # The prior weighs against the summed loss, and not against the mean.
        loss_gradient = np.nan_to_num(row_count * objective.gradient(trial))
        adam = adam.updated(loss_gradient + prior.gradient(moves))
        proposed = moves + adam.step(falling_step_size(LARGEST_STEP, number, rounds))
        cap = largest_c(objective.spread_per_weight, trial.loss.K)
        proposed = _with_c_capped(space, start, moves, proposed, cap)
        proposed = _within_bounds(space, start, moves, proposed)
        try:
            trial = objective(_values_at(space, start, proposed), limits, near=trial)
        except ValueError:
            # The kernel may overflow there, for example. So stay, and take shorter steps.
            adam = adam.slowed()
            continue
        limits.require_time()
        moves = proposed
        yield Round(trial.values, trial.loss.value, prior.penalty(moves) / row_count)


def _try_starts(objective: Objective, limits: Limits) -> Generator[Round, None, ParameterTrial]:
    """Yield each start that is tried. Return the best.

    A loss that ends after the deadline comes from unfinished fits, so it is not reported.
    """
    best = objective(objective.space.given_values, limits)
    limits.require_time()
    yield Round(best.values, best.loss.value)
    for values in other_starts(objective):
        trial = objective(values, limits)
        limits.require_time()
        yield Round(trial.values, trial.loss.value)
        if is_better_start(objective, trial, best):
            best = trial
    return best


def _values_at(space: ParameterSpace, start: Array, moves: Array) -> Array:
    return space.rounded(start * np.exp(moves))


def _with_c_capped(
    space: ParameterSpace, start: Array, moves: Array, proposed: Array, cap: float
) -> Array:
    """The proposed moves, changed so that C does not rise past the cap.

    A larger C would only make the fits slower. A C that is above the cap already is not pulled
    down, but it may not rise further.
    """
    place = space.own_places["C"]
    if not space.is_free[place]:
        return proposed
    largest_move = max(np.log(cap / start[place]), moves[place])
    capped = proposed.copy()
    capped[place] = min(proposed[place], largest_move)
    return capped


def _within_bounds(space: ParameterSpace, start: Array, moves: Array, proposed: Array) -> Array:
    """The proposed moves, without the steps that would give a value that the kernel refuses."""
    new = _values_at(space, start, proposed)
    accepted = space.accepted(_values_at(space, start, moves), new)
    return np.where(accepted == new, proposed, moves)
