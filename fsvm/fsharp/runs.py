"""A run as a value: a lazy stream of states, for any rule that identifies candidates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from math import inf
from typing import Any

import numpy as np
import toolz
from returns.maybe import Maybe, Nothing

from fsvm._base import costs
from fsvm._base.arrays import frozen
from fsvm._base.currying import curried2, curried4
from fsvm.fsharp.smo import Parameters, checked, signed_data
from fsvm.kernels.evaluation.reading import stored_points
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.learners.classification import box
from fsvm.matrix.binding import bind
from fsvm.matrix.computed import ByRows
from fsvm.models.machine import Machine
from fsvm.points.copying import private_copy
from fsvm.solver import steps as solver_steps
from fsvm.solver.optimality import is_optimal, kkt_gap, levels
from fsvm.solver.problem import Candidate, Problem, State, initial_state, state_at
from fsvm.solver.report import Status, report
from fsvm.solver.rules import PlattRule, SimpleRule
from fsvm.solver.steps import Rule, pivots
from fsvm.solver.stopping import pivot_budget
from fsvm.training.learner import warn_if_unfinished

CACHE_MB = 500
GAVE_UP = "{} points in a row could not pivot with a random partner"


@dataclass(frozen=True, eq=False, repr=False)
class ProblemOnData(Problem):
    """A problem for taking the steps by hand. It knows where it came from."""

    depth: int | None = None  # for the rules that count passes
    origin: Any = None  # the kernel, the points and the classes, for `to_model`


identify_candidate = curried2(solver_steps.identify_candidate)
pivot_pair = curried4(solver_steps.pivot_pair)
for _step in identify_candidate, pivot_pair:  # the solver calls the plain ones, at no cost
    _step.__module__ = __name__


@curried4
def dual_problem(dataset: Any, labels: Any, kernel: KernelLike, parameters: Parameters) -> Problem:
    """The problem that `smo` solves, for taking the steps by hand.

    Args:
        dataset: The points.
        labels: +1 or −1 for each point.
        kernel: A kernel, or any function of two points.
        parameters: C, the tolerance and the depth, as `Parameters`.

    Returns:
        A `Problem`, for `identify_candidate` and `pivot_pair`.

    Raises:
        ValueError: If a label is not +1 or −1, or only one occurs.

    Examples:
        >>> from fsvm import Parameters, dot
        >>> dual_problem([[0], [2]], [-1, 1], dot, Parameters(1))
        <dual problem in 2 variables>
    """
    data, C = signed_data(dataset, labels), checked(parameters).C
    classes, _ = data.classes()
    signs, points = data.targets.astype(float), private_copy(data.points[np.arange(len(data))])
    bound = bind(as_kernel(kernel), points, cache_mb=CACHE_MB, store=costs.SMALL)
    matrix = bound.matrix
    if len(data) > costs.SMALL and not matrix.by_rows:
        matrix = ByRows(matrix, CACHE_MB * 1e6)
    lower, upper = map(frozen, box(signs, float(C)))
    origin = bound.kernel, points, classes
    vectors = frozen(matrix.diagonal), frozen(signs), lower, upper
    return ProblemOnData(
        matrix, *vectors, parameters.tolerance, depth=parameters.depth, origin=origin
    )


@curried4
def steps(
    dataset: Any,
    labels: Any,
    kernel: KernelLike,
    parameters: Parameters,
    *,
    select: Rule = solver_steps.identify_candidate,
    start: State | None = None,
) -> Iterator[State]:
    """The first state, then the state after each pivot, until the optimum or a `Nothing`.

    Args:
        dataset: The points.
        labels: +1 or −1 for each point.
        kernel: A kernel, or any function of two points.
        parameters: C, the tolerance and the depth, as `Parameters`.
        select: The rule that chooses the pairs: `select(problem, state) -> Maybe[Candidate]`.
        start: A state to resume from.

    Returns:
        A lazy stream of states.

    Raises:
        ValueError: If a label is not +1 or −1, or C is infinite.
        TypeError: If the rule gives something other than a `Maybe` of a `Candidate`.

    Examples:
        >>> from fsvm import dot
        >>> states = steps([[0], [2]], [-1, 1], dot, Parameters(1))
        >>> [state.alpha.round(9).tolist() for state in states]
        [[0.0, 0.0], [0.5, 0.5]]
    """
    return _stream(dual_problem(dataset, labels, kernel, parameters), select, start)


def _stream(problem: Any, select: Rule, start: State | None) -> Iterator[State]:
    if not problem.is_bounded:
        raise ValueError(
            "pair steps alone cannot tell that no hard margin exists; use smo, or a finite C"
        )
    first = initial_state(problem) if start is None else _resumed(problem, start)
    by_depth = problem.depth and not isinstance(select, SimpleRule) and problem.depth * len(problem)
    limit = min(by_depth or inf, first.pivots + pivot_budget(problem))
    later = islice(pivots(problem, first, _checked_rule(select)), max(int(limit) - first.pivots, 0))
    return chain([first], later)


def _checked_rule(select: Rule) -> Rule:
    """The rule, but with clear errors. It is not asked once the state is optimal."""

    def rule(problem: Problem, state: State, /) -> Maybe[Candidate]:
        if kkt_gap(problem, state) <= problem.tolerance:
            return Nothing
        found = select(problem, state)
        candidate = found.value_or(Candidate(0, 0)) if isinstance(found, Maybe) else None
        if not isinstance(candidate, Candidate):
            raise TypeError(
                f"a rule must return Some(Candidate(i, j)) or Nothing, not {found!r:.60}; "
                "Some and Nothing are in returns.maybe"
            )
        return found

    is_ours = (
        isinstance(select, SimpleRule | PlattRule) or select is solver_steps.identify_candidate
    )
    return select if is_ours else rule


def _fresh(problem: Problem, state: State) -> State:
    """The state with its errors recomputed for this problem, whose bounds it must meet."""
    if not isinstance(state, State):
        raise TypeError(f"expected a state from steps, not {type(state).__name__}")
    beta = state.beta
    if len(beta) != len(problem) or (beta < problem.lower).any() or (beta > problem.upper).any():
        raise ValueError("this state belongs to a problem with other labels, or a larger C")
    return state_at(problem, beta, state.pivots)


def _resumed(problem: Problem, start: State) -> State:
    fresh = _fresh(problem, start)
    same = np.allclose([fresh.rising, fresh.falling], [start.rising, start.falling], atol=1e-9)
    return start if same else fresh


def _machine(problem: Any, state: State, short: Status, cause: str = "") -> Machine:
    state = _fresh(problem, state)
    status = Status.CONVERGED if is_optimal(problem, state) else short
    (kernel, points, classes), used = problem.origin, np.flatnonzero(state.beta)
    bias, outcome = 0.0 - levels(problem, state)[0], report(problem, state, status)
    outcome = outcome if outcome.converged else replace(outcome, cause=cause)
    model = Machine(
        "svc",
        kernel,
        used,
        stored_points(kernel, points[used]),
        state.beta[used],
        bias,
        outcome,
        classes,
    )
    return warn_if_unfinished(model)


@curried2
def to_model(problem: Problem, state: State) -> Machine:
    """The model that any state stands for. Short of the optimum it warns, as its report says.

    Args:
        problem: What `dual_problem` gave.
        state: A state of that problem.

    Returns:
        The model.

    Raises:
        ValueError: If the state belongs to another problem.

    Examples:
        >>> from fsvm import Parameters, dot, dual_problem, steps
        >>> *_, last = steps([[0], [2]], [-1, 1], dot, Parameters(1))
        >>> to_model(dual_problem([[0], [2]], [-1, 1], dot, Parameters(1)), last).support.tolist()
        [0, 1]
    """
    return _machine(problem, state, Status.STOPPED)


def _run(problem: Any, select: Rule) -> Machine:
    last = toolz.last(_stream(problem, select, None))
    if isinstance(select, SimpleRule) and problem.depth:
        return _machine(problem, last, Status.DEPTH, GAVE_UP.format(problem.depth))
    if last.pivots >= pivot_budget(problem):
        return _machine(problem, last, Status.STALLED)
    return _machine(problem, last, Status.DEPTH if problem.depth else Status.ROUNDING)


@curried4
def simple_smo(
    dataset: Any, labels: Any, kernel: KernelLike, parameters: Parameters, *, seed: int = 0
) -> Machine:
    """The naive solver: each point in turn, with a random partner.

    It stops at the optimum, or after `depth` points in a row gave no pivot. While their weights are
    zero, two points with one label cannot pivot. Where one class is rare, as the sevens are, most
    pairs are like that, so the post's depth of 20 ends the run within a few pivots.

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
    return _run(dual_problem(dataset, labels, kernel, parameters), SimpleRule(seed))


@curried4
def platt_smo(
    dataset: Any, labels: Any, kernel: KernelLike, parameters: Parameters, *, seed: int = 0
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
    return _run(dual_problem(dataset, labels, kernel, parameters), PlattRule(seed))
