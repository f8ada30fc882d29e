"""Many small two-class problems, pivoted together. A row of each array is one problem.

A pivot on 40 points costs what numpy's calls cost, so a thousand problems can share those calls.
The two steps are those of steps.py, and the certificate is that of optimality.py.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import EPSILON, Array
from fsvm.solver.limits import Limits

PIVOTS_PER_POINT = 8  # a problem that needs more is better off with Newton moves, in `solve`
WORTH_DROPPING = 0.75  # finished problems leave the arrays when no more than this share go on
AIM = 0.99  # of the tolerance, which leaves room for rounding


class Stack(NamedTuple):
    """Problems of one size. A shorter one is padded with weights whose bounds are both zero."""

    row: Callable[[Array, Array], Array]  # for these problems, the row of K at each one's position
    diagonal: Array
    targets: Array
    lower: Array
    upper: Array


class Outcome(NamedTuple):
    beta: Array
    biases: Array
    is_optimal: Array
    pivots: Array
    kkt_gaps: Array
    objectives: Array
    duality_gaps: Array


def solve_together(stack: Stack, guess: Array, tolerance: float, limits: Limits) -> Outcome:
    """Pivot from near the guess, and check each answer with errors that are computed afresh."""
    beta, pivots = _pivoted(
        stack, _balanced(guess.clip(stack.lower, stack.upper)), tolerance, limits
    )
    errors, radii = _errors(stack, beta), np.sqrt(np.abs(stack.diagonal))
    rising = np.where(beta < stack.upper, errors, np.inf)
    falling = np.where(beta > stack.lower, errors, -np.inf)
    doubt = EPSILON * (radii * np.vecdot(radii, np.abs(beta))[:, None] + 1)
    is_optimal = (falling + doubt).max(axis=1) - (rising - doubt).min(axis=1) <= tolerance
    lowest, highest, free = rising.min(axis=1), falling.max(axis=1), rising == falling
    levels = np.where(
        free.any(axis=1), np.vecdot(errors, free) / free.sum(axis=1), (lowest + highest) / 2
    )
    residuals = errors - levels[:, None]
    duality_gaps = np.vecdot(residuals, beta - np.where(residuals < 0, stack.upper, stack.lower))
    objectives, gaps = np.vecdot(beta, stack.targets - errors) / 2, (highest - lowest).clip(0)
    return Outcome(beta, -levels, is_optimal, pivots, gaps, objectives, duality_gaps)


def _balanced(beta: Array) -> Array:
    """The weights with the heavier class's made smaller, so that they sum to zero."""
    up, down = beta.clip(0).sum(axis=1, keepdims=True), -beta.clip(max=0).sum(axis=1, keepdims=True)
    shares = np.minimum(up, down) / np.where(beta > 0, up, down)
    return np.where((beta == 0) | (np.abs(up - down) <= 1e-13 * up), beta, beta * shares)


def _errors(stack: Stack, beta: Array) -> Array:
    errors, everyone = -stack.targets, np.arange(len(beta))
    for position in np.flatnonzero(beta.any(axis=0)):
        errors += beta[:, position, None] * stack.row(everyone, np.full(len(beta), position))
    return errors


def _pivoted(stack: Stack, answer: Array, tolerance: float, limits: Limits) -> tuple[Array, Array]:
    row, diagonal, _, lower, upper = stack
    beta, left, pivots = answer.copy(), np.arange(len(answer)), np.zeros(len(answer), int)
    errors, halves, size = _errors(stack, beta), diagonal / 2, answer.shape[1]
    least = 2 * EPSILON * float(np.abs(diagonal).max()) + 1e-150  # curvature, for equal points
    ceilings, floors = np.where(beta < upper, 0, np.inf), np.where(beta > lower, 0, -np.inf)
    for _ in range(PIVOTS_PER_POINT * size + 50):
        if limits.is_out_of_time:
            break
        # identify_candidate: i has the lowest error, and j the best gain as its partner.
        firsts = np.arange(0, beta.size, size)
        i = firsts + (errors + ceilings).argmin(axis=1)
        leads = errors + floors
        leads -= errors.take(i)[:, None]
        going = leads.take(firsts + leads.argmax(axis=1)) > AIM * tolerance
        if np.count_nonzero(going) <= WORTH_DROPPING * len(going):
            answer[left] = beta
            arrays = left, beta, errors, halves, lower, upper, ceilings, floors
            left, beta, errors, halves, lower, upper, ceilings, floors = (a[going] for a in arrays)
            if not len(left):
                break
            continue
        row_i = row(left, i - firsts)
        curvatures = halves - row_i  # each is half of the true one
        curvatures += halves.take(i)[:, None]
        gains = np.abs(leads)
        gains *= leads
        gains /= np.maximum(curvatures, least, out=curvatures)
        j = firsts + gains.argmax(axis=1)

        # pivot_pair: weight moves from j to i, as far as the optimum or a bound.
        old_i, old_j, top, bottom = beta.take(i), beta.take(j), upper.take(i), lower.take(j)
        room = np.minimum(top - old_i, old_j - bottom)
        amounts = np.where(going, np.minimum(leads.take(j) / curvatures.take(j) / 2, room), 0)
        beta.put(i, np.where(amounts == top - old_i, top, old_i + amounts))
        beta.put(j, np.where(amounts == old_j - bottom, bottom, old_j - amounts))
        both = np.concatenate([i, j])
        ceilings.put(both, np.where(beta.take(both) < upper.take(both), 0, np.inf))
        floors.put(both, np.where(beta.take(both) > lower.take(both), 0, -np.inf))
        row_i -= row(left, j - firsts)
        row_i *= amounts[:, None]
        errors += row_i
        pivots[left] += going
    answer[left] = beta
    return answer, pivots
