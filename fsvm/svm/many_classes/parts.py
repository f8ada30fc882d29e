"""The parts of a model of many classes: its two-class machines.

`Separate` holds any models, and evaluates each in turn. `Fused` holds machines with one kernel. A
training row is often a support vector of several of them, so it stores that row once, and a
prediction evaluates the kernel against it once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from typing import cast

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.reading import stored_points
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points, is_stored_form
from fsvm.solver.report import Report, Reports
from fsvm.svm.expansion import Expansion
from fsvm.svm.machine import Machine
from fsvm.svm.model import Fitted, Frozen, Model, decision, report_of

# Every part is trained with these two labels, whatever classes they stand for.
SIGNS = np.array([-1, 1])


def class_pairs(count: int) -> list[tuple[int, int]]:
    """The two codes that each one-against-one part separates, in the order of the parts.

    >>> class_pairs(3)
    [(0, 1), (0, 2), (1, 2)]
    """
    return list(combinations(range(count), 2))


def parts_of_each_class(count: int) -> Array:
    """For each class, the numbers of its one-against-one parts: one for each other class, in order.

    >>> parts_of_each_class(3).tolist()
    [[0, 1], [0, 2], [1, 2]]
    """
    codes = np.arange(count)
    upper_triangle = np.zeros((count, count), int)
    upper_triangle[codes[:, None] < codes] = np.arange(comb(count, 2))
    part_of_pair = upper_triangle + upper_triangle.T
    is_other_class = codes[:, None] != codes
    return np.asarray(part_of_pair[is_other_class].reshape(count, -1))


def support_of(part: Model) -> Array:
    """A part's `support`. A model of the user's own need have none."""
    return np.asarray(getattr(part, "support", ()), int)


@schema.saved_as(
    "separate",
    models=schema.tuple_of(Fitted),
    support_rows=schema.optional(schema.tuple_of(schema.integers)),
)
@dataclass(frozen=True, eq=False)
class Separate(Frozen):
    """Parts that are models of any kind, and share nothing.

    Attributes:
        models: The parts. The `support` of each counts only the rows that it was trained on.
        support_rows: Each part's support vectors, as rows of the whole data. Old files lack it.
    """

    models: tuple[Model, ...]
    support_rows: tuple[Array, ...] | None = None

    def __call__(self, points: Points) -> Array:
        """The decisions, with a row for each point and a column for each part."""
        return np.column_stack([decision(model, points) for model in self.models])

    def model(self, part: int) -> Model:
        return self.models[part]

    @property
    def reports(self) -> tuple[Report | None, ...]:
        return tuple(report_of(model) for model in self.models)


@schema.saved_as(
    "fused",
    task=str,
    kernel=Kernel,
    support=schema.integers,
    support_vectors=is_stored_form,
    coefficients=schema.array("f", dimensions=2),
    sizes=schema.tuple_of(int),
    serves=schema.array("iu", dimensions=2),
    biases=schema.floats,
    reports=schema.tuple_of(Report | None),
)
@dataclass(frozen=True, eq=False)
class Fused(Frozen):
    """Parts that are machines with one kernel, and keep each support vector once.

    A table of coefficients with a column for each part could be nearly all zeros: in one against
    one, a row has no say in the pairs without its class. So the support vectors are sorted into
    *groups* that can serve the same parts, and each group has columns for those parts only. One
    against one has a group for each class, as LIBSVM does. One against all has a single group.

    Attributes:
        task: The name of the task that trained the machines, such as "svc".
        kernel: The kernel that they share.
        support: The training row of each support vector, group after group.
        support_vectors: The points in those rows.
        coefficients: A row of coefficients β for each support vector.
        sizes: The number of support vectors in each group.
        serves: Within group g, column c of `coefficients` belongs to part `serves[g, c]`.
        biases: The bias of each part.
        reports: How the training of each part ended, or None if another program trained it.
    """

    task: str
    kernel: Kernel
    support: Array
    support_vectors: Points
    coefficients: Array
    sizes: tuple[int, ...]
    serves: Array
    biases: Array
    reports: tuple[Report | None, ...] | Reports

    def __call__(self, points: Points) -> Array:
        """The decisions, with a row for each point and a column for each part."""
        return self._expansion(points) + self.biases

    @cached_property
    def _expansion(self) -> Expansion:
        """What computes every part's Σ β·k. It is kept, so the vectors are prepared only once."""
        return Expansion(
            self.kernel, self.support_vectors, self.coefficients, self.sizes, self.serves
        )

    @property
    def models(self) -> tuple[Machine, ...]:
        """The parts as machines of their own. Their `support` counts rows of the whole data."""
        return tuple(
            self._machine(part, positions, coefficients)
            for part, (positions, coefficients) in enumerate(self.terms())
        )

    def model(self, part: int) -> Machine:
        """One of `models`, without the cost of building the others."""
        is_of_part = np.repeat(self.serves == part, self.sizes, axis=0)
        # A support vector has at most one column for the part, so the sum picks that one out.
        coefficients = np.where(is_of_part, self.coefficients, 0).sum(axis=1)
        positions = np.flatnonzero(coefficients)
        return self._machine(part, positions, coefficients[positions])

    def terms(self) -> Iterator[tuple[Array, Array]]:
        """For each part, its support vectors' positions in `support`, and their coefficients."""
        positions, columns = np.nonzero(self.coefficients)
        part_of_term = np.repeat(self.serves, self.sizes, axis=0)[positions, columns]
        terms_by_part = np.argsort(part_of_term, kind="stable")
        ends = np.cumsum(np.bincount(part_of_term, minlength=len(self.biases)))
        for terms in np.split(terms_by_part, ends[:-1]):
            yield positions[terms], self.coefficients[positions[terms], columns[terms]]

    def _machine(self, part: int, positions: Array, coefficients: Array) -> Machine:
        """One part as a `Machine`, whose support vectors are at these positions in `support`."""
        return Machine(
            task=self.task,
            kernel=self.kernel,
            support=self.support[positions],
            support_vectors=self.support_vectors[positions],
            coefficients=coefficients,
            bias=float(self.biases[part]),
            report=cast(Report, self.reports[part]),
            classes=SIGNS,
        )

    def check_fields(self) -> None:
        """Refuse loaded parts whose arrays do not fit together as the class describes."""
        vector_count = self.support_vectors.shape[0]
        part_count = len(self.reports)
        schema.expect(
            len(self.support) == len(self.coefficients) == sum(self.sizes) == vector_count
        )
        schema.expect(self.serves.shape == (len(self.sizes), self.coefficients.shape[1]))
        schema.expect(np.array_equal(np.unique(self.serves), np.arange(part_count)))
        # `Expansion` needs every part to be served by equally many groups.
        groups_per_part = np.bincount(self.serves.ravel())
        schema.expect(len(np.unique(groups_per_part)) == 1)
        schema.expect(min(self.sizes) >= 0)
        schema.expect(len(self.biases) == part_count)


def fuse(
    machines: Sequence[Machine], kernel: Kernel, points: Points, groups: Array, serves: Array
) -> Fused:
    """Machines as the parts of one `Fused`.

    Args:
        machines: The parts. Their `support` counts rows of `points`.
        kernel: Their kernel. The machines' own kernels and support vectors are not read.
        points: The training points.
        groups: The group of each training row.
        serves: For each group, the parts that its rows can serve.
    """
    used_rows = np.unique(np.concatenate([machine.support for machine in machines]))
    support = used_rows[np.argsort(groups[used_rows], kind="stable")]
    group_sizes = np.bincount(groups[support], minlength=len(serves))
    return Fused(
        task=machines[0].task,
        kernel=kernel,
        support=support,
        support_vectors=stored_points(kernel, points[support]),
        coefficients=_coefficient_table(machines, support, groups, serves),
        sizes=tuple(group_sizes.tolist()),
        serves=serves,
        biases=np.array([machine.bias for machine in machines]),
        reports=tuple(machine.report for machine in machines),
    )


def _coefficient_table(
    machines: Sequence[Machine], support: Array, groups: Array, serves: Array
) -> Array:
    """`Fused.coefficients`, which has a row for each of the training rows in `support`."""
    group_count, column_count = serves.shape
    position_of_row = np.zeros(len(groups), int)
    position_of_row[support] = np.arange(len(support))
    # This inverts `serves`: if serves[g, c] is p, then column_of_part[g, p] is c.
    column_of_part = np.zeros((group_count, len(machines)), int)
    np.put_along_axis(column_of_part, serves, np.arange(column_count), axis=1)

    table = np.zeros((len(support), column_count))
    for part, machine in enumerate(machines):
        columns = column_of_part[groups[machine.support], part]
        table[position_of_row[machine.support], columns] = machine.coefficients
    return table
