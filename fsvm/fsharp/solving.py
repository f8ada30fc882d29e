"""The fast solver, for a problem that was stated by hand."""

from dataclasses import replace
from math import inf

from fsvm._base.errors import ConvergenceWarning, NoSolution, warn
from fsvm.matrix.computed import ByRows
from fsvm.matrix.matrix import Matrix, Stored
from fsvm.solver import solve as fast
from fsvm.solver.limits import Limits
from fsvm.solver.problem import Problem, State, initial_state, state_at
from fsvm.solver.report import Status


def solve(problem: Problem) -> State:
    """The optimal state of a problem, by the fast solver. `to_model` takes it.

    Args:
        problem: From `dual_problem`. Its bounds must allow a β of zero, as they do there.

    Returns:
        The state. If `depth` or rounding stopped it short, there is also a `ConvergenceWarning`.

    Raises:
        ValueError: If C is infinite and the classes overlap.

    Examples:
        >>> from fsvm import Parameters, dot, dual_problem
        >>> solve(dual_problem([[0], [2]], [-1, 1], dot, Parameters(1))).alpha.tolist()
        [0.5, 0.5]
    """
    if not isinstance(problem, Problem):
        raise TypeError(f"solve takes a problem from dual_problem, not a {type(problem).__name__}")
    if (problem.lower > 0).any() or (problem.upper < 0).any():
        raise ValueError("the bounds must allow a β of zero; for other duals, use learner_family")
    # Steps by hand read K a row at a time. The fast solver reads it in blocks.
    matrix = problem.matrix.whole if isinstance(problem.matrix, ByRows) else problem.matrix
    in_blocks = replace(problem, matrix=matrix if isinstance(matrix, Matrix) else Stored(matrix))
    limits = Limits(max_pivots=inf if problem.depth is None else problem.depth * len(problem))
    beta, _, report = fast.solve(in_blocks, initial_state(problem).beta, limits)
    if report.status == Status.ILL_CONDITIONED and not problem.is_bounded:
        raise NoSolution("no hard margin exists: the classes overlap; use a finite C")
    if not report.converged:
        warn(f"solve stopped short: {report.advice}", ConvergenceWarning)
    return state_at(problem, beta, report.pivots)
