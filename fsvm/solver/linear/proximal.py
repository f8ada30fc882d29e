"""Proximal steps on the dual, each solved by Newton's method on its primal.

The dual is that of solver/problem.py, for a kernel matrix F·Fᵀ whose features F are known:

    minimise  ½ ‖β·F‖² − t·β    where  lower ≤ β ≤ upper,  and Σβ is fixed

A *proximal step* minimises the dual plus ‖β − centre‖² / 2σ, where the centre is the β of the step
before, and the step size σ grows from step to step. That extra term makes the step's primal smooth.
The primal's variables are a hyperplane (w, b), to which there answer the coefficients

    β = clip(centre − σ·(F·w + b − t))

and its gradient is (w − β·F, total − Σβ). So the best hyperplane is the one for which w = β·F and
the coefficients have the right sum. This is the semismooth Newton augmented Lagrangian method (Niu,
Wang, Tang, Wang and Chen, 2019).

Until the optimum, a hyperplane's own w differs from β·F, which is called `dual_w` here. The
*residuals* F·w + b − t are the hyperplane's, and the *errors* F·dual_w − t are the dual's gradient.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, rough_median
from fsvm.matrix.features import Features
from fsvm.solver.feasible import feasible
from fsvm.solver.linear.line_search import step_length
from fsvm.solver.linear.primal_newton import PrimalHessian, PrimalVector

# At the first step, a residual the size of a target moves a coefficient by this many box widths.
FIRST_SIGMA = 1.0

# σ grows by this factor at each step. A larger σ needs fewer steps, but each of them is harder.
SIGMA_GROWTH = 2.0

# σ grows to at most this many times the first, which bounds the Hessian's condition number.
LAST_SIGMA = 1e5

# For wide features it grows only this far, since conjugate gradients slow down as it grows.
LAST_WIDE_SIGMA = 30

# After this many proximal steps, pivots finish whatever is left.
PROXIMAL_STEPS = 30

# After this many Newton steps, a proximal step is taken as it stands.
NEWTON_STEPS = 40

# A proximal step counts as solved when its gradient has shrunk to this share of its first length,
# provided that the gradient is also no more than MOVE_SHARE of ‖β − centre‖ / √σ.
GRADIENT_LEFT = 0.1
MOVE_SHARE = 0.5

# A gradient below this share of the largest coefficient is only rounding.
GRADIENT_ROUNDING = 1e-12

# A row is held at its bound for a step if its residual would have to move, to free it, by this
# share of the largest change that the last step made to any residual.
REACH = 0.5

# Holding rows means copying out the others, which pays only if they are less than this share.
WORTH_HOLDING = 0.5


@dataclass(frozen=True, eq=False)
class FeatureProblem:
    """The dual problem over some features, or the part of one whose coefficients may move.

    Attributes:
        total: What the coefficients of these rows must sum to.
        held_w: What any other rows, whose coefficients are held fixed, add to w.
    """

    features: Features
    targets: Array
    lower: Array
    upper: Array
    total: float
    held_w: Array

    def __len__(self) -> int:
        return len(self.targets)

    def dual_w(self, beta: Array) -> Array:
        """The w that these coefficients give, together with those of the held rows."""
        return np.asarray(self.held_w + self.features.summed(beta))

    def errors(self, w: Array) -> Array:
        """Each row's prediction without the bias, less its target."""
        return np.asarray(self.features.times(w) - self.targets)

    def residuals(self, w: Array, b: float) -> Array:
        """Each row's prediction with the bias, less its target."""
        return np.asarray(self.features.times(w) + b - self.targets)

    def kkt_gap(self, beta: Array, errors: Array) -> float:
        """How far β is from optimal. At the optimum this is zero or less.

        It is the highest error whose coefficient can fall, less the lowest whose coefficient can
        rise.
        """
        highest = errors.max(where=beta > self.lower, initial=-np.inf)
        lowest = errors.min(where=beta < self.upper, initial=np.inf)
        return float(highest - lowest)

    def distances_from_free(self, beta: Array, residuals: Array) -> Array:
        """How far each residual must move before its coefficient leaves its bound.

        A positive residual pushes its coefficient down, and a negative one pushes it up. So the
        distance is the residual at the lower bound, and minus the residual at the upper bound. In
        both cases it is negative if the push is away from the bound. A free coefficient gets
        −|residual|, so that it always counts as near, and the more so the harder it is pushed.
        """
        unless_at_upper = np.where(beta == self.lower, residuals, -np.abs(residuals))
        return np.where(beta == self.upper, -residuals, unless_at_upper)

    def first_sigma(self) -> float:
        """A first step size that suits the units of the bounds and of the targets."""
        box_width = rough_median(self.upper - self.lower)
        return FIRST_SIGMA * float(box_width / np.abs(self.targets).mean())

    def restricted_to(self, chosen: Array, beta: Array, dual_w: Array) -> "FeatureProblem":
        """The problem in some rows, with the others held at `beta`, which gives `dual_w`."""
        features = self.features.rows(chosen)
        held_total = beta.sum() - beta[chosen].sum()
        return FeatureProblem(
            features=features,
            targets=self.targets[chosen],
            lower=self.lower[chosen],
            upper=self.upper[chosen],
            total=self.total - held_total,
            held_w=dual_w - features.summed(beta[chosen]),
        )


@dataclass(frozen=True, eq=False)
class PrimalDual:
    """Coefficients and a hyperplane, which agree at the optimum, and the size of the next step."""

    beta: Array
    w: Array
    b: float
    sigma: float


@dataclass(frozen=True, eq=False)
class ProximalResult:
    """Where a step ended. Its β meets the constraints, and its errors were computed afresh."""

    reached: PrimalDual
    errors: Array


def proximal_steps(
    problem: FeatureProblem, start: PrimalDual, tolerance: float
) -> Iterator[ProximalResult | None]:
    """The result of each step, until the KKT gap is within the tolerance.

    After each Newton step comes a None, which gives the caller a chance to stop.
    """
    is_wide = problem.features.shape[1] > costs.MOST_UNKNOWNS
    largest_sigma = problem.first_sigma() * (LAST_WIDE_SIGMA if is_wide else LAST_SIGMA)
    current = start
    dual_w = problem.dual_w(current.beta)
    residuals = problem.residuals(current.w, current.b)
    reach = np.inf
    for _ in range(PROXIMAL_STEPS):
        current = yield from _step_within_reach(problem, current, residuals, dual_w, reach)
        current = replace(current, sigma=min(SIGMA_GROWTH * current.sigma, largest_sigma))
        dual_w = problem.dual_w(current.beta)
        errors = problem.errors(dual_w)
        if not np.isfinite(errors).all():
            return
        yield ProximalResult(current, errors)
        if problem.kkt_gap(current.beta, errors) <= tolerance:
            return
        previous_residuals = residuals
        residuals = problem.residuals(current.w, current.b)
        reach = REACH * np.abs(residuals - previous_residuals).max()


def _step_within_reach(
    problem: FeatureProblem, start: PrimalDual, residuals: Array, dual_w: Array, reach: float
) -> Generator[None, None, PrimalDual]:
    """One proximal step, in which rows that are further than `reach` from being free may be held.

    This is the dual solvers' *shrinking*. A row that was held wrongly is freed by the next step.
    """
    near = np.flatnonzero(problem.distances_from_free(start.beta, residuals) < reach)
    if not 0 < len(near) < min(WORTH_HOLDING * len(problem), problem.features.most_rows):
        return (yield from _proximal_step(problem, start, residuals, dual_w))
    near_problem = problem.restricted_to(near, start.beta, dual_w)
    near_start = replace(start, beta=start.beta[near])
    reached = yield from _proximal_step(near_problem, near_start, residuals[near], dual_w)
    return replace(reached, beta=with_entries(start.beta, near, reached.beta))


def with_entries(vector: Array, positions: Array, values: Array) -> Array:
    """A copy of the vector, with these values at these positions."""
    changed = vector.copy()
    changed[positions] = values
    return changed


def _proximal_step(
    problem: FeatureProblem, start: PrimalDual, residuals: Array, dual_w: Array
) -> Generator[None, None, PrimalDual]:
    """One proximal step from the centre `start.beta`, by Newton's method on its primal.

    The residuals and `dual_w` are those of `start`, which the caller has computed already.
    """
    centre = start.beta
    sigma = start.sigma
    hessian = PrimalHessian(problem.features)
    w = start.w
    b = start.b
    beta = centre
    unclipped = centre - sigma * residuals
    first_norm = None
    for _ in range(NEWTON_STEPS):
        previous_beta = beta
        beta = unclipped.clip(problem.lower, problem.upper)
        # Most coefficients stay at their bounds, so summing the changes alone is quick.
        dual_w = dual_w + problem.features.summed(beta - previous_beta)
        gradient = PrimalVector(w=w - dual_w, b=problem.total - float(beta.sum()))
        gradient_norm = float(np.hypot(np.linalg.norm(gradient.w), gradient.b))
        if first_norm is None:
            first_norm = gradient_norm
        # The test is negated so that a NaN ends the loop too.
        if not gradient_norm > _gradient_tolerance(first_norm, beta, centre, sigma):
            break
        is_free = beta == unclipped
        direction = hessian.newton_direction(is_free, sigma, gradient)
        # This is how fast each unclipped coefficient changes along the direction.
        rates = -sigma * (problem.features.times(direction.w) + direction.b)
        length = step_length(
            unclipped,
            rates,
            problem.lower,
            problem.upper,
            slope=sigma * (gradient.w @ direction.w + gradient.b * direction.b),
            curvature=sigma * (direction.w @ direction.w),
        )
        w = w + length * direction.w
        b = b + length * direction.b
        unclipped = unclipped + length * rates
        yield None
    beta = _with_right_sum(problem, unclipped.clip(problem.lower, problem.upper))
    return PrimalDual(beta=beta, w=w, b=b, sigma=sigma)


def _gradient_tolerance(first_norm: float, beta: Array, centre: Array, sigma: float) -> float:
    """The length of gradient at which a proximal step counts as solved."""
    move = float(np.linalg.norm(beta - centre)) / sigma**0.5
    wanted = min(GRADIENT_LEFT * first_norm, MOVE_SHARE * move)
    attainable = GRADIENT_ROUNDING * float(np.abs(beta).max())
    return max(wanted, attainable)


def _with_right_sum(problem: FeatureProblem, beta: Array) -> Array:
    """The coefficients, corrected for what little an inexact step leaves amiss in their sum.

    Each takes a share in proportion to its room, so that those at a bound stay there if they can.
    """
    room = np.minimum(beta - problem.lower, problem.upper - beta)
    total_room = room.sum()
    excess = beta.sum() - problem.total
    if total_room > abs(excess):
        return np.asarray(beta - excess / total_room * room)
    return feasible(beta, problem.lower, problem.upper, problem.total)
