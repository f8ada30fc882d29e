"""Proximal steps on the dual, each solved by Newton's method on its primal.

A step minimises the dual plus ‖β − centre‖² / 2σ. The weights that answer a hyperplane (w, b) are
β = clip(centre − σ·(F·w + b − t)), and the best hyperplane is the one for which w = β·F and the
weights have the right sum (Niu, Wang, Tang, Wang and Chen, 2019).
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, rough_median
from fsvm.matrix.features import Features
from fsvm.solver.feasible import feasible
from fsvm.solver.linear.primal_newton import Hessian, step_length

FIRST_SIGMA, GROWTH, LAST_SIGMA = 1.0, 2.0, 1e5  # in box sizes, for each unit of the targets
WIDE_SIGMA = 30  # the last for wide features, since conjugate gradients slow down as it grows
PROXIMAL_STEPS, NEWTON_STEPS = 30, 40
GRADIENT_LEFT = 0.1  # of its first gradient, at which a proximal step counts as solved,
MOVE_SHARE = 0.5  # if the gradient is also this small beside the step
REACH = 0.5  # a row is held if it is this many times the last largest change from being free
WORTH_HOLDING = 0.5  # of the rows


class Rows(NamedTuple):
    """A problem, or the part of one whose weights may move."""

    features: Features
    targets: Array
    lower: Array
    upper: Array
    total: float  # of the weights
    held: Array  # what any other rows add to w

    def part(self, chosen: Array, beta: Array, pull: Array) -> "Rows":
        """Some of the rows, with the others held at `beta`. `pull` is the w that `beta` gives."""
        features, others = self.features.rows(chosen), beta.sum() - beta[chosen].sum()
        vectors = self.targets[chosen], self.lower[chosen], self.upper[chosen]
        return Rows(features, *vectors, self.total - others, pull - features.summed(beta[chosen]))


class Iterate(NamedTuple):
    """Weights and a hyperplane, which agree at the optimum, and the size of the next step."""

    beta: Array
    w: Array
    b: float
    sigma: float


class Step(NamedTuple):
    """Weights that meet the constraints, and their errors computed afresh."""

    beta: Array
    errors: Array
    reached: Iterate


def first_sigma(rows: Rows) -> float:
    return FIRST_SIGMA * float(rough_median(rows.upper - rows.lower) / np.abs(rows.targets).mean())


def gap_of(rows: Rows, beta: Array, errors: Array) -> float:
    highest = errors.max(where=beta > rows.lower, initial=-np.inf)
    return float(highest - errors.min(where=beta < rows.upper, initial=np.inf))


def room_of(rows: Rows, beta: Array, residuals: Array) -> Array:
    """How far each residual must move before its weight does. It is not positive for a free one."""
    at_lower = np.where(beta == rows.lower, residuals, -np.abs(residuals))
    return np.where(beta == rows.upper, -residuals, at_lower)


def proximal_steps(rows: Rows, at: Iterate, tolerance: float) -> Iterator[Step | None]:
    """The result of each step. Between them comes None now and then, as a chance to stop."""
    pull = rows.held + rows.features.summed(at.beta)
    largest = first_sigma(rows) * (LAST_SIGMA if len(pull) <= costs.MOST_UNKNOWNS else WIDE_SIGMA)
    residuals, reach = rows.features.times(at.w) + at.b - rows.targets, np.inf
    for _ in range(PROXIMAL_STEPS):
        near = np.flatnonzero(room_of(rows, at.beta, residuals) < reach)
        if 0 < len(near) < WORTH_HOLDING * len(residuals):
            part, beta = rows.part(near, at.beta, pull), at.beta.copy()
            solved = yield from _solved(part, at._replace(beta=beta[near]), residuals[near], pull)
            beta[near] = solved.beta
        else:
            solved = yield from _solved(rows, at, residuals, pull)
            beta = solved.beta
        at = solved._replace(beta=beta, sigma=min(GROWTH * at.sigma, largest))
        pull = rows.held + rows.features.summed(beta)
        errors = rows.features.times(pull) - rows.targets
        if not np.isfinite(errors).all():
            return
        yield Step(beta, errors, at)
        if gap_of(rows, beta, errors) <= tolerance:
            return
        before, residuals = residuals, rows.features.times(at.w) + at.b - rows.targets
        reach = REACH * np.abs(residuals - before).max()


def _solved(
    rows: Rows, at: Iterate, residuals: Array, pull: Array
) -> Generator[None, None, Iterate]:
    """One proximal step, from the centre `at.beta`. `pull` is the w that those weights give."""
    (centre, w, b, sigma), (features, _, lower, upper, total, _) = at, rows
    hessian, beta, unclipped, first = Hessian(features), centre, centre - sigma * residuals, 0.0
    for _ in range(NEWTON_STEPS):
        before, beta = beta, unclipped.clip(lower, upper)
        pull = pull + features.summed(beta - before)
        in_w, in_b = w - pull, total - float(beta.sum())
        size = float(np.hypot(np.linalg.norm(in_w), in_b))
        first, move = first or size, float(np.linalg.norm(beta - centre)) / sigma**0.5
        if not size > max(
            min(GRADIENT_LEFT * first, MOVE_SHARE * move), 1e-12 * np.abs(beta).max()
        ):
            break
        along_w, along_b = hessian.step(beta == unclipped, sigma, in_w, in_b)
        rates = -sigma * (features.times(along_w) + along_b)
        slope, curvature = sigma * (in_w @ along_w + in_b * along_b), sigma * (along_w @ along_w)
        length = step_length(unclipped, rates, lower, upper, slope, curvature)
        w, b, unclipped = w + length * along_w, b + length * along_b, unclipped + length * rates
        yield None
    return Iterate(_balanced(rows, unclipped.clip(lower, upper)), w, b, sigma)


def _balanced(rows: Rows, beta: Array) -> Array:
    """The weights with the right sum. What little is amiss goes to those with most room."""
    room = np.minimum(beta - rows.lower, rows.upper - beta)
    if (spare := room.sum()) > abs(excess := beta.sum() - rows.total):
        return np.asarray(beta - excess / spare * room)
    return feasible(beta, rows.lower, rows.upper, rows.total)
