"""The two pure steps of steps.py, over a batch of small problems. Read that file first.

A pivot on 40 points costs what numpy's calls cost, so a thousand problems can share those calls.
Each array here has a row for each problem, and each problem makes the pivots that steps.py would
make for it alone, unless rounding breaks a tie the other way. One that has nothing to do stands
still while the others move, and a step gives `Nothing` only if that is so of them all.

i and j hold one *cell* of each problem: an index into the flattened arrays. `array.take(i)` picks
those values several times as quickly as indexing by rows and columns would.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np
from returns.maybe import Maybe, Nothing, Some

from fsvm._base.arrays import EPSILON, Array
from fsvm.solver.problem import least_curvature

# It takes the numbers of some problems and a position in each, and gives that row of each one's K.
KernelRows: TypeAlias = Callable[[Array, Array], Array]


@dataclass(frozen=True, eq=False)
class Batch:
    """Problems of one size, each with one group. A weight whose bounds are both zero is left out.

    So a shorter problem is padded with such weights, and a fold gives them to its held-out rows.

    Attributes:
        kernel_rows: The function that gives rows of the problems' matrices, in float64.
        numbers: The number by which `kernel_rows` knows each problem.
        diagonal: As in a `Problem`, like the fields that follow.
        tolerance: One for each problem, or one for all.
    """

    kernel_rows: KernelRows
    numbers: Array
    diagonal: Array
    targets: Array
    lower: Array
    upper: Array
    tolerance: Array | float

    def rows(self, cells: Array) -> Array:
        """For each problem, the row of its K at its cell."""
        return self.kernel_rows(self.numbers, cells - self.first_cells)

    def only(self, chosen: Array) -> "Batch":
        """The batch of the problems at these places in this one."""
        arrays = self.numbers, self.diagonal, self.targets, self.lower, self.upper
        numbers, diagonal, targets, lower, upper = (array.take(chosen, 0) for array in arrays)
        tolerance = np.take(self.tolerance, chosen) if np.ndim(self.tolerance) else self.tolerance
        return Batch(self.kernel_rows, numbers, diagonal, targets, lower, upper, tolerance)

    @cached_property
    def first_cells(self) -> Array:
        """Each problem's first cell. Adding a position in the problem gives that point's cell."""
        count, size = self.targets.shape
        return np.arange(0, count * size, size)

    @cached_property
    def half_diagonal(self) -> Array:
        """K[i, i] / 2. Working with half of each curvature saves doubling a row of K."""
        return self.diagonal / 2

    @cached_property
    def least_half_curvature(self) -> float:
        """Equal points have no curvature, so they are given what rounding could account for."""
        return least_curvature(float(np.abs(self.half_diagonal).max()), EPSILON)


class States(NamedTuple):
    """The `State` of each problem in a batch. No step ever changes one."""

    beta: Array
    rising: Array
    falling: Array
    pivots: Array

    def only(self, chosen: Array) -> "States":
        """The states of the problems at these places in the batch."""
        return read_only(*(array.take(chosen, 0) for array in self))


class Candidates(NamedTuple):
    """A pair of cells in each problem, and row i of its K, which both steps need."""

    i: Array
    j: Array
    rows_i: Array


class Moves(NamedTuple):
    """For each problem, the amount that goes to i from j, their new weights, and their bounds."""

    amounts: Array
    new_i: Array
    new_j: Array
    top: Array
    bottom: Array


def identify_candidate(batch: Batch, states: States) -> Maybe[Candidates]:
    """The pair that each problem pivots next, or Nothing if they are all optimal.

    An optimal problem gets i as its own partner, and no weight can move between those.
    """
    i = batch.first_cells + states.rising.argmin(axis=1)
    leads = states.falling - states.rising.take(i)[:, None]
    goes_on = leads.take(batch.first_cells + leads.argmax(axis=1)) > batch.tolerance
    if not np.count_nonzero(goes_on):
        return Nothing
    rows_i = batch.rows(i)
    j = batch.first_cells + _gains(batch, i, rows_i, leads).argmax(axis=1)
    return Some(Candidates(i, np.where(goes_on, j, i), rows_i))


def _gains(batch: Batch, i: Array, rows_i: Array, leads: Array) -> Array:
    """A multiple of each partner's gain, lead² / curvature, which is negative if its lead is."""
    half_curvatures = batch.half_diagonal - rows_i
    half_curvatures += batch.half_diagonal.take(i)[:, None]
    np.maximum(half_curvatures, batch.least_half_curvature, out=half_curvatures)
    gains: Array = np.abs(leads)
    gains *= leads
    gains /= half_curvatures
    return gains


def pivot_pair(batch: Batch, states: States, candidates: Candidates) -> Maybe[States]:
    """The states after the best move between each pair, or Nothing if no move pays."""
    return (
        best_move(batch, states, candidates)
        .bind(partial(within_bounds, batch, states, candidates))
        .map(partial(next_state, batch, states, candidates))
    )


def best_move(batch: Batch, states: States, candidates: Candidates) -> Maybe[Array]:
    """The best amounts to move if there were no bounds, or Nothing if no pair leads."""
    i, j, rows_i = candidates
    leads = np.fmax(states.falling.take(j) - states.rising.take(i), 0)
    if not np.count_nonzero(leads):
        return Nothing
    half_curvatures = batch.half_diagonal.take(j) - rows_i.take(j) + batch.half_diagonal.take(i)
    return Some(leads / np.maximum(half_curvatures, batch.least_half_curvature) / 2)


def within_bounds(
    batch: Batch, states: States, candidates: Candidates, amounts: Array
) -> Maybe[Moves]:
    """Each move cut short at the first bound that it meets, or Nothing if no weight changes."""
    i, j, _ = candidates
    old_i = states.beta.take(i)
    old_j = states.beta.take(j)
    top = batch.upper.take(i)
    bottom = batch.lower.take(j)
    room_i = top - old_i
    room_j = old_j - bottom
    amounts = np.minimum(amounts, np.minimum(room_i, room_j))
    # A weight must land on its bound exactly, or rounding would leave it looking free.
    new_i = np.where(amounts == room_i, top, old_i + amounts)
    new_j = np.where(amounts == room_j, bottom, old_j - amounts)
    changes_a_weight = (new_i != old_i) | (new_j != old_j)
    if not np.count_nonzero(changes_a_weight):
        return Nothing
    return Some(Moves(amounts * changes_a_weight, new_i, new_j, top, bottom))


def next_state(batch: Batch, states: States, candidates: Candidates, moves: Moves) -> States:
    """The new weights. Two kernel rows of each problem update all its errors."""
    i, j, rows_i = candidates
    beta = states.beta.copy()
    beta.put(i, moves.new_i)
    beta.put(j, moves.new_j)

    change = rows_i - batch.rows(j)
    change *= moves.amounts[:, None]
    rising = states.rising + change
    # The change is not needed again, so its memory is reused.
    falling = np.add(states.falling, change, out=change)

    # Where i has risen it can fall, and j can rise. But either may have reached its bound.
    has_moved = moves.amounts > 0
    risen = i[has_moved]
    fallen = j[has_moved]
    falling.put(risen, rising.take(risen))
    rising.put(fallen, falling.take(fallen))
    rising.put(i[moves.new_i == moves.top], inf)
    falling.put(j[moves.new_j == moves.bottom], -inf)
    return read_only(beta, rising, falling, states.pivots + has_moved)


def pivots(batch: Batch, states: States) -> Iterator[States]:
    """The states that follow these, for as long as any problem has a step to take."""
    while step := identify_candidate(batch, states).bind(partial(pivot_pair, batch, states)):
        states = step.unwrap()
        yield states


def states_of(batch: Batch, beta: Array, errors: Array) -> States:
    """The states with these weights and errors, before any pivot."""
    rising = np.where(beta < batch.upper, errors, inf)
    falling = np.where(beta > batch.lower, errors, -inf)
    # Freezing a view leaves the caller's own array writeable.
    return read_only(beta.view(), rising, falling, np.zeros(len(beta), int))


def read_only(*arrays: Array) -> States:
    """The states of these arrays, which are made read-only so that states can be shared safely."""
    for array in arrays:
        array.setflags(write=False)
    return States(*arrays)
