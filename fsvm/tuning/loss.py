"""The cross-validated loss of a kernel matrix K, and its exact gradient by the adjoint method.

This file knows nothing of kernels or their parameters. It takes K, and gives the loss and
W = ∂loss/∂K, from which slopes.py goes on.

In one fold, the SVM gives each training row a signed coefficient β, and has a bias b. Its outputs
on the held-out rows T are f = K[T, :]·β + b, and the loss is a function of those, with gradient g.
The difficulty is that β and b depend on K too.

A support vector is *bounded* (the set B) if |β| is at its bound, which is C times its row's weight.
Otherwise it is *free* (the set F). A small change leaves these sets as they are, so the solution
goes on satisfying the linear KKT conditions, in which y is the targets and ε is 0 for classes:

    K[F, F]·β[F] + b = y[F] − ε·sign(β[F]) − K[F, B]·β[B],    Σ β[F] = −Σ β[B].

Differentiating these would take one solve for each parameter. The adjoint method instead solves
the same symmetric system once, with the loss's gradient in β[F] and b on the right:

    K[F, F]·λ + μ = K[F, T]·g,    Σ λ = Σ g.

Let u be the vector over all rows that is g on T, −λ on F and 0 elsewhere. Then

    ∂loss/∂K = u·βᵀ,
    ∂loss/∂log C = (uᵀ·K[:, B] − μ)·β[B],    since β[B] is proportional to C,
    ∂loss/∂ε = u[F]·sign(β[F]).

These are summed over the folds. See Keerthi, Sindhwani and Chapelle (2006), "An efficient method
for gradient-based adaptation of hyperparameters in SVM models".
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm.matrix import threads
from fsvm.matrix.matrix import Stored
from fsvm.solver.limits import Limits
from fsvm.solver.solve import solve
from fsvm.svm.parallel import distribute, stop_if_abandoned
from fsvm.svm.tasks.classification import SVC
from fsvm.svm.tasks.regression import SVR
from fsvm.tuning.likelihoods import gaussian_losses, platt_losses
from fsvm.tuning.subproblems import FoldProblem
from fsvm.tuning.units import diagonal_size

# Equal points make the adjoint system singular, though the outputs stay unique. So this share of
# the diagonal's size is added to it.
RIDGE = 1e-9
# A coefficient that is this close to its bound, relatively, has only missed it by rounding.
BOUND_ROUNDING = 1e-12
# An adjoint takes roughly this many nanoseconds for each pair of support vectors.
ADJOINT_COST = 10.0


class LossGradient(NamedTuple):
    """What any loss must give for tuning to follow it.

    Attributes:
        W: The slope in each entry of the kernel matrix, made symmetric.
        own_slopes: The slope in the logarithm of each of the task's own options, such as "C".
    """

    W: Array
    own_slopes: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class HeldOutLoss:
    """The mean negative log-likelihood of the held-out outputs, with what its gradient needs.

    Attributes:
        value: The loss.
        task: The task, whose C and epsilon were used.
        K: The kernel matrix over the sample.
        problems: The folds, each with its solution as its `beta`.
        output_slopes: For each fold, g: the loss's slope in each held-out output.
    """

    value: float
    task: SVC | SVR
    K: Array
    problems: list[FoldProblem]
    output_slopes: list[Array]

    def gradient(self) -> LossGradient:
        """The sum of the folds' gradients, as the top of this file derives them."""
        K = Stored(self.K)
        folds = list(zip(self.problems, self.output_slopes, strict=True))
        pair_count = sum(np.count_nonzero(problem.beta) ** 2 for problem in self.problems)
        gradients = threads.mapped(
            lambda fold: _fold_gradient(self.task, K, *fold), folds, ADJOINT_COST * pair_count
        )
        us = [gradient.u for gradient in gradients]
        betas = [gradient.beta for gradient in gradients]
        # This is Σ (u·βᵀ + β·uᵀ) / 2 over the folds, as one matrix product.
        W = np.vstack(us + betas).T @ (np.vstack(betas + us) / 2)

        own_slopes = {"C": float(np.sum([gradient.in_log_C for gradient in gradients]))}
        if isinstance(self.task, SVR):
            in_epsilon = np.sum([gradient.in_epsilon for gradient in gradients])
            own_slopes["epsilon"] = float(in_epsilon * self.task.epsilon)
        return LossGradient(W, own_slopes)


class _FoldSolution(NamedTuple):
    beta: Array
    test_outputs: Array


def held_out_loss(
    task: SVC | SVR,
    K: Array,
    problems: list[FoldProblem],
    *,
    row_weights: Array,
    limits: Limits,
    executor: Executor | None,
) -> HeldOutLoss:
    """Solve every fold, starting from its `beta`, and score the outputs on its held-out rows."""
    # The solver needs only the matrix, so its task is without the kernel, which might not pickle.
    solve_each = partial(_solve_each, task.with_options(kernel=None), limits, K)
    solutions = list(distribute(solve_each, problems, executor))
    outputs = [solution.test_outputs for solution in solutions]
    value, output_slopes = _scored(problems, outputs, row_weights, regresses=task.regresses)
    solved = [
        problem._replace(beta=solution.beta)
        for problem, solution in zip(problems, solutions, strict=True)
    ]
    return HeldOutLoss(value, task, K, solved, output_slopes)


def _solve_each(
    task: SVC | SVR, limits: Limits, values: Array, problems: Sequence[FoldProblem]
) -> Iterator[_FoldSolution]:
    """One worker's share: train on each fold, and give its β and its held-out outputs.

    `values` is the kernel matrix over the whole sample.
    """
    K = Stored(values)
    solver = partial(solve, limits=limits)
    for problem in problems:
        stop_if_abandoned()
        limits.require_time()
        training_matrix = Stored(K.square(problem.train))
        fit = task.solve_dual(training_matrix, problem.training_data, problem.beta, solver)
        outputs = K.product(problem.train, fit.coefficients, problem.test) + fit.bias
        yield _FoldSolution(fit.coefficients, outputs)


def _scored(
    problems: list[FoldProblem], outputs: list[Array], row_weights: Array, *, regresses: bool
) -> tuple[float, list[Array]]:
    """The weighted mean loss of all the outputs, and for each fold its slope in each output.

    A subproblem has one sigmoid or one variance, which is fitted to all its folds together.
    """
    row_losses = gaussian_losses if regresses else platt_losses
    total_weight = sum(row_weights[problem.test].sum() for problem in problems)
    by_subproblem = toolz.groupby(lambda fold: problems[fold].subproblem, range(len(problems)))
    loss = 0.0
    slopes_of: dict[int, Array] = {}
    for folds in by_subproblem.values():
        pooled_outputs = np.concatenate([outputs[fold] for fold in folds])
        targets = np.concatenate([problems[fold].test_targets for fold in folds])
        weights = np.concatenate([row_weights[problems[fold].test] for fold in folds])
        losses, slopes = row_losses(pooled_outputs, targets, weights)
        loss += float(weights @ losses / total_weight)
        fold_ends = np.cumsum([len(outputs[fold]) for fold in folds])
        fold_slopes = np.split(slopes * weights / total_weight, fold_ends[:-1])
        slopes_of.update(zip(folds, fold_slopes, strict=True))
    return loss, [slopes_of[fold] for fold in range(len(problems))]


class _FoldGradient(NamedTuple):
    """One fold's terms of the gradient.

    `u` and `beta` have an entry for each row of the sample. `in_log_C` is ∂loss/∂log C, and
    `in_epsilon` is ∂loss/∂ε.
    """

    u: Array
    beta: Array
    in_log_C: float
    in_epsilon: float


def _fold_gradient(task: SVC | SVR, K: Stored, problem: FoldProblem, g: Array) -> _FoldGradient:
    """The adjoint method for one solved fold, in the notation of the top of this file."""
    beta = problem.beta
    bounds = task.C * problem.training_data.weights
    is_bounded = np.abs(beta) >= bounds * (1 - BOUND_ROUNDING)
    is_free = (beta != 0) & ~is_bounded
    free = problem.train[is_free]
    bounded = problem.train[is_bounded]

    u = np.bincount(problem.test, weights=g, minlength=len(K))
    if len(free):
        right_side = K.product(problem.test, g, free)
        lambdas, mu = _solve_bordered(K.block(free, free), right_side, total=g.sum())
        u[free] -= lambdas
    else:
        # With no free support vector, no equation fixes the bias. It is set by the rows that bound
        # it: if their K·β grows, the bias shrinks by the mean of that growth.
        bounding = _rows_bounding_bias(task, K, problem)
        u[bounding] -= g.sum() / len(bounding)
        mu = 0.0

    used = np.flatnonzero(u)
    in_log_C = (K.product(used, u[used], bounded) - mu) @ beta[is_bounded]
    in_epsilon = u[free] @ np.sign(beta[is_free])
    sample_beta = np.zeros(len(K))
    sample_beta[problem.train] = beta
    return _FoldGradient(u, sample_beta, float(in_log_C), float(in_epsilon))


def _rows_bounding_bias(task: SVC | SVR, K: Stored, problem: FoldProblem) -> Array:
    """The two training rows whose KKT conditions bound the bias, from below and from above.

    With no free support vector, the bias is the midpoint of those bounds, so the gradient reaches
    it through these two rows.

    The dual is taken as a function to minimise. A row's *rising* slope is the dual's derivative in
    its β as that increases, and its *falling* slope is the derivative as it decreases. At the
    optimum, −b is at most the rising slope of every β that has room to increase, and at least the
    falling slope of every β that has room to decrease.
    """
    beta = problem.beta
    targets = problem.training_data.targets
    errors = K.product(problem.train, beta, problem.train) - targets
    if isinstance(task, SVR):
        # Every coefficient is 0 or at a bound. The term ε·|β| adds ±ε to the dual's slope.
        can_rise = beta <= 0
        can_fall = beta >= 0
        rising_slopes = errors + np.where(beta < 0, -task.epsilon, task.epsilon)
        falling_slopes = errors + np.where(beta > 0, task.epsilon, -task.epsilon)
    else:
        # A positive row's coefficient lies in [0, C], and a negative row's in [−C, 0].
        can_rise = np.where(targets > 0, beta == 0, beta != 0)
        can_fall = ~can_rise
        rising_slopes = falling_slopes = errors
    lowest_rising = np.where(can_rise, rising_slopes, np.inf).argmin()
    highest_falling = np.where(can_fall, falling_slopes, -np.inf).argmax()
    return np.unique(problem.train[[lowest_rising, highest_falling]])


def _solve_bordered(matrix: Array, right_side: Array, total: float) -> tuple[Array, float]:
    """The vector λ and the number μ for which matrix·λ + μ = right_side, and Σλ = total.

    This is the adjoint system. It is solved as one matrix, with a last row and column of ones (the
    *border*) for the sum and for μ.
    """
    count = len(matrix)
    # The border of ones is scaled to the matrix's size, which keeps the system well conditioned.
    size = diagonal_size(matrix)
    system = np.full((count + 1, count + 1), size)
    system[:count, :count] = matrix
    system[count, count] = 0
    system[range(count), range(count)] += RIDGE * size
    # The system is symmetric, and its transpose is in the memory order that LAPACK wants.
    solution = np.linalg.solve(system.T, np.append(right_side, size * total))
    return solution[:count], size * float(solution[count])
