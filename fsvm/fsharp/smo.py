"""The three solvers, from the plainest to the fastest. All of them solve the same problem.

`simple_smo` and `platt_smo` take the steps of by_hand.py, and differ only in their rule for
choosing the next pair of points, which is in solver/rules.py. `smo` is the solver behind `svc`.
"""

from math import inf

import toolz

from fsvm._base.currying import curried4
from fsvm.fsharp.by_hand import dual_problem, machine_at, states_of_run
from fsvm.fsharp.parameters import Parameters, check_parameters, signed_data
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelsLike
from fsvm.solver.problem import Problem
from fsvm.solver.report import Status
from fsvm.solver.rules import PlattRule, SimpleRule
from fsvm.solver.steps import Rule
from fsvm.solver.stopping import pivot_budget
from fsvm.svm.machine import Machine
from fsvm.svm.tasks.classification import SVC


@curried4
def simple_smo(
    dataset: PointsLike,
    labels: LabelsLike,
    kernel: KernelLike,
    parameters: Parameters,
    *,
    seed: int = 0,
) -> Machine:
    """The naive solver: each point in turn, with a random partner.

    It stops at the optimum, or after `depth` points in a row gave no pivot. While their α are
    zero, two points with one label cannot pivot. Where one class is rare, as in telling sevens
    from the other digits, most pairs are like that. The post's depth of 20 then ends the run within
    a few pivots.

    Args:
        dataset: The points.
        labels: +1 or −1 for each point.
        kernel: A kernel, or any function of two points.
        parameters: C, the tolerance and the depth, as `Parameters`.
        seed: Fixes the random partners.

    Returns:
        The model. If it stopped short, there is also a `ConvergenceWarning`.

    Raises:
        ValueError: If a label is not +1 or −1, or only one occurs.

    Examples:
        >>> from fsvm import Parameters, dot
        >>> simple_smo([[0], [2]], [-1, 1], dot, Parameters(1)).report.converged
        True
    """
    return _run_to_the_end(dual_problem(dataset, labels, kernel, parameters), SimpleRule(seed))


@curried4
def platt_smo(
    dataset: PointsLike,
    labels: LabelsLike,
    kernel: KernelLike,
    parameters: Parameters,
    *,
    seed: int = 0,
) -> Machine:
    """Platt's double loop, which alternates passes over all points and over the free ones.

    It stops at the optimum, or after `depth` passes.

    Args:
        dataset: The points.
        labels: +1 or −1 for each point.
        kernel: A kernel, or any function of two points.
        parameters: C, the tolerance and the depth, as `Parameters`.
        seed: Fixes the random partners.

    Returns:
        The model. If it stopped short, there is also a `ConvergenceWarning`.

    Raises:
        ValueError: If a label is not +1 or −1, or only one occurs.

    Examples:
        >>> from fsvm import Parameters, dot
        >>> platt_smo([[0], [2]], [-1, 1], dot, Parameters(1)).report.converged
        True
    """
    return _run_to_the_end(dual_problem(dataset, labels, kernel, parameters), PlattRule(seed))


def _run_to_the_end(problem: Problem, select: Rule) -> Machine:
    """The machine at a run's last state. If that is not the optimum, its report says why."""
    last = toolz.last(states_of_run(problem, select))
    if isinstance(select, SimpleRule) and problem.depth is not None:
        cause = f"{problem.depth} points in a row could not pivot with a random partner"
        return machine_at(problem, last, status_if_short=Status.DEPTH, cause_if_short=cause)
    if last.pivots >= pivot_budget(problem):
        return machine_at(problem, last, status_if_short=Status.STALLED)
    if problem.depth is not None:
        return machine_at(problem, last, status_if_short=Status.DEPTH)
    # No limit ended the run, so the rule saw nothing left to do, and only rounding can disagree.
    return machine_at(problem, last, status_if_short=Status.ROUNDING)


@curried4
def smo(
    dataset: PointsLike, labels: LabelsLike, kernel: KernelLike, parameters: Parameters
) -> Machine:
    """Train on labels of +1 and −1 with the fast solver. For `depth`, a pass is n pivots.

    Args:
        dataset: The points.
        labels: +1 or −1 for each point.
        kernel: A kernel, or any function of two points.
        parameters: C, the tolerance and the depth, as `Parameters`.

    Returns:
        The model. If it stopped short, there is also a `ConvergenceWarning`.

    Raises:
        ValueError: If a label is not +1 or −1, or only one occurs.

    Examples:
        >>> from fsvm import dot, weights
        >>> weights(smo([[0, 0], [2, 0]], [-1, 1], dot, Parameters(C=10))).round(9).tolist()
        [1.0, 0.0]
    """
    data = signed_data(dataset, labels)
    check_parameters(parameters)
    learn = SVC(
        kernel=as_kernel(kernel),
        C=parameters.C,
        tolerance=parameters.tolerance,
        max_pivots=inf if parameters.depth is None else parameters.depth * len(data),
    )
    return learn(data.points, data.targets)
