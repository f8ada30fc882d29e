"""The two pure steps of steps.py, over a batch of small problems. Read that file first.

A pivot on 40 points costs what numpy's calls cost, so a thousand problems can share those calls.
Each array here has a row for each problem, and each problem makes the pivots that steps.py would
make for it alone, except that a lead counts only for what it exceeds the tolerance by. A problem
that has nothing to do stands still while the others move, and a step gives `Nothing` only if that
is so of them all.

i and j hold one *cell* of each problem: an index into the flattened arrays. `array.take(i)` picks
those values several times as quickly as indexing by rows and columns would.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from returns.maybe import Maybe, Nothing, Some

from fsvm._base.arrays import Array
from fsvm.solver.problem import least_curvature

# It takes the numbers of some problems and a position in each, and gives that row of each one's K.
KernelRows: TypeAlias = Callable[[Array, Array], Array]

# numpy searches rows shorter than this one value at a time. It is quicker to compare whole columns.
SHORT_ROW = 32


@dataclass(frozen=True, eq=False)
class Batch:
    """Problems of one size, each with one group. A weight whose bounds are both zero is left out.

    So a shorter problem is padded with such weights, and a fold gives them to its held-out rows.

    Attributes:
        kernel_rows: The function that gives rows of the problems' matrices, in float64.
        numbers: The number by which `kernel_rows` knows each problem.
        diagonal: As in a `Problem`, like the fields that follow.
        tolerance: One for each problem, or one for all.
        precision: The type in which the steps hold errors and kernel values. Weights are always
            float64, so that they keep their sum and meet their bounds exactly.
        float32_rows: A function that gives those rows in float32, if that is quicker than rounding.
    """

    kernel_rows: KernelRows
    numbers: Array
    diagonal: Array
    targets: Array
    lower: Array
    upper: Array
    tolerance: Array | float
    precision: type[np.floating] = np.float64
    float32_rows: KernelRows | None = None

    def rows(self, cells: Array) -> Array:
        """For each problem, the row of its K at its cell, in a new array."""
        quicker = self.float32_rows if self.precision is np.float32 else None
        rows = (quicker or self.kernel_rows)(self.numbers, cells - self.first_cells)
        return rows.astype(self.precision, copy=False)

    def only(self, chosen: Array) -> "Batch":
        """The batch of the problems at these places in this one."""
        names = "numbers", "diagonal", "targets", "lower", "upper", "tolerance"
        return replace(self, **{name: _chosen_of(getattr(self, name), chosen) for name in names})

    @cached_property
    def first_cells(self) -> Array:
        """Each problem's first cell. Adding a position in the problem gives that point's cell."""
        count, size = self.targets.shape
        return np.arange(0, count * size, size)

    @cached_property
    def half_diagonal(self) -> Array:
        """K[i, i] / 2. Working with half of each curvature saves doubling a row of K."""
        return self.diagonal.astype(self.precision) / 2

    @cached_property
    def has_even_diagonal(self) -> bool:
        """Whether K[i, i] is the same at every point, as it is for `radial_bias`."""
        return bool(self.half_diagonal.min() == self.half_diagonal.max())

    @cached_property
    def least_half_curvature(self) -> float:
        """Equal points have no curvature, so they are given what rounding could account for."""
        noise = float(np.finfo(self.precision).eps)
        return least_curvature(float(np.abs(self.half_diagonal).max()), noise)


def _chosen_of(values: Any, chosen: Array) -> Any:
    """The values of the chosen problems, unless there is one value for all."""
    return values.take(chosen, 0) if np.ndim(values) else values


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
    """A pair of cells in each problem, with row i of its K, and half of the pair's curvature."""

    i: Array
    j: Array
    rows_i: Array
    half_curvatures: Array


class Moves(NamedTuple):
    """In each problem: the amount that i takes from j, their new weights, and which meet bounds."""

    amounts: Array
    new_i: Array
    new_j: Array
    i_is_at_top: Array
    j_is_at_bottom: Array


def identify_candidate(batch: Batch, states: States) -> Maybe[Candidates]:
    """The pair that each problem pivots next, or Nothing if they are all optimal.

    An optimal problem gets i as its own partner, and no weight can move between those.
    """
    i = batch.first_cells + _positions_of(np.min, states.rising)
    rows_i = batch.rows(i)
    # With the tolerance taken off each lead, one search both finds j and tells whether to stop.
    tolerated = (states.rising.take(i) + batch.tolerance).astype(batch.precision, copy=False)
    leads = states.falling - tolerated[:, None]
    half_curvatures = _half_curvatures(batch, i, rows_i)
    # A partner's gain is a multiple of lead² / curvature. This keeps the sign of the lead.
    gains = np.abs(leads)
    gains *= leads
    gains /= half_curvatures
    j = batch.first_cells + _positions_of(np.max, gains)
    goes_on = gains.take(j) > 0
    if not np.count_nonzero(goes_on):
        return Nothing
    return Some(Candidates(i, np.where(goes_on, j, i), rows_i, half_curvatures.take(j)))


def _positions_of(extreme: Callable[..., Array], values: Array) -> Array:
    """In each row, the first position of its `np.min`, or of its `np.max`."""
    size = values.shape[1]
    if size >= SHORT_ROW:
        return np.asarray(values.argmin(axis=1) if extreme is np.min else values.argmax(axis=1))
    columns = values.T.copy()
    is_extreme = columns == extreme(columns, axis=0)
    distances_to_end = np.arange(size, dtype=np.uint8)[::-1, None]
    return np.asarray(size - 1 - (is_extreme * distances_to_end).max(axis=0))


def _half_curvatures(batch: Batch, i: Array, rows_i: Array) -> Array:
    """Half of the curvature between each problem's i and each of its points."""
    if batch.has_even_diagonal:
        halves = batch.diagonal.item(0) - rows_i
    else:
        halves = batch.half_diagonal - rows_i
        halves += batch.half_diagonal.take(i)[:, None]
    return np.asarray(halves.clip(batch.least_half_curvature, inf, out=halves))


def pivot_pair(batch: Batch, states: States, candidates: Candidates) -> Maybe[States]:
    """The states after the best move between each pair, or Nothing if no move pays."""
    return (
        best_move(batch, states, candidates)
        .bind(partial(within_bounds, batch, states, candidates))
        .map(partial(next_state, batch, states, candidates))
    )


def best_move(batch: Batch, states: States, candidates: Candidates) -> Maybe[Array]:
    """The best amounts to move if there were no bounds, or Nothing if no pair leads."""
    leads = np.fmax(states.falling.take(candidates.j) - states.rising.take(candidates.i), 0)
    if not np.count_nonzero(leads):
        return Nothing
    return Some(leads / candidates.half_curvatures / 2)


def within_bounds(
    batch: Batch, states: States, candidates: Candidates, amounts: Array
) -> Maybe[Moves]:
    """Each move cut short at the first bound that it meets, or Nothing if no weight changes."""
    i, j, _, _ = candidates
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
    return Some(Moves(amounts * changes_a_weight, new_i, new_j, new_i == top, new_j == bottom))


def next_state(batch: Batch, states: States, candidates: Candidates, moves: Moves) -> States:
    """The new weights. Two kernel rows of each problem update all its errors."""
    i, j, rows_i, _ = candidates
    beta = states.beta.copy()
    beta.put(i, moves.new_i)
    beta.put(j, moves.new_j)

    rows_j = batch.rows(j)
    change = np.subtract(rows_i, rows_j, out=rows_j)
    change *= moves.amounts.astype(batch.precision)[:, None]
    rising = states.rising + change
    # The change is not needed again, so its memory is reused.
    falling = np.add(states.falling, change, out=change)

    # Where i has risen it can fall, and j can rise. But either may have reached its bound.
    has_moved = moves.amounts > 0
    risen = i[has_moved]
    fallen = j[has_moved]
    falling.put(risen, rising.take(risen))
    rising.put(fallen, falling.take(fallen))
    rising.put(i[moves.i_is_at_top], inf)
    falling.put(j[moves.j_is_at_bottom], -inf)
    return read_only(beta, rising, falling, states.pivots + has_moved)


def pivots(batch: Batch, states: States) -> Iterator[States]:
    """The states that follow these, for as long as any problem has a step to take."""
    while step := identify_candidate(batch, states).bind(partial(pivot_pair, batch, states)):
        states = step.unwrap()
        yield states


def states_of(batch: Batch, beta: Array, errors: Array) -> States:
    """The states with these weights and errors, before any pivot."""
    errors = errors.astype(batch.precision, copy=False)
    rising = np.where(beta < batch.upper, errors, inf)
    falling = np.where(beta > batch.lower, errors, -inf)
    # Freezing a view leaves the caller's own array writeable.
    return read_only(beta.view(), rising, falling, np.zeros(len(beta), int))


def read_only(*arrays: Array) -> States:
    """The states of these arrays, which are made read-only so that states can be shared safely."""
    for array in arrays:
        array.setflags(write=False)
    return States(*arrays)
