"""Proximal steps for features that do not fit in memory, with few passes over them.

A sample gives a hyperplane. Rows far from its margin are held at the bounds that it implies, and
those near it are solved in memory. One pass then finds any row that was held wrongly.
"""

from collections.abc import Generator, Iterator

import numpy as np

from fsvm._base.arrays import Array
from fsvm.solver.feasible import feasible
from fsvm.solver.linear.proximal import (
    Iterate,
    Rows,
    Step,
    first_sigma,
    gap_of,
    proximal_steps,
    room_of,
)

ROUNDS = 30
SAMPLE_GAP = 0.05  # of the targets' size. A sample's hyperplane is only a guess.
WARM_SIGMA = 10  # times the first step size, when the hyperplane is nearly right


def _last(rows: Rows, at: Iterate, tolerance: float) -> Generator[None, None, Iterate]:
    for step in proximal_steps(rows, at, tolerance):
        at = step.reached if step else at
        yield None
    return at


def _sampled(rows: Rows, at: Iterate, size: int) -> Generator[None, None, Iterate]:
    """The hyperplane of a sample whose rows each stand for several."""
    count = len(rows.targets)
    chosen = np.sort(np.random.default_rng(0).permutation(count)[:size])
    lower, upper = rows.lower[chosen] * count / size, rows.upper[chosen] * count / size
    total = float(np.clip(rows.total, lower.sum(), upper.sum()))
    sample = Rows(rows.features.rows(chosen), rows.targets[chosen], lower, upper, total, rows.held)
    start = at._replace(beta=np.zeros(size), sigma=first_sigma(sample))
    return (yield from _last(sample, start, SAMPLE_GAP * np.abs(rows.targets).mean()))


def _implied(rows: Rows, residuals: Array) -> tuple[Array, float]:
    """Weights of the right sum, raised where the residual is below a level; and that level."""
    order = np.argsort(residuals)
    sizes = (rows.upper - rows.lower)[order]
    raised = min(np.searchsorted(sizes.cumsum(), rows.total - rows.lower.sum()), len(order) - 1)
    beta = rows.lower.copy()
    beta[order[:raised]] = rows.upper[order[:raised]]
    beta[order[raised]] += np.clip(rows.total - beta.sum(), 0, sizes[raised])
    return feasible(beta, rows.lower, rows.upper, rows.total), float(residuals[order[raised]])


def by_parts(rows: Rows, at: Iterate, tolerance: float) -> Iterator[Step | None]:
    """As `proximal_steps`, with no more than `most_rows` of the features in memory."""
    features, size = rows.features, int(rows.features.most_rows)
    guess = yield from _sampled(rows, at, max(size // 2, 1))
    errors = features.times(guess.w) - rows.targets
    beta, level = _implied(rows, errors)
    at, pull = guess._replace(b=-level), features.summed(beta)
    for _ in range(ROUNDS):
        near = np.sort(np.argpartition(room_of(rows, beta, errors + at.b), size - 1)[:size])
        start = at._replace(beta=beta[near], sigma=WARM_SIGMA * first_sigma(rows))
        at = yield from _last(rows.part(near, beta, pull), start, tolerance / 2)
        beta = beta.copy()
        beta[near] = at.beta
        pull = features.summed(beta)
        errors = features.times(pull) - rows.targets
        yield Step(beta, errors, at)
        if not gap_of(rows, beta, errors) > tolerance:
            return
