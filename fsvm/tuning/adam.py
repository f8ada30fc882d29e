"""Gradient descent on the logarithms of the parameters.

The loss has a kink wherever a weight meets a bound, which stops methods with a line search early.
Adam (Kingma and Ba, 2015) has none.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import On
from fsvm.solver.limits import Limits
from fsvm.tuning.expression import accepts, parts_of
from fsvm.tuning.objective import Objective
from fsvm.tuning.scan import rescaled

RATE = 0.3  # the largest step, until it begins to fall halfway through
MOMENTUM, MEMORY = 0.7, 0.9  # Adam's β₁ and β₂, short because the rounds are few
SMALL_SLOPE = 0.1  # of the summed loss. A smaller one moves its parameter by less than a full step.
PRIOR, PRIOR_WIDTH = 2.0, 1.0  # of a Cauchy prior: factors move together, unless the data insists
LARGEST_C = 300  # in units of the targets' spread over k(x, x). Beyond it fits are only slower.
DIGITS = 3  # so that a result is short to print, and is just what was tried


class Round(NamedTuple):
    values: Array
    loss: float
    penalty: float  # the prior's, for each row


def _rounded(values: Array, free: Array) -> Array:
    return np.where(free, [float(f"{value:.{DIGITS}g}") for value in values], values)


def _prior(groups: list[Array], moves: Array) -> tuple[float, Array]:
    """The penalty for factors that have moved apart, and its slope."""
    penalty, slopes = 0.0, np.zeros(len(moves))
    for places in groups:
        apart = (moves[places] - np.median(moves[places])) / PRIOR_WIDTH
        penalty += PRIOR * float(np.log1p(apart**2).sum())
        pulls = 2 * PRIOR / PRIOR_WIDTH * apart / (1 + apart**2)
        slopes[places] = pulls - pulls.mean()
    return penalty, slopes


def descend(
    objective: Objective, start: Array, free: Array, rounds: int, limits: Limits
) -> Iterator[Round]:
    """The start, and then each round that ends before the deadline."""
    task, size = objective.task, len(objective.sample)
    nodes = (part for part in parts_of(task.kernel) if isinstance(part.kernel, On))
    places = [np.array(p.feature_places) for p in nodes if p.kernel.feature.has_factors]  # type: ignore[attr-defined]
    groups = [each[free[each]] for each in places if free[each].any()]

    at = objective(start, None, limits)
    if limits.is_out_of_time:
        return
    yield Round(start, at.loss, 0.0)
    given = start
    others = (
        _rounded(rescaled(objective, given, free, further), free) for further in (False, True)
    )
    for moved in toolz.unique(others, key=tuple):
        if np.array_equal(moved, _rounded(given, free)):
            break
        trial = objective(moved, None, limits)
        if limits.is_out_of_time:
            return
        yield Round(moved, trial.loss, 0.0)
        if trial.loss < at.loss + (start is given) / size:  # where it is flat, the loss cannot tell
            start, at = moved, trial

    c = len(start) - 1 - task.regresses
    spread = (objective.sample.targets.astype(float).std() or 1.0) if task.regresses else 1.0
    moves, mean, square = np.zeros((3, len(start)))
    for turn in range(1, rounds + 1 if free.any() else 0):
        slopes = np.nan_to_num(size * objective.gradient(at, free)) + _prior(groups, moves)[1]
        mean += (1 - MOMENTUM) * (slopes - mean)
        square += (1 - MEMORY) * (slopes**2 - square)
        scale = np.sqrt(square / (1 - MEMORY**turn)) + SMALL_SLOPE
        rate = RATE * min(1, 2 * (1 - turn / (rounds + 1)))
        ahead = moves - rate * mean / (1 - MOMENTUM**turn) / scale
        largest = LARGEST_C * spread / (np.abs(at.values.diagonal()).mean() or 1)
        ahead[c] = min(ahead[c], max(np.log(largest / start[c]), moves[c])) if free[c] else 0
        old, values = (_rounded(start * np.exp(each), free) for each in (moves, ahead))
        if not accepts(task.kernel, values):  # those that passed a bound stay, and the rest move
            singly = np.where(np.eye(len(values)), values, old)
            stay = np.array([not accepts(task.kernel, each) for each in singly])
            ahead, values = np.where(stay, moves, ahead), np.where(stay, old, values)
        try:
            at, moves = objective(values, at, limits), ahead
        except ValueError:  # such as an overflow, so stay, and take shorter steps
            square *= 4
            continue
        if limits.is_out_of_time:
            return
        yield Round(values, at.loss, _prior(groups, moves)[0] / size)
