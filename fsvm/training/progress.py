"""Progress bars, shown only when asked for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import log
from typing import TypeVar

from fsvm.solver.limits import Watcher
from fsvm.solver.optimality import kkt_gap, unit
from fsvm.solver.problem import Problem, State

T = TypeVar("T")


def with_bar(items: Iterable[T], total: int, name: str, shown: bool) -> Iterable[T]:
    """The items, with a bar that counts them if `shown`."""
    if not shown:
        return items
    from tqdm.auto import tqdm  # importing it takes longer than a small fit

    bar: Iterable[T] = tqdm(items, total=total, unit=name)
    return bar


@contextmanager
def gap_bar(shown: bool) -> Iterator[Watcher | None]:
    """A watcher whose bar fills as the logarithm of the KKT gap falls to the tolerance."""
    if not shown:
        yield None
        return
    from tqdm.auto import tqdm

    widest = 0.0

    def watch(problem: Problem, state: State) -> None:
        nonlocal widest
        gap = kkt_gap(problem, state) / (unit(problem, state) or 1)
        left = log(max(gap / problem.tolerance, 1))
        widest = max(widest, left)
        bar.set_postfix_str(f"gap {gap:.2g}, {state.pivots} pivots", refresh=False)
        bar.update(max(int(100 * (1 - left / (widest or 1))) - bar.n, 0))

    with tqdm(total=100, miniters=0, bar_format="{l_bar}{bar}| {elapsed}{postfix}") as bar:
        yield watch
