"""A fit in two halves: the dual problems that it needs solved, and what it makes of the solutions.

Once many fits have said their problems, together.py can solve those all at once. Plans compose: a
layer maps the plan of the learner inside it, and a model of many classes joins those of its pairs.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm._base.errors import NoSolution
from fsvm.matrix.matrix import Matrix, Stored, View
from fsvm.solver.solve import Solution
from fsvm.svm.dual import Dual

T = TypeVar("T", covariant=True)
U = TypeVar("U")


class Posed(NamedTuple):
    """A dual with one group, whose variables are at these `rows` of a shared matrix.

    `beta` is a feasible start, and `tolerance` is in the dual's own units.
    """

    matrix: Matrix
    rows: Array
    dual: Dual
    beta: Array
    tolerance: float


class Plan(NamedTuple, Generic[T]):
    """Some problems, and the function that makes a result from their solutions, in that order.

    A solution is None if too few problems had a matrix of its size to make a batch.
    """

    problems: Sequence[Posed]
    finish: Callable[[Sequence[Solution | None]], T]

    def map(self, function: Callable[[T], U]) -> "Plan[U]":
        """The plan whose result is `function` of this one's."""
        return Plan(self.problems, lambda solutions: function(self.finish(solutions)))


def alone(work: Callable[[], U]) -> Plan[U]:
    """The plan that shares no problem with others, and does all its work when it is finished."""
    return Plan((), lambda _: work())


def all_of(plans: Sequence[Plan[U]]) -> Plan[Iterator[U]]:
    """The plan for the results of all these. Each is finished only when its result is asked for."""

    def finish(solutions: Sequence[Solution | None]) -> Iterator[U]:
        first = 0
        for plan in plans:
            yield plan.finish(solutions[first : first + len(plan.problems)])
            first += len(plan.problems)

    return Plan([problem for plan in plans for problem in plan.problems], finish)


def attempted(make_plan: Callable[[], Plan[U]]) -> Plan[U | NoSolution]:
    """The plan, with the error for its result if it has no solution, so that others can go on."""
    try:
        plan = make_plan()
    except NoSolution as error:
        failure = error
        return alone(lambda: failure)

    def finish(solutions: Sequence[Solution | None]) -> U | NoSolution:
        try:
            return plan.finish(solutions)
        except NoSolution as error:
            return error

    return Plan(plan.problems, finish)


def suits_batches(matrix: Matrix) -> bool:
    """Whether the matrix is in memory, and so small that its problems gain by pivoting together."""
    distinct = matrix.whole if isinstance(matrix, View) else matrix
    return isinstance(distinct, Stored) and len(matrix) <= costs.SMALL
