"""A quicker way to train one against one, when there are many small classes.

A hundred classes of 20 points make 4,950 pairs of 40 points. One at a time, those would spend
nearly all their time in Python: in calling numpy on tiny arrays, and in building a problem and a
machine for each pair. So the pairs are solved in *batches*, in which one call of numpy does a step
of SMO for them all (see solver/batched_steps.py). The answers go straight into one table, which
already has the shape that the model needs.

Training has two stages:

1. The pairs of two small classes are solved in batches. pair_blocks.py lays out their values of K.
2. The ordinary solver takes the pairs with a large class, and resumes any that a batch left
   unfinished.

The data's targets are the classes' codes, and each pair's machine is positive for the higher code.
"""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from math import ceil, comb, inf
from typing import cast

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.matrix import threads, tiles
from fsvm.matrix.binding import Bound
from fsvm.solver.batched_solve import solve_batch
from fsvm.solver.batched_steps import Batch
from fsvm.solver.feasible import balanced
from fsvm.solver.limits import Limits
from fsvm.solver.report import Report, Reports, Status, in_columns
from fsvm.svm.data import Data
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.pair_blocks import BlockMatrix, class_blocks
from fsvm.svm.many_classes.parts import Fused, Separate, parts_of_each_class
from fsvm.svm.many_classes.training import BinarySubproblem, train_parts
from fsvm.svm.parallel import stop_if_abandoned
from fsvm.svm.progress import with_bar
from fsvm.svm.sharing import bind_shared
from fsvm.svm.task import Task
from fsvm.svm.tasks.classification import SVC

# A pair has this report until a solver reaches it, which the time limit may prevent.
UNREACHED = Report(Status.STOPPED, pivots=0, kkt_gap=inf, objective=0.0, duality_gap=inf)


def is_worth_batching(task: Task, codes: Array) -> bool:
    """Whether batches can do this task, and there are enough small classes to repay them.

    They are given only classifiers with one dual, and can neither limit nor trace their pivots.
    """
    if not (task.classifies and task.has_one_dual) or task.own_options.get("C") == inf:
        return False
    if task.max_pivots != inf or task.trace is not None:
        return False
    small_count = np.count_nonzero(_class_sizes(codes) <= costs.SMALL_CLASS)
    return bool(small_count >= costs.CLASSES_WORTH_A_BATCH)


def train_in_batches(
    task: Task, data: Data, start: Fused | Separate | None, executor: Executor | None
) -> Fused:
    """The parts of one against one. If time runs out, they are as far as training got."""
    limits = task.limits()
    table = PairTable(data.targets, start)
    # The batches compute the values that they need, and only a large class would reuse them.
    has_large_class = table.class_sizes.max() > costs.SMALL_CLASS
    bound = bind_shared(task, data, fits=1) if has_large_class else task.bind(data, store=0)

    blocks = class_blocks(table.class_sizes, task.cache_mb)
    for classes in with_bar(blocks, len(blocks), "block", limits.progress):
        stop_if_abandoned()
        if not limits.is_out_of_time:
            _solve_block(table, task, bound, data, limits, classes)

    unfinished = np.flatnonzero(table.reports["status"] != Status.CONVERGED)
    if limits.is_out_of_time:
        table.reports["status"][unfinished] = limits.early_status
    else:
        timed = task.with_options(time_limit=limits.seconds_left)
        _solve_one_by_one(table, timed, bound, data, unfinished, executor)
    return _fused(table, task, data)


def _class_sizes(codes: Array) -> Array:
    """The number of rows in each class, leaving out the rows of weight zero."""
    return np.bincount(codes[codes >= 0])


def _column_against(own: Array, other: Array) -> Array:
    """The column in which a row of the class `own` has its coefficient against the class `other`.

    There is a column for each class but the row's own, so the later classes move down by one.
    """
    return np.where(other > own, other - 1, other)


class PairTable:
    """The buffer that collects every pair's solution. It lasts for one call of `train_in_batches`.

    Each pair has cells of its own, so several threads may write to it at once.

    Attributes:
        codes: The class of each training row.
        class_sizes: The number of rows in each class.
        rows_by_class: The training rows of each class.
        serves: In a row of class c, column k of `coefficients` belongs to the part `serves[c, k]`.
        coefficients: β, with a row for each training row, and a column for each other class.
        biases: The bias of each part.
        reports: The columns of the parts' reports. Each is `UNREACHED` until its part is solved.
        is_tried: Whether each part has been in a batch.
        has_start: Whether the coefficients began as those of an earlier model.
    """

    def __init__(self, codes: Array, start: Fused | Separate | None) -> None:
        self.codes = codes
        self.class_sizes = _class_sizes(codes)
        class_count = len(self.class_sizes)
        sorted_rows = np.argsort(codes, kind="stable")
        counted_rows = sorted_rows[codes[sorted_rows] >= 0]
        self.rows_by_class = np.split(counted_rows, self.class_sizes.cumsum()[:-1])
        self.serves = parts_of_each_class(class_count)
        self.coefficients = np.zeros((len(codes), class_count - 1))
        self.biases = np.zeros(comb(class_count, 2))
        unreached = in_columns([UNREACHED]).columns
        self.reports = {name: each.repeat(len(self.biases)) for name, each in unreached.items()}
        self.is_tried = np.zeros(len(self.biases), bool)
        self.has_start = False
        if isinstance(start, Fused) and np.array_equal(start.serves, self.serves):
            self.has_start = True
            # The start may have been trained on more rows than there are now.
            is_present = start.support < len(codes)
            self.coefficients[start.support[is_present]] = start.coefficients[is_present]
            self.biases[:] = start.biases

    def parts_of(self, pairs: Array) -> Array:
        """The number of the part for each row of two codes, which may be in either order."""
        own, other = pairs.T
        return np.asarray(self.serves[own, _column_against(own, other)])

    def cells_of_pair(self, low: int, high: int) -> tuple[Array, Array]:
        """The rows and columns of a pair's coefficients. Its two codes are `low` < `high`."""
        rows = np.append(self.rows_by_class[low], self.rows_by_class[high])
        own = self.codes[rows]
        return rows, _column_against(own, other=np.where(own == low, high, low))


def _solve_block(
    table: PairTable, task: Task, bound: Bound, data: Data, limits: Limits, classes: Array
) -> None:
    """Solve the pairs of these classes that no earlier block had, and write them to the table.

    The block's kernel matrix is computed once, and all its pairs read from it. They are divided
    into batches, which keeps each batch's arrays small and lets several threads work at once.
    """
    class_sizes = table.class_sizes[classes]
    with threads.one_blas_thread():
        matrix = BlockMatrix(bound.matrix, [table.rows_by_class[code] for code in classes])

    def solve_pairs(pairs: Array) -> None:
        rows, is_real, kernel_rows, float32_rows = matrix.slots(pairs)
        # The first half of a pair's slots are of one class, and the second half of the other.
        own = classes[pairs]
        other = own[:, ::-1]
        spread = partial(np.repeat, repeats=rows.shape[1] // 2, axis=1)
        columns = spread(_column_against(own, other))
        signs = spread(np.where(own > other, 1.0, -1.0))
        targets, lower, upper = _duals(task, data, rows, np.where(is_real, signs, 0))
        numbers, diagonal = np.arange(len(pairs)), bound.matrix.diagonal[rows]
        batch = Batch(kernel_rows, numbers, diagonal, targets, lower, upper, task.tolerance)
        batch = replace(batch, float32_rows=float32_rows)
        beta = np.zeros(rows.shape)
        if table.has_start:
            beta = balanced(table.coefficients[rows, columns].clip(lower, upper))
        found = solve_batch(batch, beta, limits)

        # A pair that overflowed, or had no room to move, is left as it was to the ordinary solver.
        is_finite = np.isfinite(found.levels) & np.isfinite(found.beta).all(axis=1)
        is_kept = is_real & is_finite[:, None]
        table.coefficients[rows[is_kept], columns[is_kept]] = found.beta[is_kept]
        parts = table.parts_of(own)
        biases = bound.bias_change(rows, found.beta) - found.levels
        table.biases[parts] = np.where(is_finite, biases, 0)
        for name, column in found.reports.columns.items():
            table.reports[name][parts[is_finite]] = column[is_finite]
        table.is_tried[parts] = True

    # The pairs are sorted by their larger class, so that neighbours need little padding.
    larger, smaller = np.tril_indices(len(classes), -1)
    all_pairs = np.column_stack([smaller, larger])
    is_new = ~table.is_tried[table.parts_of(classes[all_pairs])]
    pairs = all_pairs[is_new]
    # A pair's smaller class is padded to about the size of its larger class.
    slot_count = 2 * int(class_sizes[larger[is_new]].sum())
    pairs_per_batch = ceil(len(pairs) / _batch_count(slot_count))
    batches = [pairs[span] for span in spans(len(pairs), pairs_per_batch)]
    # A rough total time decides how many threads are worth starting. We guess that a pair needs as
    # many pivots as an average class has points.
    slot_cost = costs.BATCHED_PIVOT * float(class_sizes.mean())
    tiles.map_tiles(solve_pairs, batches, slot_count, slot_cost)


def _duals(task: Task, data: Data, rows: Array, signs: Array) -> tuple[Array, Array, Array]:
    """Each pair's targets, lower bounds and upper bounds. A sign of zero marks the padding.

    The padding has no room to move. Neither has a pair whose dual does not suit a batch.
    """
    weights = data.weights
    if isinstance(task, SVC):
        # Its dual treats each row by itself, so one call states those of all the pairs.
        slots = Data(rows.ravel(), signs.ravel(), (weights[rows] * np.abs(signs)).ravel())
        dual = task.dual(slots)
        return signs, dual.lower.reshape(rows.shape), dual.upper.reshape(rows.shape)
    # A dual is given its rows in the data's order. The padding is sorted to the end.
    orders = np.where(signs == 0, len(data), rows).argsort(axis=1)
    rows, signs = (np.take_along_axis(each, orders, axis=1) for each in (rows, signs))
    columns = rows, signs, weights[rows], rows if data.rows is None else data.rows[rows]
    stated = np.zeros((3, *rows.shape))
    for pair, count in enumerate(np.count_nonzero(signs, axis=1).tolist()):
        dual = task.dual(Data(*(column[pair, :count] for column in columns)))
        if dual.rows is None and (dual.total, dual.offset, dual.unit) == (0, 0, 1):
            stated[:, pair, :count] = dual.targets, dual.lower, dual.upper
    targets, lower, upper = np.take_along_axis(stated, orders.argsort(axis=1)[None], axis=2)
    suits = ((lower <= 0) & (upper >= 0) & np.isfinite(upper - lower)).all(axis=1, keepdims=True)
    return targets, np.where(suits, lower, 0), np.where(suits, upper, 0)


def _batch_count(slot_count: int) -> int:
    """How many batches to divide these slots among, so that each has at most about `BATCH_CELLS`.

    A small amount of work stays in one batch. Otherwise the number is even, so that two threads get
    equal work and finish together.
    """
    if slot_count <= costs.BATCH_CELLS // 2:
        return 1
    return 2 * ceil(slot_count / (2 * costs.BATCH_CELLS))


def _solve_one_by_one(
    table: PairTable, task: Task, bound: Bound, data: Data, parts: Array, executor: Executor | None
) -> None:
    """The second stage, in which the ordinary solver goes on with these parts from the table."""
    lows, highs = np.triu_indices(len(table.class_sizes), 1)
    pairs = list(zip(lows[parts].tolist(), highs[parts].tolist(), strict=True))
    subproblems = [BinarySubproblem(*pair, start=_as_start(table, task, *pair)) for pair in pairs]
    # The points become row numbers in the matrix that the batches used, so its cache is shared.
    on_matrix = task.with_options(kernel=bound.as_kernel())
    numbered = replace(data, points=np.arange(len(data)))
    machines = cast(list[Machine], train_parts(on_matrix, numbered, subproblems, executor))
    for part, pair, machine in zip(parts, pairs, machines, strict=True):
        rows, columns = table.cells_of_pair(*pair)
        by_row = np.bincount(machine.support, machine.coefficients, minlength=len(data))
        table.coefficients[rows, columns] = by_row[rows]
        table.biases[part] = machine.bias + bound.bias_change(rows, by_row[rows])
    for name, column in in_columns(machine.report for machine in machines).columns.items():
        table.reports[name][parts] = column


def _as_start(table: PairTable, task: Task, low: int, high: int) -> Machine:
    """A pair as it stands, for the ordinary solver to go on from. Its points are row numbers."""
    rows, columns = table.cells_of_pair(low, high)
    return Machine(
        task=task.name,
        kernel=task.kernel,
        support=rows,
        support_vectors=rows,
        coefficients=table.coefficients[rows, columns],
        bias=0.0,
        report=UNREACHED,
    )


def _fused(table: PairTable, task: Task, data: Data) -> Fused:
    """The parts of the model: the table, without the rows that are no part's support vector."""
    rows = np.concatenate(table.rows_by_class)
    is_support = np.asarray(table.coefficients.any(axis=1))
    support = rows[is_support[rows]]
    group_sizes = np.bincount(table.codes[support], minlength=len(table.class_sizes))
    return Fused(
        task=task.name,
        kernel=task.kernel,
        support=support,
        support_vectors=task.points_to_keep(data.points[support]),
        coefficients=table.coefficients[support],
        sizes=tuple(group_sizes.tolist()),
        serves=table.serves,
        biases=table.biases,
        reports=Reports(table.reports),
    )
