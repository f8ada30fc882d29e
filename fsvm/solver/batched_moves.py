"""The Newton moves of accelerators/newton_moves.py, for the problems of a batch that zigzag.

Each problem pays for a move by the same rule as it would alone: once its idle pivots have cost
about as much as the move will. But a pivot is cheaper in a batch, so prices are in nanoseconds.
"""

from dataclasses import dataclass

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.solver.accelerators.newton_moves import by_newton, move_free_weights, newton_price
from fsvm.solver.batched_steps import Batch, States, read_only
from fsvm.solver.problem import Problem, State


def after_due_moves(
    batch: Batch, before: States, after: States, spent: Array, pivot_price: float
) -> tuple[States, Array]:
    """The states after any moves that are due, and what each problem has since spent idly.

    `spent` is what each had spent on idle pivots by `before`. Pivots have since led to `after`.
    """
    is_free = _is_free(after)
    # A weight that goes from one bound straight to the other is never free, but its pivot is not
    # idle, since no move could replace it.
    stayed_free = is_free & _is_free(before)
    changes = np.count_nonzero((after.beta != before.beta) & ~stayed_free, axis=1)
    idle_pivots = np.maximum(after.pivots - before.pivots - changes, 0)
    spent = spent + pivot_price * idle_pivots
    is_due = spent > costs.MOVE_PRICE_UNIT * newton_price(np.count_nonzero(is_free, axis=1))
    if not is_due.any():
        return after, spent
    beta, rising, falling, pivots = (array.copy() for array in after)
    for place in np.flatnonzero(is_due).tolist():
        state = State(*(array[place] for array in after))
        moved = move_free_weights(_problem_at(batch, place), state, by_newton)
        beta[place], rising[place], falling[place] = moved.beta, moved.rising, moved.falling
    return read_only(beta, rising, falling, pivots), np.where(is_due, 0.0, spent)


def _is_free(states: States) -> Array:
    """A weight that can both rise and fall has its error in both arrays."""
    return np.asarray(states.rising == states.falling)


def _problem_at(batch: Batch, place: int) -> Problem:
    """One problem of the batch, by itself."""
    arrays = batch.diagonal, batch.targets, batch.lower, batch.upper
    diagonal, targets, lower, upper = (array[place] for array in arrays)
    # An exact move has no use for a tolerance.
    return Problem(_OwnMatrix(batch, place), diagonal, targets, lower, upper, tolerance=0.0)


@dataclass(frozen=True)
class _OwnMatrix:
    """The K of one problem of a batch. A move needs only some of its rows."""

    batch: Batch
    place: int

    def __getitem__(self, rows: Array) -> Array:
        return self.batch.kernel_rows(np.full(len(rows), self.batch.numbers[self.place]), rows)
