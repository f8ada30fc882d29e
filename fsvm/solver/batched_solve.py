"""The driver for a batch of small problems: it pivots them together, and checks each answer.

Its only accelerator is the exact Newton move. A problem that needs more is reported as stopped, and
its caller hands it on to `solve`, from the weights that it has reached.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, object_array, spans
from fsvm.matrix.tiles import COPIED_VALUES
from fsvm.solver.batched_moves import after_due_moves
from fsvm.solver.batched_steps import Batch, States, pivots, states_of
from fsvm.solver.limits import NO_LIMITS, Limits
from fsvm.solver.optimality import complementarity, room_to_move, rounding_bounds
from fsvm.solver.report import Reports, Status

# Pivots are taken in rounds of this many, so that counting the free weights costs little.
ROUND = 16
# Dropping finished problems copies the arrays, so it waits until no more than this share go on.
WORTH_DROPPING = 0.75
# Pivoting aims at this share of the tolerance, which leaves room for rounding.
AIM = 0.97
# Pivots are in float32 if the tolerance is this many times its rounding of any term of an error.
FLOAT32_MARGIN = 50
# Beyond this factor from 1, kernel values could take a curvature or a gain out of float32's range.
FLOAT32_SCALE = 1e12

# It takes a row of weights β for each problem, and gives each one's Kβ.
Products: TypeAlias = Callable[[Array], Array]


class Solutions(NamedTuple):
    """For each problem of a batch: its weights β, its level (minus its bias), and its report."""

    beta: Array
    levels: Array
    reports: Reports


def solve_batch(
    batch: Batch, beta: Array, limits: Limits = NO_LIMITS, products: Products | None = None
) -> Solutions:
    """Solve each problem from its row of the feasible weights `beta`, whose sum it keeps.

    A caller who has a quicker way to Kβ than row by row gives it as `products`.
    """
    times_k = products or partial(_products_by_rows, batch)

    def errors(beta: Array) -> Array:
        return times_k(beta) - batch.targets if beta.any() else -batch.targets

    # Overflow shows in the reports, so numpy need not warn of it.
    with np.errstate(all="ignore"):
        aimed = replace(batch, tolerance=AIM * batch.tolerance, precision=_precision_for(batch))
        beta, pivot_counts = _descend(aimed, states_of(aimed, beta, errors(beta)), limits)
        if_unfinished = limits.early_status if limits.is_out_of_time else Status.STOPPED
        return _checked(batch, beta, errors(beta), pivot_counts, if_unfinished)


def _precision_for(batch: Batch) -> type[np.floating]:
    """float32, which halves the memory that a pivot passes over, unless it is too coarse.

    No answer rests on this choice, since each is checked by errors that are computed in float64.
    """
    largest_value = np.abs(batch.diagonal).max()
    if not 1 / FLOAT32_SCALE < largest_value < FLOAT32_SCALE:
        return np.float64
    largest_term = largest_value * (batch.upper - batch.lower).max() + np.abs(batch.targets).max()
    rounding = np.finfo(np.float32).eps * largest_term
    return np.float32 if FLOAT32_MARGIN * rounding < np.min(batch.tolerance) else np.float64


def _descend(batch: Batch, states: States, limits: Limits) -> tuple[Array, Array]:
    """Each problem's weights when it is optimal or must stop, and the number of pivots it made.

    Problems end at different times. Once enough of them have, the rest go on as a smaller batch, in
    which each bears more of the cost of numpy's calls. Nobody knows how many pivots a straggler
    still needs. So it stops once it has cost about what `solve` would, which bounds the waste.
    """
    beta = states.beta.copy()
    pivot_counts = states.pivots.copy()
    unfinished = np.arange(len(beta))
    size = beta.shape[1]
    budget = costs.SOLVE_ALONE + costs.SOLVE_ALONE_PER_POINT * size
    spent = 0.0
    spent_idly = np.zeros(len(beta))
    while len(unfinished):
        price = costs.BATCHED_CALLS / len(unfinished) + costs.BATCHED_PIVOT * size
        most_steps = min(ROUND, max(int((budget - spent) / price), 0))
        before = states
        states, going_on, steps = _until_few_go_on(batch, before, most_steps, limits)
        spent += steps * price
        # Most problems of a large batch are solved before any move could be due.
        if len(going_on) and spent > costs.MOVE_PRICE_UNIT * costs.MOVE_OVERHEAD:
            states, spent_idly = after_due_moves(batch, before, states, spent_idly, price)
        if len(going_on) <= WORTH_DROPPING * len(unfinished):
            beta[unfinished] = states.beta
            pivot_counts[unfinished] = states.pivots
            unfinished, spent_idly = unfinished[going_on], spent_idly[going_on]
            batch, states = batch.only(going_on), states.only(going_on)
    return beta, pivot_counts


def _until_few_go_on(
    batch: Batch, states: States, most_steps: int, limits: Limits
) -> tuple[States, Array, int]:
    """The states after a round, which ends if few go on; which those are; and the steps taken."""
    stream = islice(pivots(batch, states), most_steps)
    steps = 0
    while not limits.is_out_of_time and (later := next(stream, None)) is not None:
        has_moved = later.pivots > states.pivots
        states = later
        steps += 1
        if steps == most_steps or np.count_nonzero(has_moved) <= WORTH_DROPPING * len(has_moved):
            return states, np.flatnonzero(has_moved), steps
    return states, np.arange(0), steps


def _products_by_rows(batch: Batch, beta: Array) -> Array:
    """Kβ for each problem, from the rows of K at its support vectors."""
    largest_support = np.count_nonzero(beta, axis=1).max()
    support = np.argsort(beta == 0, axis=1, kind="stable")[:, :largest_support]
    weights = np.take_along_axis(beta, support, axis=1)
    products = np.empty(beta.shape)
    for some in spans(len(beta), max(COPIED_VALUES // (largest_support * beta.shape[1]), 1)):
        numbers = batch.numbers[some].repeat(largest_support)
        rows = batch.kernel_rows(numbers, support[some].ravel())
        by_problem = rows.reshape(-1, largest_support, beta.shape[1])
        products[some] = (weights[some, None, :] @ by_problem)[:, 0]
    return products


def _checked(
    batch: Batch, beta: Array, errors: Array, pivot_counts: Array, if_unfinished: Status
) -> Solutions:
    """The solutions, judged as optimality.py judges one, by errors that are computed afresh."""
    _, rising, falling, _ = states_of(batch, beta, errors)
    rounding = rounding_bounds(np.sqrt(np.abs(batch.diagonal)), batch.targets, beta)
    certain_gaps = (falling + rounding).max(axis=1) - (rising - rounding).min(axis=1)
    is_optimal = certain_gaps <= batch.tolerance

    statuses = [Status.CONVERGED if each else if_unfinished for each in is_optimal.tolist()]
    levels = _levels(batch, beta, errors)
    columns = {
        "status": object_array(statuses),
        "pivots": pivot_counts,
        "kkt_gap": (falling.max(axis=1) - rising.min(axis=1)).clip(min=0),
        "objective": np.vecdot(beta, batch.targets - errors) / 2,
        "duality_gap": complementarity(errors - levels[:, None], beta, batch.lower, batch.upper),
        "cause": np.full(len(beta), "", object),
    }
    return Solutions(beta, levels, Reports(columns))


def _levels(batch: Batch, beta: Array, errors: Array) -> Array:
    """Each problem's level: the mean error of its free points, or else the middle of its range."""
    can_rise, can_fall = room_to_move(beta, batch.lower, batch.upper)
    is_free = can_rise & can_fall
    mean_free_errors = np.vecdot(errors, is_free) / np.count_nonzero(is_free, axis=1)
    lowest_rising = np.where(can_rise, errors, np.inf).min(axis=1)
    highest_falling = np.where(can_fall, errors, -np.inf).max(axis=1)
    # If the range has only one end, that end is taken.
    high_ends = np.where(can_rise.any(axis=1), lowest_rising, highest_falling)
    low_ends = np.where(can_fall.any(axis=1), highest_falling, lowest_rising)
    return np.asarray(np.where(is_free.any(axis=1), mean_free_errors, (low_ends + high_ends) / 2))
