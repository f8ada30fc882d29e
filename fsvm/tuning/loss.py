"""The cross-validated loss of a kernel matrix, and its exact slope in every kernel value.

At the optimum the free weights and the bias solve a linear system. So one more solve in each fold
tells how the held-out outputs move with anything that moves that system (Keerthi, Sindhwani and
Chapelle, 2006).
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm.combinators.platt import fit_sigmoid, log_sigmoid, soft_targets
from fsvm.matrix import threads
from fsvm.matrix.matrix import Stored
from fsvm.solver.limits import Limits
from fsvm.solver.report import Status
from fsvm.solver.solve import solve
from fsvm.training.data import Data
from fsvm.training.parallel import distribute, stop_if_abandoned

RIDGE = 1e-9  # of the diagonal. Equal points make the system singular, though not its outputs.


class Job(NamedTuple):
    """One fold of one two-class question, or of the regression."""

    question: int
    train: Array
    test: Array
    data: Data  # the training rows' targets and weights
    truth: Array  # the test rows' targets
    guess: Array


class Solved(NamedTuple):
    beta: Array
    outputs: Array  # on the test rows


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A task's held-out loss: the mean negative log-likelihood of the held-out outputs."""

    task: Any
    values: Array  # the kernel matrix
    jobs: list[Job]  # whose guesses are now their solutions
    loss: float
    output_slopes: list[Array]  # for each job, the loss's slope in each held-out output


def _solve_all(task: Any, values: Array, limits: Limits, jobs: Sequence[Job]) -> Iterator[Solved]:
    whole, solver = Stored(values), partial(solve, limits=limits)
    for job in jobs:
        stop_if_abandoned()
        fit = task.solve_dual(Stored(whole.square(job.train)), job.data, job.guess, solver)
        if fit.report.status == Status.INTERRUPTED:
            raise KeyboardInterrupt
        yield Solved(
            fit.coefficients, whole.product(job.train, fit.coefficients, job.test) + fit.bias
        )


def evaluate(
    task: Any,
    values: Array,
    jobs: list[Job],
    weights: Array,
    limits: Limits,
    pool: Executor | None,
) -> Evaluation:
    """Solve every job, each from its guess."""
    solved = list(
        distribute(partial(_solve_all, task.with_options(kernel=None), values, limits), jobs, pool)
    )
    likelihood = _gaussian if task.regresses else _platt
    total = sum(weights[job.test].sum() for job in jobs)
    loss, slopes = 0.0, dict[int, Array]()
    for members in toolz.groupby(lambda at: jobs[at].question, range(len(jobs))).values():
        outputs = np.concatenate([solved[at].outputs for at in members])
        truth = np.concatenate([jobs[at].truth for at in members])
        sizes = np.concatenate([weights[jobs[at].test] for at in members])
        losses, each = likelihood(outputs, truth, sizes)
        loss += float(sizes @ losses / total)
        ends = np.cumsum([len(jobs[at].test) for at in members])
        slopes.update(zip(members, np.split(each * sizes / total, ends[:-1]), strict=True))
    jobs = [job._replace(guess=each.beta) for job, each in zip(jobs, solved, strict=True)]
    return Evaluation(task, values, jobs, loss, [slopes[at] for at in range(len(jobs))])


def _gaussian(outputs: Array, truth: Array, weights: Array) -> tuple[Array, Array]:
    """Each row's loss and its slope, under Gaussian noise of the variance that fits best."""
    misses = outputs - truth
    variance = float(np.average(misses**2, weights=weights)) + 1e-12 * truth.var() + 1e-300
    return (np.log(2 * np.pi * variance) + misses**2 / variance) / 2, misses / variance


def _platt(outputs: Array, truth: Array, weights: Array) -> tuple[Array, Array]:
    """The same under the sigmoid that fits best. Since it does, its own change adds no slope."""
    slope, offset = fit_sigmoid(outputs, truth > 0, weights)
    targets, logits = soft_targets(truth > 0, weights), slope * outputs + offset
    logs = log_sigmoid(logits)
    return (1 - targets) * logits - logs, slope * (np.exp(logs) - targets)


def loss_slopes(at: Evaluation) -> tuple[Array, float, float]:
    """The loss's slope in each kernel value (made symmetric), in log C, and in log epsilon."""
    count, whole = len(at.values), Stored(at.values)
    pulls, betas = np.zeros((2, len(at.jobs), count))
    in_c, in_epsilon = np.zeros((2, len(at.jobs)))

    def find(number: int) -> None:
        job, slopes, pull = at.jobs[number], at.output_slopes[number], pulls[number]
        beta, limits = job.guess, at.task.C * job.data.weights
        is_bounded = np.abs(beta) >= limits * (1 - 1e-12)
        is_free = (beta != 0) & ~is_bounded
        free, bounded = job.train[is_free], job.train[is_bounded]
        betas[number, job.train], pull[:] = beta, np.bincount(job.test, slopes, count)
        shift = 0.0
        if len(free):
            wanted = whole.product(job.test, slopes, free)
            answer, shift = _bordered_solve(whole.block(free, free), wanted, slopes.sum())
            pull[free] -= answer
        else:
            edges = _bias_edges(whole, job, at.task)
            pull[edges] -= slopes.sum() / len(edges)
        used = np.flatnonzero(pull)
        in_c[number] = (whole.product(used, pull[used], bounded) - shift) @ beta[is_bounded]
        in_epsilon[number] = pull[free] @ np.sign(beta[is_free])

    sizes = sum(np.count_nonzero(job.guess) ** 2 for job in at.jobs)
    threads.run(find, range(len(at.jobs)), 10.0 * sizes)
    W = np.vstack([pulls, betas]).T @ (np.vstack([betas, pulls]) / 2)
    return W, float(in_c.sum()), float(in_epsilon.sum() * getattr(at.task, "epsilon", 0))


def _bias_edges(whole: Stored, job: Job, task: Any) -> Array:
    """With no free weight, the bias is midway between what two points allow. These are they."""
    beta, targets = job.guess, job.data.targets
    errors = whole.product(job.train, beta, job.train) - targets
    if task.regresses:
        rising = np.where(beta > 0, np.inf, errors + np.where(beta < 0, -1, 1) * task.epsilon)
        falling = np.where(beta < 0, -np.inf, errors + np.where(beta > 0, 1, -1) * task.epsilon)
    else:
        can_rise = (beta == 0) == (targets > 0)
        rising, falling = np.where(can_rise, errors, np.inf), np.where(can_rise, -np.inf, errors)
    return np.unique(job.train[[rising.argmin(), falling.argmax()]])


def _bordered_solve(matrix: Array, wanted: Array, total: float) -> tuple[Array, float]:
    """The x and b for which matrix·x + b = wanted, and Σx = total."""
    size = float(np.abs(matrix.diagonal()).mean()) or 1.0
    system = np.full((len(matrix) + 1,) * 2, size)
    system[:-1, :-1], system[-1, -1] = matrix, 0
    system[range(len(matrix)), range(len(matrix))] += RIDGE * size
    answer = np.linalg.solve(system.T, np.append(wanted, size * total))
    return answer[:-1], size * float(answer[-1])
