"""Gradient descent on the logarithms of the parameters, so that the values are start·exp(moves).

The loss has a kink wherever a coefficient meets its bound, which stops methods with a line search
early. Adam (adam.py) has none. Around it are the choice of a start (scan.py), smaller steps for
periods (periods.py), a prior on the columns' factors (prior.py), and the parameters' bounds.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.solver.limits import Limits
from fsvm.tuning.adam import Adam, falling_step_size
from fsvm.tuning.objective import Objective, ParameterTrial
from fsvm.tuning.parameters import DIGITS, ParameterSpace
from fsvm.tuning.periods import next_strides, step_sizes
from fsvm.tuning.prior import factor_prior
from fsvm.tuning.scan import other_starts
from fsvm.tuning.units import largest_c
from fsvm.tuning.widths import few_rows, widths_of

# With this step in its logarithm, a parameter changes by about a third in a round.
LARGEST_STEP = 0.3
# A period is mostly known, as a week is, and a slight error in it grows with every later cycle. So
# a new one must lower the summed loss by this much, which chance does about once in 200 times.
NEW_PERIOD_PENALTY = 4.0


class Round(NamedTuple):
    """Values that were tried, their held-out loss, and the priors' penalty. Both are per row."""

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
    if not space.is_free.any() or not rounds:
        return

    row_count = len(objective.sample)
    prior = factor_prior(space)
    start = trial.values
    sizes = step_sizes(widths_of(space, few_rows(objective)), start, LARGEST_STEP)
    is_period = sizes < LARGEST_STEP
    digits = DIGITS + np.ceil(np.log10(LARGEST_STEP / sizes)).astype(int)

    def values_at(moves: Array) -> Array:
        # Only the values are rounded, and not the moves, so that small steps can add up.
        return space.rounded(start * np.exp(moves), digits)

    def round_of(trial: ParameterTrial, moves: Array) -> Round:
        limits.require_time()
        penalty = prior.penalty(moves)
        if moves[is_period].any():
            penalty += NEW_PERIOD_PENALTY
        return Round(trial.values, trial.loss.value, penalty / row_count)

    moves = np.zeros(len(start))
    adam = Adam.at_rest(len(start))
    strides = np.ones(len(start))
    for number in range(1, rounds + 1):
        # The prior weighs against the summed loss, and not against the mean.
        loss_gradient = np.nan_to_num(row_count * objective.gradient(trial))
        strides = next_strides(strides, keeps_its_way=is_period & (loss_gradient * adam.m > 0))
        adam = adam.updated(loss_gradient + prior.gradient(moves))
        proposed = moves + strides * sizes * adam.step(falling_step_size(1.0, number, rounds))
        cap = largest_c(objective.spread_per_weight, trial.loss.K)
        proposed = _with_c_capped(space, start, moves, proposed, cap)
        # A parameter stays where it is if the kernel refuses its new value.
        proposed = np.where(space.can_move(trial.values, values_at(proposed)), proposed, moves)
        try:
            trial = objective(values_at(proposed), limits, near=trial)
        except ValueError:
            # The kernel may overflow there, for example. So stay, and take shorter steps.
            adam = adam.slowed()
            continue
        moves = proposed
        yield round_of(trial, moves)

    if is_period.any():
        # The periods of the start get their chance with the other parameters tuned.
        moves = np.where(is_period, 0, moves)
        yield round_of(objective(values_at(moves), limits, near=trial), moves)


def _try_starts(objective: Objective, limits: Limits) -> Generator[Round, None, ParameterTrial]:
    """Yield each start that is tried. Return the best.

    A loss that ends after the deadline comes from unfinished fits, so it is not reported.
    """
    best = objective(objective.space.given_values, limits)
    limits.require_time()
    yield Round(best.values, best.loss.value)
    # There are other starts only if the loss is flat around the caller's values, where it cannot
    # tell a good start from a bad one. So those give way even to a summed loss that is 1 higher.
    loss_to_beat = best.loss.value + 1 / len(objective.sample)
    for values in other_starts(objective):
        trial = objective(values, limits)
        limits.require_time()
        yield Round(trial.values, trial.loss.value)
        if trial.loss.value < loss_to_beat:
            best = trial
            loss_to_beat = trial.loss.value
    return best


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
