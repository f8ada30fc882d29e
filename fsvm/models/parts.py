"""The two-class parts of a model of many classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.schema import expect
from fsvm.kernels.evaluation.reading import stored_points
from fsvm.kernels.kernel import Kernel
from fsvm.models.expansion import Expansion
from fsvm.models.machine import Machine
from fsvm.models.model import Frozen, Model, decision, report_of
from fsvm.points.forms import Points
from fsvm.solver.report import Report

SIGNS = np.array([-1, 1])  # the labels with which each part is trained


def pairs(count: int) -> list[tuple[int, int]]:
    """The classes that each one-against-one part separates, in the order of the parts."""
    return list(combinations(range(count), 2))


@dataclass(frozen=True, eq=False)
class Separate(Frozen):
    """Parts of any kind, each asked in turn."""

    models: tuple[Model, ...]
    codes: Array | None = None  # each training row's class, which tells the rows that a part saw

    def model(self, part: int) -> Model:
        return self.models[part]

    @property
    def reports(self) -> tuple[Report | None, ...]:
        return tuple(map(report_of, self.models))

    def __call__(self, points: Points) -> Array:
        return np.column_stack([decision(model, points) for model in self.models])


@dataclass(frozen=True, eq=False)
class Fused(Frozen):
    """Machines with one kernel, which keep each support vector once.

    Vectors are grouped by the parts that they can serve: column c of `coefficients` belongs, within
    group g, to part `serves[g, c]`. One against one has a group for each class, as LIBSVM does.
    """

    task: str
    kernel: Kernel
    support: Array
    support_vectors: Points
    coefficients: Array
    sizes: tuple[int, ...]
    serves: Array
    biases: Array
    reports: tuple[Any, ...]  # None for each part that another program trained

    def __call__(self, points: Points) -> Array:
        return self._expansion(points) + self.biases

    def check_fields(self) -> None:
        count = self.support_vectors.shape[0]
        expect(len(self.support) == len(self.coefficients) == sum(self.sizes) == count)
        expect(self.serves.shape == (len(self.sizes), self.coefficients.shape[1]))
        expect(np.array_equal(np.unique(self.serves), np.arange(len(self.reports))))
        expect(len(np.unique(np.bincount(self.serves.ravel()))) == 1)
        expect(min(self.sizes) >= 0 and len(self.biases) == len(self.reports))

    def terms(self) -> Iterator[tuple[Array, Array]]:
        """For each part, the positions of its support vectors, and their coefficients."""
        served = np.repeat(self.serves, self.sizes, axis=0)
        rows, columns = np.nonzero(self.coefficients)
        order = np.argsort(served[rows, columns], kind="stable")
        ends = np.cumsum(np.bincount(served[rows, columns], minlength=len(self.biases)))
        for chosen in np.split(order, ends[:-1]):
            yield rows[chosen], self.coefficients[rows[chosen], columns[chosen]]

    @property
    def models(self) -> tuple[Machine, ...]:
        """The parts as machines of their own. Their `support` counts rows of the whole data."""
        return tuple(self._machine(part, *terms) for part, terms in enumerate(self.terms()))

    def model(self, part: int) -> Machine:
        values = (self.coefficients * np.repeat(self.serves == part, self.sizes, axis=0)).sum(
            axis=1
        )
        return self._machine(part, at := np.flatnonzero(values), values[at])

    def _machine(self, part: int, at: Array, values: Array) -> Machine:
        expansion = self.support[at], self.support_vectors[at], values, float(self.biases[part])
        return Machine(self.task, self.kernel, *expansion, self.reports[part], SIGNS)

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion(
            self.kernel, self.support_vectors, self.coefficients, self.sizes, self.serves
        )


def fuse(
    machines: Sequence[Machine], kernel: Kernel, points: Points, groups: Array, serves: Array
) -> Fused:
    """One bank from machines whose `support` counts rows of `points`. Each row is in a group."""
    used = np.unique(np.concatenate([machine.support for machine in machines]))
    support = used[np.argsort(groups[used], kind="stable")]
    position, column = np.zeros(len(groups), int), np.zeros((len(serves), len(machines)), int)
    position[support] = np.arange(len(support))
    np.put_along_axis(column, serves, np.arange(serves.shape[1]), axis=1)
    coefficients = np.zeros((len(support), serves.shape[1]))
    for part, machine in enumerate(machines):
        cells = position[machine.support], column[groups[machine.support], part]
        coefficients[cells] = machine.coefficients
    sizes = tuple(np.bincount(groups[support], minlength=len(serves)).tolist())
    biases, reports = np.array([m.bias for m in machines]), tuple(m.report for m in machines)
    task = machines[0].task
    return Fused(
        task,
        kernel,
        support,
        stored_points(kernel, points[support]),
        coefficients,
        sizes,
        serves,
        biases,
        reports,
    )


def served_by_class(count: int) -> Array:
    """For each class, the one-against-one parts in which it takes part."""
    numbers = np.zeros((count, count), int)
    numbers[np.triu_indices(count, 1)] = np.arange(count * (count - 1) // 2)
    return (numbers + numbers.T)[~np.eye(count, dtype=bool)].reshape(count, -1)
