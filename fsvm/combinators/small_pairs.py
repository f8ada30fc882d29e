"""One against one for many small classes: the pairs stay in arrays, and are solved in stacks."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from math import inf, isfinite, isqrt
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.kernels.evaluation.reading import stored_points
from fsvm.matrix import threads
from fsvm.matrix.binding import shared_matrix
from fsvm.models.machine import Machine
from fsvm.models.parts import Fused, served_by_class
from fsvm.solver.limits import Limits
from fsvm.solver.report import Report, Status
from fsvm.solver.stack import Stack, solve_together
from fsvm.training.data import Data
from fsvm.training.learner import Learner
from fsvm.training.parallel import stop_if_abandoned
from fsvm.training.progress import with_bar
from fsvm.training.sharing import bind_shared

MOST_PADDING = 1.1  # times the rows
UNREACHED = Report(Status.INTERRUPTED, 0, inf, 0.0, inf)


def is_worth_stacking(task: Learner[Any], codes: Array) -> bool:
    """Whether this is C-SVC with soft margins and no watcher, on enough small classes."""
    settings = vars(task)
    is_plain = getattr(task, "name", "") == "svc" and isfinite(settings["C"])
    small = np.count_nonzero(np.bincount(codes[codes >= 0]) <= costs.SMALL_CLASS)
    is_unwatched = is_plain and settings["max_pivots"] == inf and not settings["trace"]
    return bool(is_unwatched and small >= costs.CLASSES_WORTH_A_STACK)


def _run_length(sizes: Array) -> int:
    """The longest run for which little is wasted in padding each class to whole runs."""
    lengths = np.arange(1, sizes.max() + 1)
    padded = _padded(sizes[:, None], lengths).sum(axis=0)
    return int(lengths[padded <= MOST_PADDING * sizes.sum()][-1])


def _padded(sizes: Array, length: Array | int) -> Array:
    return np.asarray(-(-sizes // length) * length)


class Pairs:
    """Every pair's weights, bias and report. A row's weights have a column for each other class."""

    def __init__(self, task: Any, data: Data, start: Any) -> None:
        self.task, self.data, self.codes = task, data, data.targets
        self.sizes = np.bincount(self.codes[self.codes >= 0])
        are_all_small = self.sizes.max() <= costs.SMALL_CLASS
        # The stacks compute the values that they need, and only a large class would reuse them.
        self.bound = task.bind(data, store=0) if are_all_small else bind_shared(task, data, fits=1)
        self.rows = np.argsort(self.codes, kind="stable")[len(data) - self.sizes.sum() :]
        self.members = np.split(self.rows, self.sizes.cumsum()[:-1])
        self.serves, self.upper_bounds = served_by_class(len(self.sizes)), task.C * data.weights
        self.weights = np.zeros((len(data), len(self.sizes) - 1))
        self.biases = np.zeros(self.serves.size // 2)
        self.reports = np.full(len(self.biases), UNREACHED, object)
        if isinstance(start, Fused) and np.array_equal(start.serves, self.serves):
            within = start.support < len(data)
            self.weights[start.support[within]] = start.coefficients[within]

    def solve_small(self, limits: Limits) -> None:
        """Pivot the pairs of small classes, with the matrix over some classes at a time."""
        squares = list(self._squares())
        for classes, low, high in with_bar(squares, len(squares), "block", limits.progress):
            stop_if_abandoned()
            sizes = self.sizes[classes]
            length = _run_length(sizes)
            members = (self.members[each] for each in classes)
            rows = np.concatenate([*map(np.resize, members, _padded(sizes, length))])
            values = self.bound.matrix.square(rows).reshape(len(rows), -1, length)
            solve = partial(self._solve_stack, values, rows, classes, low, high, limits)
            cells = 2 * int(sizes[high].sum())
            count = (
                2 * -(-cells // (2 * costs.STACK_CELLS)) if cells > costs.STACK_CELLS // 2 else 1
            )
            work = cells * costs.STACKED_PIVOT * float(sizes.mean())
            threads.run(solve, spans(len(low), -(-len(low) // count)), work)

    def _squares(self) -> Iterator[tuple[Array, Array, Array]]:
        """Classes in order of size, and the places among them of the pairs to be solved there."""
        order = np.argsort(self.sizes, kind="stable")
        order = order[self.sizes[order] <= costs.SMALL_CLASS]
        most = min(costs.STACK_ROWS, isqrt(int(self.task.cache_mb * 1e6 / 8)))
        ends = self.sizes[order].cumsum()
        count = max(-(-2 * int(ends[-1]) // max(most, 1)), 2)
        bands = np.unique((ends - 1) * count // ends[-1], return_inverse=True)[1]
        for first, second in combinations(range(max(bands[-1] + 1, 2)), 2):
            chosen = (bands == first) | (bands == second)
            high, low = np.tril_indices(int(chosen.sum()), -1)
            left, right = bands[chosen][low], bands[chosen][high]
            # The pairs within one band are solved the first time that it is met.
            is_new = (left != right) | (first == 0) & ((left == second) | (second == 1))
            yield order[chosen], low[is_new], high[is_new]

    def _solve_stack(
        self,
        values: Array,
        rows: Array,
        classes: Array,
        low: Array,
        high: Array,
        limits: Limits,
        span: slice,
    ) -> None:
        """A problem has `size` places for each class, so a row of it is a few runs of `values`."""
        places, sizes = np.column_stack([low[span], high[span]]), self.sizes[classes]
        _, runs_in_row, length = values.shape
        padded = _padded(sizes, length)
        size, starts = int(padded[places].max()), (padded.cumsum() - padded)[places]
        points = (starts[:, :, None] + np.arange(size)).reshape(len(places), -1)
        is_real = (np.arange(size) < sizes[places][:, :, None]).reshape(points.shape)
        runs, wanted = values.reshape(-1, length), points[:, ::length] // length

        def row(problems: Array, positions: Array) -> Array:
            firsts = points.take(problems * points.shape[1] + positions) * runs_in_row
            chosen = firsts[:, None] + wanted.take(problems, axis=0)
            return np.asarray(runs.take(chosen, axis=0).reshape(len(problems), -1))

        own, other = classes[places], classes[places[:, ::-1]]
        signs = np.repeat(np.where(own > other, 1.0, -1.0), size, axis=1)
        cells = rows[points], np.repeat(other - (other > own), size, axis=1)
        ends = signs * self.upper_bounds[cells[0]] * is_real
        stack = Stack(
            row, self.bound.matrix.diagonal[cells[0]], signs, ends.clip(max=0), ends.clip(0)
        )
        found = solve_together(stack, self.weights[cells], self.task.tolerance, limits)
        parts, is_finite = self.serves[own[:, 0], cells[1][:, 0]], np.isfinite(found.objectives)
        is_real &= is_finite[:, None]
        self.weights[cells[0][is_real], cells[1][is_real]] = found.beta[is_real]
        self.biases[parts] = np.where(is_finite, found.biases, 0)
        statuses = np.array([Status.TIME_LIMIT, Status.CONVERGED], object)[found.is_optimal * 1]
        self.reports[parts] = list(map(Report, statuses, *(each.tolist() for each in found[3:])))

    def machine(self, low: int, high: int) -> Machine:
        """A pair as it stands, for `solve` to go on from."""
        support = np.append(self.members[low], self.members[high])
        weights = self.weights[support, np.where(self.codes[support] == low, high - 1, low)]
        return Machine("svc", self.task.kernel, support, support, weights, 0.0, UNREACHED)

    def finish(self, unfinished: Array, fit: Callable[[list[Any]], list[Machine]]) -> None:
        """Replace these parts by what `fit` makes of each one's (low, high, machine)."""
        lows, highs = (each[unfinished].tolist() for each in np.triu_indices(len(self.sizes), 1))
        jobs = [(low, high, self.machine(low, high)) for low, high in zip(lows, highs, strict=True)]
        for part, (low, high, _), model in zip(unfinished, jobs, fit(jobs), strict=True):
            self.weights[self.members[low], high - 1] = self.weights[self.members[high], low] = 0
            columns = np.where(self.codes[model.support] == low, high - 1, low)
            self.weights[model.support, columns] = model.coefficients
            self.biases[part], self.reports[part] = model.bias, model.report

    def fused(self) -> Fused:
        support, kernel = (
            self.rows[np.asarray(self.weights.any(axis=1))[self.rows]],
            self.task.kernel,
        )
        sizes = np.bincount(self.codes[support], minlength=len(self.sizes))
        weights, biases = self.weights[support], self.biases
        if self.bound.shift is not None:
            parts, changes = (
                self.serves[self.codes[support]],
                self.bound.shift[support, None] * weights,
            )
            biases = biases - np.bincount(parts.ravel(), changes.ravel(), len(biases))
        points = self.data.points[support]
        vectors = points if shared_matrix(kernel) else stored_points(kernel, points)
        layout = tuple(sizes.tolist()), self.serves, biases, tuple(self.reports)
        return Fused("svc", kernel, support, vectors, weights, *layout)
