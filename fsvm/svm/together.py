"""Carrying out a plan, whose problems pivot together in the batched steps.

A fold is the shared matrix with the held-out rows' bounds at zero, and so is a pair of classes. A
grid has a matrix for each of its kernels, and those are stacked, so that they too share a batch.
A problem that a batch leaves unfinished says so in its report, and its task goes on with it alone.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import toolz

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.matrix.matrix import Matrix
from fsvm.matrix.threads import one_blas_thread
from fsvm.solver.batched_solve import solve_batch
from fsvm.solver.batched_steps import Batch, KernelRows
from fsvm.solver.limits import Limits
from fsvm.solver.solve import Solution
from fsvm.svm.parallel import stop_if_abandoned
from fsvm.svm.plans import Plan, Posed

T = TypeVar("T")

# Problems with this share of the matrix's points read its whole rows, which are quickest to copy.
MOST_POINTS = 0.5


def carry_out(plan: Plan[T]) -> T:
    """The plan's result. Its problems are solved in batches, whose matrices are of one size."""
    problems = plan.problems
    solutions: dict[int, Solution] = {}
    by_size = toolz.groupby(lambda number: len(problems[number].matrix), range(len(problems)))
    for size, numbers in by_size.items():
        if len(numbers) < costs.WORTH_A_BATCH:
            continue
        for span in spans(len(numbers), costs.BATCH_CELLS // size):
            stop_if_abandoned()
            with one_blas_thread():
                found = _solve_together([problems[number] for number in numbers[span]])
            solutions.update(zip(numbers[span], found, strict=True))
    return plan.finish([solutions.get(number) for number in range(len(problems))])


def _solve_together(problems: Sequence[Posed]) -> list[Solution]:
    """Solve the problems as one batch, with a row of slots for each."""
    stack, owners = _stacked([problem.matrix for problem in problems])
    slots, points, kernel_rows = _layout(stack, owners, problems)
    targets, lower, upper, beta = np.zeros((4, *points.shape))
    for number, (problem, own) in enumerate(zip(problems, slots, strict=True)):
        targets[number][own] = problem.dual.targets
        lower[number][own] = problem.dual.lower
        upper[number][own] = problem.dual.upper
        beta[number][own] = problem.beta
    numbers = np.arange(len(problems))
    tolerances = np.array([problem.tolerance for problem in problems])
    diagonal = stack[owners[:, None], points, points]
    batch = Batch(kernel_rows, numbers, diagonal, targets, lower, upper, tolerances)

    def products(beta: Array) -> Array:
        size = stack.shape[1]
        cells = points + size * numbers[:, None]
        by_point = np.bincount(cells.ravel(), beta.ravel(), len(problems) * size).reshape(-1, size)
        sums = np.empty(by_point.shape)
        for owner, values in enumerate(stack):
            sums[owners == owner] = by_point[owners == owner] @ values
        return np.asarray(sums.take(cells))

    found = solve_batch(batch, beta, Limits(), products)
    return [
        Solution(weights[own], (level,), report)
        for weights, level, report, own in zip(*found, slots, strict=True)
    ]


def _stacked(matrices: Sequence[Matrix]) -> tuple[Array, Array]:
    """The values of the distinct matrices in one array, and the place in it of each given one."""
    places = {matrix: place for place, matrix in enumerate(toolz.unique(matrices))}
    squares = [matrix.square(np.arange(len(matrix))) for matrix in places]
    # A single matrix need not be copied.
    stack = squares[0][None] if len(squares) == 1 else np.stack(squares)
    return stack, np.array([places[matrix] for matrix in matrices])


def _layout(
    stack: Array, owners: Array, problems: Sequence[Posed]
) -> tuple[list[Array], Array, KernelRows]:
    """Each problem's slots, the point in each slot, and the function that gives rows of K."""
    size = stack.shape[1]
    values = stack.reshape(-1, size)
    first_rows = size * owners
    width = max(len(problem.rows) for problem in problems)

    def whole_rows(numbers: Array, at: Array) -> Array:
        return np.asarray(values.take(first_rows.take(numbers) + at, axis=0))

    if width >= MOST_POINTS * size and all(_is_increasing(problem.rows) for problem in problems):
        every_point = np.broadcast_to(np.arange(size), (len(problems), size))
        return [each.rows for each in problems], every_point, whole_rows

    points = np.zeros((len(problems), width), int)
    for own_points, problem in zip(points, problems, strict=True):
        own_points[: len(problem.rows)] = problem.rows
    row_starts = size * (first_rows[:, None] + points)

    def kernel_rows(numbers: Array, at: Array) -> Array:
        cells = points.take(numbers, axis=0)
        cells += row_starts.take(numbers * width + at)[:, None]
        return np.asarray(values.take(cells))

    return [np.arange(len(problem.rows)) for problem in problems], points, kernel_rows


def _is_increasing(rows: Array) -> bool:
    """Whether the rows are in order, and so distinct. Those of a regression come twice."""
    return bool((rows[1:] > rows[:-1]).all())
