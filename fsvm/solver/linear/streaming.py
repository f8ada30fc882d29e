"""Proximal steps for features that do not fit in memory, with few passes over them.

A sample gives a hyperplane. Rows far from its margin are held at the bounds that it implies, and
those near it are solved in memory. One pass then finds any row that was held wrongly, and another
round begins.

If more rows are near the margin than memory can hold, the rounds stop making headway. The plain
steps then take over, which need a pass for every Newton step, and so take several times as long.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace
from math import inf

import numpy as np

from fsvm._base.arrays import Array
from fsvm.solver.feasible import feasible
from fsvm.solver.linear.proximal import (
    FeatureProblem,
    PrimalDual,
    ProximalResult,
    proximal_steps,
    with_entries,
)

# The rounds go on while each leaves at most this share of the KKT gap of the last but one.
GAP_LEFT = 0.25

# A sample's hyperplane is only a guess, so its KKT gap may be this share of the targets' size.
SAMPLE_TOLERANCE = 0.05

# A round's hyperplane is nearly right from the start, so its σ is this many times the usual first.
WARM_SIGMA = 10


def streamed_steps(
    problem: FeatureProblem, start: PrimalDual, tolerance: float
) -> Iterator[ProximalResult | None]:
    """As `proximal_steps`, with no more than `most_rows` of the features in memory."""
    most_rows = int(problem.features.most_rows)
    guess = yield from _solve_sample(problem, start, size=max(most_rows // 2, 1))
    errors = problem.errors(guess.w)
    # Each pass over the features is long, so the caller may stop after any of them.
    yield None
    beta, bias = _implied_by(problem, errors)
    current = replace(guess, beta=beta, b=bias)
    dual_w = problem.dual_w(beta)
    gaps = [inf, inf]
    while True:
        yield None
        near = _nearest_to_free(problem, current.beta, errors + current.b, count=most_rows)
        current = yield from _solve_rows(problem, near, current, dual_w, tolerance)
        dual_w = problem.dual_w(current.beta)
        yield None
        errors = problem.errors(dual_w)
        yield ProximalResult(current, errors)
        gaps.append(problem.kkt_gap(current.beta, errors))
        # The test is negated so that a NaN ends the loop too.
        if not gaps[-1] > tolerance:
            return
        if not gaps[-1] < GAP_LEFT * gaps[-3]:
            break
    yield from proximal_steps(problem, start, tolerance)


def _solve(
    problem: FeatureProblem, start: PrimalDual, tolerance: float
) -> Generator[None, None, PrimalDual]:
    """Where the proximal steps end. It yields only the chances to stop."""
    reached = start
    for result in proximal_steps(problem, start, tolerance):
        if result is not None:
            reached = result.reached
        yield None
    return reached


def _solve_sample(
    problem: FeatureProblem, start: PrimalDual, size: int
) -> Generator[None, None, PrimalDual]:
    """A rough solution for a random sample of the rows, whose hyperplane nearly suits them all."""
    count = len(problem)
    chosen = np.sort(np.random.default_rng(0).permutation(count)[:size])
    # Each row stands for count / size rows, so its bounds are that much wider.
    lower = problem.lower[chosen] * count / size
    upper = problem.upper[chosen] * count / size
    sample = FeatureProblem(
        features=problem.features.rows(chosen),
        targets=problem.targets[chosen],
        lower=lower,
        upper=upper,
        total=float(np.clip(problem.total, lower.sum(), upper.sum())),
        held_w=problem.held_w,
    )
    sample_start = replace(start, beta=np.zeros(size), sigma=sample.first_sigma())
    tolerance = SAMPLE_TOLERANCE * np.abs(problem.targets).mean()
    return (yield from _solve(sample, sample_start, tolerance))


def _implied_by(problem: FeatureProblem, errors: Array) -> tuple[Array, float]:
    """The coefficients and the bias that the KKT conditions would give for these errors.

    A coefficient is at its upper bound if its error is below −bias, and at its lower bound if it is
    above. So they are raised in the order of their errors, until they have the right sum.
    """
    order = np.argsort(errors)
    box_widths = (problem.upper - problem.lower)[order]
    shortfall = problem.total - problem.lower.sum()
    raised_count = min(int(np.searchsorted(box_widths.cumsum(), shortfall)), len(order) - 1)
    raised = order[:raised_count]
    beta = with_entries(problem.lower, raised, problem.upper[raised])
    # The next row takes what remains. It is the free one, so its error fixes the bias.
    free_row = order[raised_count]
    beta[free_row] += np.clip(problem.total - beta.sum(), 0, box_widths[raised_count])
    return feasible(beta, problem.lower, problem.upper, problem.total), -float(errors[free_row])


def _nearest_to_free(problem: FeatureProblem, beta: Array, residuals: Array, count: int) -> Array:
    """The `count` rows whose coefficients are likeliest to move, in the order of the data."""
    distances = problem.distances_from_free(beta, residuals)
    return np.sort(np.argpartition(distances, count - 1)[:count])


def _solve_rows(
    problem: FeatureProblem, rows: Array, start: PrimalDual, dual_w: Array, tolerance: float
) -> Generator[None, None, PrimalDual]:
    """Solve for some rows in memory, with the others held. `dual_w` is what `start.beta` gives."""
    restricted = problem.restricted_to(rows, start.beta, dual_w)
    warm_start = replace(start, beta=start.beta[rows], sigma=WARM_SIGMA * problem.first_sigma())
    # Half of the tolerance is left for the rows that are held.
    reached = yield from _solve(restricted, warm_start, tolerance / 2)
    return replace(reached, beta=with_entries(start.beta, rows, reached.beta))
