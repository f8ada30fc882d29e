"""A quicker way to train one against one, when there are many small classes.

A hundred classes of 20 points make 4,950 pairs of 40 points. One at a time, those would spend
nearly all their time in Python: in calling numpy on tiny arrays, and in building a problem and a
machine for each pair. So the pairs are solved in *stacks*: arrays with a row for each pair, in
which one call of numpy does a step of SMO for them all (see solver/stack.py). The answers go
straight into one table, which already has the shape that the model needs.

Training has two stages:

1. The pairs of two small classes are solved in stacks. pair_blocks.py arranges their kernel values.
2. The ordinary solver takes the pairs with a large class, and resumes any that a stack left
   unfinished.

Terms:

- A *code* is a row's position among the sorted labels, or −1 for a row whose weight is zero. The
  data's targets are codes.
- A *part* is the two-class machine of one pair, and is positive for the higher code. Its
  coefficients are β = y·α, where y is a point's sign and 0 ≤ α ≤ C·(the row's weight).
- A *block* is a set of classes whose kernel matrix is computed at once, with the pairs to be solved
  from it. The matrix of all the classes together might not fit in memory.
- A *slot* is a column of a stack, which holds one variable of each pair. Every pair in a stack has
  equally many slots, so those that a pair does not need are *padding*, whose β stays at zero.
- A *pivot* is one step of SMO.
- `bound` is the kernel *bound* to the training points, which has their kernel matrix. It is not a
  bound on α.
"""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, comb, inf, isfinite

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.kernels.evaluation.reading import stored_points
from fsvm.matrix import threads
from fsvm.matrix.binding import Bound, shared_matrix
from fsvm.solver.limits import Limits
from fsvm.solver.report import Report, Status
from fsvm.solver.stack import Stack, solve_together
from fsvm.svm.data import Data
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.pair_blocks import (
    BlockMatrix,
    ClassBlock,
    block_matrix,
    class_blocks,
    pair_slots,
)
from fsvm.svm.many_classes.parts import Fused, Separate, parts_of_each_class
from fsvm.svm.many_classes.subproblems import UNREACHED, BinarySubproblem, train_machines
from fsvm.svm.parallel import stop_if_abandoned
from fsvm.svm.progress import with_bar
from fsvm.svm.sharing import bind_shared
from fsvm.svm.task import Task


def is_worth_stacking(task: Task, codes: Array) -> bool:
    """Whether stacks can do this task, and there are enough small classes to repay them.

    A stack solves only C-SVC with a soft margin. It can neither limit nor trace its pivots.
    """
    if task.name != "svc" or not isfinite(_penalty(task)):
        return False
    limits = task.limits()
    if limits.max_pivots != inf or limits.trace is not None:
        return False
    small_count = np.count_nonzero(_class_sizes(codes) <= costs.SMALL_CLASS)
    return bool(small_count >= costs.CLASSES_WORTH_A_STACK)


def train_in_stacks(
    task: Task, data: Data, start: Fused | Separate | None, executor: Executor | None
) -> Fused:
    """The parts of one against one. After Ctrl-C, they are as far as training got."""
    limits = task.limits()
    bound = _bind(task, data)
    table = PairTable(data.targets, start)
    stacks = StackedTraining(task, bound, _penalty(task) * data.weights, limits, table)
    try:
        with threads.one_blas_thread():
            stacks.solve_small_pairs()
    except KeyboardInterrupt:
        return _fused(table, task, bound, data)
    _solve_remaining_pairs(table, task, bound, data, limits, executor)
    return _fused(table, task, bound, data)


def _penalty(task: Task) -> float:
    """The C of an `svc`. It is read by name, since that class is in a layer above this one."""
    penalty: float = vars(task)["C"]
    return penalty


def _class_sizes(codes: Array) -> Array:
    """The number of rows in each class, leaving out the rows of weight zero."""
    return np.bincount(codes[codes >= 0])


def _bind(task: Task, data: Data) -> Bound:
    """The kernel's matrix over all the data."""
    if _class_sizes(data.targets).max() <= costs.SMALL_CLASS:
        # The stacks compute the values that they need, and only a large class would reuse them.
        return task.bind(data, store=0)
    return bind_shared(task, data, fits=1)


def _column_against(own: Array, other: Array) -> Array:
    """The column in which a row of the class `own` has its coefficient against the class `other`.

    There is a column for each class but the row's own, so the later classes move down by one.
    """
    return np.where(other > own, other - 1, other)


class PairTable:
    """The buffer that collects every pair's solution. It lasts for one call of `train_in_stacks`.

    Each pair has cells of its own, so several threads may write to it at once.

    Attributes:
        codes: The class of each training row.
        class_sizes: The number of rows in each class.
        rows_by_class: The training rows of each class.
        serves: In a row of class c, column k of `coefficients` belongs to the part `serves[c, k]`.
        coefficients: β, with a row for each training row, and a column for each other class.
        biases: The bias of each part.
        reports: The report of each part, which is `UNREACHED` until it has been solved.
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
        self.reports = np.full(len(self.biases), UNREACHED, object)
        if isinstance(start, Fused) and np.array_equal(start.serves, self.serves):
            # The start may have been trained on more rows than there are now.
            is_present = start.support < len(codes)
            self.coefficients[start.support[is_present]] = start.coefficients[is_present]

    def rows_of_pair(self, low: int, high: int) -> Array:
        """The training rows of two classes, whose codes are `low` < `high`."""
        return np.append(self.rows_by_class[low], self.rows_by_class[high])

    def cells_of_pair(self, low: int, high: int, rows: Array) -> tuple[Array, Array]:
        """The index into `coefficients` of a pair's coefficients, for some of its rows."""
        own = self.codes[rows]
        return rows, _column_against(own, other=np.where(own == low, high, low))

    def record(self, part: int, low: int, high: int, machine: Machine) -> None:
        """Replace the solution of one pair by the ordinary solver's."""
        self.coefficients[self.cells_of_pair(low, high, self.rows_of_pair(low, high))] = 0
        self.coefficients[self.cells_of_pair(low, high, machine.support)] = machine.coefficients
        self.biases[part] = machine.bias
        self.reports[part] = machine.report


@dataclass(frozen=True, eq=False)
class StackedTraining:
    """The first stage, which writes to `table`. `largest_alphas` bounds each training row's α."""

    task: Task
    bound: Bound
    largest_alphas: Array
    limits: Limits
    table: PairTable

    def solve_small_pairs(self) -> None:
        """Solve every pair of two small classes, with the matrix of one block at a time."""
        blocks = list(class_blocks(self.table.class_sizes, self.task.cache_mb))
        for block in with_bar(blocks, len(blocks), "block", self.limits.progress):
            stop_if_abandoned()
            self._solve_block(block)

    def _solve_block(self, block: ClassBlock) -> None:
        """Solve the pairs of one block, and write their solutions to the table.

        The block's kernel matrix is computed once, and all its pairs read from it. The pairs are
        then divided into stacks, which keeps each stack's arrays small and lets several threads
        work at once.
        """
        rows_by_class = [self.table.rows_by_class[code] for code in block.classes]
        matrix = block_matrix(self.bound.matrix, rows_by_class)
        # A pair's smaller class is padded to about the size of its larger class. So the pair takes
        # about two slots for each point of the larger class.
        _, larger_classes = block.pairs.T
        slot_count = 2 * int(matrix.class_sizes[larger_classes].sum())
        pairs_per_stack = ceil(len(block.pairs) / _stack_count(slot_count))
        stacks = [block.pairs[span] for span in spans(len(block.pairs), pairs_per_stack)]
        # `threads.run` needs a rough total time, to decide how many threads are worth starting.
        # A pivot costs `STACKED_PIVOT` nanoseconds for each slot. We guess that a pair needs as
        # many pivots as an average class has points.
        pivots_per_pair = float(matrix.class_sizes.mean())
        nanoseconds = slot_count * costs.STACKED_PIVOT * pivots_per_pair
        threads.run(partial(self._solve_stack, matrix, block.classes), stacks, nanoseconds)

    def _solve_stack(self, matrix: BlockMatrix, classes: Array, pairs: Array) -> None:
        """Solve some pairs of a block together. `pairs` holds positions in `classes`."""
        table = self.table
        slots = pair_slots(matrix, pairs)
        # These have a row for each pair, and a column for each of its two classes.
        own = classes[pairs]
        other = own[:, ::-1]
        class_columns = _column_against(own, other)
        # Either class of a pair leads to the same part, so the first is used to look it up.
        parts = table.serves[own[:, 0], class_columns[:, 0]]
        # These have a row for each pair, and a column for each slot.
        columns = slots.spread(class_columns)
        signs = slots.spread(np.where(own > other, 1.0, -1.0))
        # β lies between 0 and y·(the largest α). Making that 0 for the padding holds its β at zero.
        signed_bounds = np.where(slots.is_real, signs * self.largest_alphas[slots.rows], 0)

        stack = Stack(
            row=slots.kernel_row,
            diagonal=self.bound.matrix.diagonal[slots.rows],
            targets=signs,
            lower=signed_bounds.clip(max=0),
            upper=signed_bounds.clip(min=0),
        )
        guess = table.coefficients[slots.rows, columns]
        found = solve_together(stack, guess, self.task.tolerance, self.limits)

        # A pair that overflowed keeps its guess, from which the ordinary solver will try again.
        is_finite = np.isfinite(found.objectives)
        is_kept = slots.is_real & is_finite[:, None]
        table.coefficients[slots.rows[is_kept], columns[is_kept]] = found.beta[is_kept]
        table.biases[parts] = np.where(is_finite, found.biases, 0)
        table.reports[parts] = _reports(
            is_optimal=found.is_optimal.tolist(),
            pivots=found.pivots.tolist(),
            kkt_gaps=found.kkt_gaps.tolist(),
            objectives=found.objectives.tolist(),
            duality_gaps=found.duality_gaps.tolist(),
        )


def _stack_count(slot_count: int) -> int:
    """How many stacks to divide these slots among, so that each has at most about `STACK_CELLS`.

    A small amount of work stays in one stack. Otherwise the number is even, so that two threads get
    equal work and finish together.
    """
    if slot_count <= costs.STACK_CELLS // 2:
        return 1
    return 2 * ceil(slot_count / (2 * costs.STACK_CELLS))


def _reports(
    is_optimal: Iterable[bool],
    pivots: Iterable[int],
    kkt_gaps: Iterable[float],
    objectives: Iterable[float],
    duality_gaps: Iterable[float],
) -> list[Report]:
    """A report for each pair of a stack.

    A pair that is not optimal is resumed in the second stage if there is any time left. So its
    report from here is only ever seen if time ran out, and that is what it says.
    """
    statuses = [Status.CONVERGED if each else Status.TIME_LIMIT for each in is_optimal]
    return list(map(Report, statuses, pivots, kkt_gaps, objectives, duality_gaps))


def _solve_remaining_pairs(
    table: PairTable,
    task: Task,
    bound: Bound,
    data: Data,
    limits: Limits,
    executor: Executor | None,
) -> None:
    """The second stage: the pairs that no stack had, and if time allows, those not yet optimal."""
    seconds = limits.seconds_left
    is_remaining = [
        report is UNREACHED or (seconds > 0 and not report.converged) for report in table.reports
    ]
    parts = np.flatnonzero(is_remaining)
    lows, highs = np.triu_indices(len(table.class_sizes), 1)
    pairs = list(zip(lows[parts].tolist(), highs[parts].tolist(), strict=True))
    subproblems = [
        BinarySubproblem(low, high, start=_as_start(table, task, low, high)) for low, high in pairs
    ]
    # The points become row numbers in the matrix that the stacks used, so its cache is shared.
    on_matrix = task.with_options(kernel=bound.as_kernel(), time_limit=seconds)
    numbered = replace(data, points=np.arange(len(data)))
    machines = train_machines(on_matrix, numbered, subproblems, executor)
    for part, (low, high), machine in zip(parts.tolist(), pairs, machines, strict=True):
        table.record(part, low, high, machine)


def _as_start(table: PairTable, task: Task, low: int, high: int) -> Machine:
    """A pair as it stands, for the ordinary solver to go on from. Its points are row numbers."""
    rows = table.rows_of_pair(low, high)
    return Machine(
        task=task.name,
        kernel=task.kernel,
        support=rows,
        support_vectors=rows,
        coefficients=table.coefficients[table.cells_of_pair(low, high, rows)],
        bias=0.0,
        report=UNREACHED,
    )


def _fused(table: PairTable, task: Task, bound: Bound, data: Data) -> Fused:
    """The parts of the model: the table, without the rows that are no part's support vector."""
    rows = np.concatenate(table.rows_by_class)
    is_support = np.asarray(table.coefficients.any(axis=1))
    support = rows[is_support[rows]]
    group_sizes = np.bincount(table.codes[support], minlength=len(table.class_sizes))
    points = data.points[support]
    # The points of a shared matrix are row numbers, which are stored as they are.
    if not shared_matrix(task.kernel):
        points = stored_points(task.kernel, points)
    return Fused(
        task=task.name,
        kernel=task.kernel,
        support=support,
        support_vectors=points,
        coefficients=table.coefficients[support],
        sizes=tuple(group_sizes.tolist()),
        serves=table.serves,
        biases=_uncentred_biases(table, bound, support),
        reports=tuple(table.reports),
    )


def _uncentred_biases(table: PairTable, bound: Bound, support: Array) -> Array:
    """The biases for the original kernel, if the matrix is of a linear kernel's centred features.

    Moving the origin to a centre c saves digits, and changes nothing in a solution but its bias.
    To undo that, each bias loses Σᵢ βᵢ·shiftᵢ, where shiftᵢ = (φ(xᵢ) − c)·c. This is
    `Bound.bias_change` for all the parts at once.
    """
    if bound.shift is None:
        return table.biases
    terms = bound.shift[support, None] * table.coefficients[support]
    part_of_term = table.serves[table.codes[support]]
    sums = np.bincount(part_of_term.ravel(), weights=terms.ravel(), minlength=len(table.biases))
    return np.asarray(table.biases - sums)
