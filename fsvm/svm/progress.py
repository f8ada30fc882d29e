"""Progress bars, shown only when asked for.

tqdm is imported only then, because importing it takes longer than a small fit.

A *pivot* is one step of SMO. The *KKT gap* measures how far the optimality conditions are from
holding, and training stops when it falls to the tolerance.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import log
from typing import TypeVar

from fsvm.solver.limits import Watcher
from fsvm.solver.optimality import decision_unit, kkt_gap
from fsvm.solver.problem import Problem, State

T = TypeVar("T")


def with_bar(items: Iterable[T], total: int, name: str, shown: bool) -> Iterable[T]:
    """The items, with a bar that counts them if `shown`. `name` says what one is, such as "fit"."""
    if not shown:
        return items
    from tqdm.auto import tqdm

    bar: Iterable[T] = tqdm(items, total=total, unit=name)
    return bar


@contextmanager
def kkt_gap_bar() -> Iterator[Watcher]:
    """A watcher for the solver, whose bar fills as the KKT gap falls to the tolerance.

    Nobody knows how many pivots a fit will take. But the KKT gap falls roughly geometrically, so
    its logarithm falls at a roughly steady rate, and that is what the bar shows.
    """
    from tqdm.auto import tqdm

    longest_distance = 0.0

    def watch(problem: Problem, state: State) -> None:
        nonlocal longest_distance
        gap = _kkt_gap_as_reported(problem, state)
        distance = log(max(gap / problem.tolerance, 1))
        longest_distance = max(longest_distance, distance)
        share_left = distance / longest_distance if longest_distance else 0.0
        percent_done = int(100 * (1 - share_left))
        bar.set_postfix_str(f"gap {gap:.2g}, {state.pivots} pivots", refresh=False)
        # The KKT gap can rise for a while, but the bar never moves back.
        bar.update(max(percent_done - bar.n, 0))

    with tqdm(total=100, miniters=0, bar_format="{l_bar}{bar}| {elapsed}{postfix}") as bar:
        yield watch


def _kkt_gap_as_reported(problem: Problem, state: State) -> float:
    """The KKT gap, in units that let it be compared with the tolerance.

    ν-SVC's tolerance is a share of its margin ρ, so its gap is divided by ρ, once there is one.
    """
    scale = decision_unit(problem, state)
    gap = kkt_gap(problem, state)
    return gap / scale if scale else gap
