"""The steps of SMO, to take one at a time.

    problem = dual_problem(dataset, labels, kernel, parameters)
    state = initial_state(problem)
    identify_candidate(problem, state).bind(pivot_pair(problem, state))    # Maybe the next state
    to_model(problem, state)

solver/steps.py has the maths, and solver/__init__.py the terms. `steps` repeats the two steps, and
gives the whole run as a value: a lazy stream of states. A *rule* chooses each pair. The *depth* is
the user's limit on the work: passes over the points, or for the simple rule, failures in a row.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
from returns.maybe import Maybe, Nothing

from fsvm._base import costs
from fsvm._base.arrays import frozen
from fsvm._base.currying import curried2, curried3, curried4
from fsvm.fsharp.parameters import Parameters, check_parameters, signed_data
from fsvm.kernels.evaluation.reading import stored_points
from fsvm.kernels.kernel import Kernel, KernelLike, as_kernel
from fsvm.matrix.binding import bind
from fsvm.matrix.computed import ByRows
from fsvm.matrix.matrix import Matrix
from fsvm.points.copying import private_copy
from fsvm.points.forms import Points, PointsLike
from fsvm.points.labels import LabelsLike
from fsvm.solver import steps as solver_steps
from fsvm.solver.optimality import is_optimal, kkt_gap, levels
from fsvm.solver.problem import Candidate, Problem, State, initial_state, state_at
from fsvm.solver.report import Status, report
from fsvm.solver.rules import PlattRule, SimpleRule
from fsvm.solver.steps import Rule, pivots
from fsvm.solver.stopping import pivot_budget
from fsvm.svm.learner import warn_if_unfinished
from fsvm.svm.machine import Machine
from fsvm.svm.tasks.classification import box

# `Parameters` has no setting for memory, so kernel values get this many megabytes.
CACHE_MB = 500

# Errors that were updated pivot by pivot differ from fresh ones by rounding, which is below this.
ERROR_DRIFT = 1e-9


@curried4
def dual_problem(
    dataset: PointsLike, labels: LabelsLike, kernel: KernelLike, parameters: Parameters
) -> Problem:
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
    # This is the problem that `SVC.dual` states and explains.
    data = signed_data(dataset, labels)
    check_parameters(parameters)
    classes, _ = data.classes()
    signs = data.targets.astype(float)
    # The problem outlives this call, so it must not see later changes to the caller's points.
    points = private_copy(data.points[np.arange(len(data))])
    kernel = as_kernel(kernel)
    matrix = _matrix_for_pivots(kernel, points)
    lower, upper = box(signs, float(parameters.C))
    return Problem(
        matrix=matrix,
        diagonal=frozen(matrix.diagonal),
        targets=frozen(signs),
        lower=frozen(lower),
        upper=frozen(upper),
        tolerance=parameters.tolerance,
        depth=parameters.depth,
        origin=(kernel, points, classes),
    )


def _matrix_for_pivots(kernel: Kernel, points: Points) -> Matrix:
    """The kernel's matrix, whole if it is small. Otherwise it caches the rows that pivots read."""
    matrix = bind(kernel, points, cache_mb=CACHE_MB, store=costs.SMALL).matrix
    if len(matrix) <= costs.SMALL or matrix.by_rows:
        return matrix
    return ByRows(matrix, CACHE_MB * 1e6)


# These are the solver's own two steps, curried. The solver calls the plain ones, which are quicker.
identify_candidate = curried2(solver_steps.identify_candidate)
pivot_pair = curried3(solver_steps.pivot_pair)

# pickle finds a function by its module and its name, which would otherwise lead to the plain ones.
identify_candidate.__module__ = __name__
pivot_pair.__module__ = __name__


@curried4
def steps(
    dataset: PointsLike,
    labels: LabelsLike,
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
    return states_of_run(dual_problem(dataset, labels, kernel, parameters), select, start)


def states_of_run(problem: Problem, select: Rule, start: State | None = None) -> Iterator[State]:
    """`steps`, on a problem. It is no generator, so that a bad argument raises at once."""
    if not problem.is_bounded:
        raise ValueError(
            "pair steps alone cannot tell that no hard margin exists; use smo, or a finite C"
        )
    first = initial_state(problem) if start is None else _resumed(problem, start)
    # Our own rules need no checking at each pivot.
    is_own = isinstance(select, SimpleRule | PlattRule) or select is solver_steps.identify_candidate
    rule = select if is_own else partial(_ask_users_rule, select)
    later = pivots(problem, first, rule)
    return chain([first], islice(later, _pivots_allowed(problem, select, first)))


def _pivots_allowed(problem: Problem, select: Rule, first: State) -> int:
    """How many pivots may follow `first`. There is always a limit, so that every stream ends."""
    budget = pivot_budget(problem)
    # For the simple rule, depth counts failures in a row, and the rule sees to that itself.
    if problem.depth is None or isinstance(select, SimpleRule):
        return budget
    # For any other, depth counts passes, and a pass is at most one pivot for each point.
    left_by_depth = problem.depth * len(problem) - first.pivots
    return max(min(left_by_depth, budget), 0)


def _ask_users_rule(select: Rule, problem: Problem, state: State) -> Maybe[Candidate]:
    """The rule's answer, checked. It is not asked at the optimum, so need not know when to stop."""
    if kkt_gap(problem, state) <= problem.tolerance:
        return Nothing
    answer = select(problem, state)
    if answer is Nothing:
        return answer
    if not isinstance(answer, Maybe) or not isinstance(answer.unwrap(), Candidate):
        raise TypeError(
            f"a rule must return Some(Candidate(i, j)) or Nothing, not {answer!r:.60}; "
            "Some and Nothing are in returns.maybe"
        )
    return answer


def _resumed(problem: Problem, start: State) -> State:
    """The state to go on from: `start`, unless its errors belong to another kernel or another C.

    `start` itself is better, because it has its rule's bookmark, so the run goes on just as it
    would have done without the pause.
    """
    fresh = _with_fresh_errors(problem, start)
    fresh_errors = [fresh.rising, fresh.falling]
    given_errors = [start.rising, start.falling]
    return start if np.allclose(fresh_errors, given_errors, atol=ERROR_DRIFT) else fresh


def _with_fresh_errors(problem: Problem, state: State) -> State:
    """The state with its errors recomputed for this problem, whose bounds it must meet."""
    if not isinstance(state, State):
        raise TypeError(f"expected a state from steps, not {type(state).__name__}")
    beta = state.beta
    if len(beta) != len(problem) or (beta < problem.lower).any() or (beta > problem.upper).any():
        raise ValueError("this state belongs to a problem with other labels, or a larger C")
    return state_at(problem, beta, state.pivots)


@curried2
def to_model(problem: Problem, state: State) -> Machine:
    """The model that any state stands for. Short of the optimum it warns, as its report says.

    Args:
        problem: What `dual_problem` gave.
        state: A state of that problem.

    Returns:
        The model.

    Raises:
        ValueError: If the state belongs to another problem, or the problem has no `origin`.

    Examples:
        >>> from fsvm import Parameters, dot, dual_problem, steps
        >>> *_, last = steps([[0], [2]], [-1, 1], dot, Parameters(1))
        >>> to_model(dual_problem([[0], [2]], [-1, 1], dot, Parameters(1)), last).support.tolist()
        [0, 1]
    """
    return machine_at(problem, state, status_if_short=Status.STOPPED)


def machine_at(
    problem: Problem, state: State, *, status_if_short: Status, cause_if_short: str = ""
) -> Machine:
    """The machine with a state's coefficients.

    Only freshly computed errors decide whether it has converged. If it has not, then its report
    and a warning give the status and the cause that the caller supplies.
    """
    if problem.origin is None:
        raise ValueError(
            "a model needs a kernel and points, and this problem has only their matrix; "
            "make it with dual_problem(dataset, labels, kernel, parameters)"
        )
    state = _with_fresh_errors(problem, state)
    if is_optimal(problem, state):
        outcome = report(problem, state, Status.CONVERGED)
    else:
        outcome = replace(report(problem, state, status_if_short), cause=cause_if_short)
    kernel, points, classes = problem.origin
    support = np.flatnonzero(state.beta)
    # At the optimum all the free points have the same error, which the solver calls the level.
    # They lie on the margin, where error + bias = 0, so the bias is minus the level.
    (level,) = levels(problem, state)
    machine = Machine(
        task="svc",
        kernel=kernel,
        support=support,
        support_vectors=stored_points(kernel, points[support]),
        coefficients=state.beta[support],
        # Unlike −level, this is never the negative zero.
        bias=0.0 - level,
        report=outcome,
        classes=classes,
    )
    return warn_if_unfinished(machine)
