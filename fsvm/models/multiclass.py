"""Models of many classes, made of two-class parts."""

from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Any, ClassVar, cast

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.schema import expect
from fsvm.kernels.kernel import Kernel
from fsvm.models.expansion import in_chunks
from fsvm.models.model import Fitted, Model
from fsvm.models.parts import Fused, Separate, pairs, served_by_class
from fsvm.points.forms import Points
from fsvm.solver.report import Report, summary


@dataclass(frozen=True, eq=False, repr=False)
class Multiclass(Fitted):
    """`parts(points)` gives a column of decisions for each two-class part."""

    classes: Array
    parts: Fused | Separate
    scheme: ClassVar[str]

    @cached_property
    def report(self) -> Report:
        return cast(Report, summary(list(self.parts.reports)))

    @property
    def models(self) -> tuple[Model, ...]:
        """The two-class parts."""
        return self.parts.models

    @property
    def _fused(self) -> Fused:
        if not isinstance(self.parts, Fused):
            raise AttributeError("these parts share no kernel or support vectors; see .models")
        return self.parts

    @property
    def kernel(self) -> Kernel:
        return self._fused.kernel

    @property
    def support(self) -> Array:
        return self._fused.support

    @property
    def support_vectors(self) -> Points:
        return self._fused.support_vectors

    def part_decisions(self, points: Points) -> Array:
        return self.parts(points)

    def rows_of_part(self, part: int) -> Array | None:
        """The training rows that a part saw, if its `support` counts only those."""
        if isinstance(self.parts, Fused):
            return None
        if (codes := self.parts.codes) is None:
            raise ValueError("this model does not record its parts' rows; train it again")
        is_pair = self.scheme == "one_vs_one"
        return np.flatnonzero(
            np.isin(codes, pairs(len(self.classes))[part]) if is_pair else codes >= 0
        )

    def __repr__(self) -> str:
        fused = isinstance(self.parts, Fused)
        detail = f": {self.kernel}, {len(self.support)} support vectors" if fused else ""
        status = f", {self.report.status}" if self.report else ""
        return f"<{self.scheme} model of {len(self.classes)} classes{detail}{status}>"


@dataclass(frozen=True, eq=False, repr=False)
class OneVsAll(Multiclass):
    """A part for each class against the rest. The largest decision wins."""

    scheme = "one_vs_all"

    def check_fields(self) -> None:
        expect(len(self.parts.reports) == len(self.classes))

    def decision(self, xs: Any) -> Array:
        return in_chunks(self.parts, xs)

    def predict(self, xs: Any) -> Array:
        return self.classes[in_chunks(lambda points: self.parts(points).argmax(axis=1), xs)]


@dataclass(frozen=True, eq=False, repr=False)
class OneVsOne(Multiclass):
    """A part for each pair of classes, positive for the later one. Most votes win."""

    break_ties: bool = False
    order: Array | None = None  # the classes as a LIBSVM file listed them, which settles its ties
    scheme = "one_vs_one"

    def check_fields(self) -> None:
        expect(len(self.parts.reports) == comb(len(self.classes), 2))
        expect(self.order is None or sorted(self.order) == list(range(len(self.classes))))

    def decision(self, xs: Any) -> Array:
        """Each class's votes, plus its summed decisions squashed into (−⅓, ⅓), if over two."""
        return (
            in_chunks(self._scores, xs, len(self.parts.reports))
            if len(self.classes) > 2
            else in_chunks(self.parts, xs)[:, 0]
        )

    def predict(self, xs: Any) -> Array:
        return self.classes[in_chunks(self._winners, xs, len(self.parts.reports))]

    @cached_property
    def _sides(self) -> tuple[Array, Array, Array]:
        """Each class's parts; its sign in each; and what a part's decision must exceed to win."""
        count, rank = len(self.classes), np.argsort(self._order)
        low, high = np.triu_indices(count, 1)
        wins_ties = (rank[high] > rank[low]) & (self.order is not None)
        signs = np.where(np.tri(count, count - 1, -1, bool), 1, -1).astype(np.int8)
        return served_by_class(count), signs[:, :, None], np.where(wins_ties, -5e-324, 0)[:, None]

    @property
    def _order(self) -> Array:
        return np.arange(len(self.classes)) if self.order is None else self.order

    def _votes(self, decisions: Array) -> Array:
        """From a row for each part, to a row for each class."""
        parts, signs, thresholds = self._sides
        return np.asarray(np.count_nonzero((decisions > thresholds)[parts] == (signs > 0), axis=1))

    def _scores(self, points: Points) -> Array:
        (parts, signs, _), decisions = self._sides, self.parts(points).T
        sums = (decisions[parts] * signs).sum(axis=1)
        return np.asarray(self._votes(decisions) + sums / (3 * (np.abs(sums) + 1))).T

    def _winners(self, points: Points) -> Array:
        if self.break_ties:
            return np.asarray(self._scores(points).argmax(axis=1))
        return np.asarray(
            self._order[self._votes(self.parts(points).T)[self._order].argmax(axis=0)]
        )
