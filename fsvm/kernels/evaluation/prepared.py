"""A kernel's view of a set of points, and the blocks and diagonals computed from it.

`prepare` runs the formula once on a pair that only takes notes. That tells it which features and
measures the expression uses, so each is computed once, however many parts mention it.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, frozen
from fsvm._base.errors import BadPoint
from fsvm.kernels.evaluation.measure import (
    Feature,
    Formula,
    Measure,
    Pair,
    Reader,
    Reads,
    Rows,
    Values,
)
from fsvm.points.forms import Points

T = TypeVar("T")


@dataclass
class Needs(Pair):
    """The measures and features that a formula asks for."""

    spaces: dict[Hashable, dict[Measure, None]] = field(default_factory=dict)
    features: dict[Feature, "Needs"] = field(default_factory=dict)
    diagonals: dict[Formula, None] = field(default_factory=dict)

    def __getitem__(self, measure: Measure) -> Values:
        self.spaces.setdefault(measure.space, {})[measure] = None
        return frozen(np.ones(2))

    def on(self, feature: Feature) -> Pair:
        return self.features.setdefault(feature, Needs())

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        kernel.evaluate(self)
        self.diagonals[kernel] = None  # after any that it needs itself
        return frozen(np.ones(2)), frozen(np.ones(2))

    def readers(self) -> list[Reader]:
        """Every measure and feature, at any depth."""
        measures = (measure for sharers in self.spaces.values() for measure in sharers)
        inner = (reader for needs in self.features.values() for reader in needs.readers())
        return [*measures, *self.features, *inner]

    def ways(self) -> set[Reads]:
        """Every way in which the points are read."""
        ways = {measure.reads for sharers in self.spaces.values() for measure in sharers}
        for feature, inner in self.features.items():
            ways |= {feature.reads} if feature.reads else inner.ways()
        return ways


def needs_of(kernel: Formula) -> Needs:
    needs = Needs()
    with np.errstate(all="ignore"):
        kernel.evaluate(needs)
    return needs


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that a kernel needs of each point. Indexing by row numbers gives a subset."""

    spaces: Mapping[Hashable, tuple[Measure, Rows]]
    features: Mapping[Feature, "Prepared"]
    diagonals: Mapping[Formula, Array]

    def __getitem__(self, rows: Array | slice) -> "Prepared":
        return Prepared(
            {space: (measure, kept[rows]) for space, (measure, kept) in self.spaces.items()},
            {feature: inner[rows] for feature, inner in self.features.items()},
            {kernel: values[rows] for kernel, values in self.diagonals.items()},
        )

    def __len__(self) -> int:
        for _, kept in self.spaces.values():
            return int(kept.shape[0])
        return len(next(iter(self.features.values())))

    def narrowed(self) -> "Prepared":
        """The same in float32, wherever that is possible."""
        return Prepared(
            {space: (m, m.narrowed(kept)) for space, (m, kept) in self.spaces.items()},
            {feature: inner.narrowed() for feature, inner in self.features.items()},
            {kernel: values.astype("float32") for kernel, values in self.diagonals.items()},
        )

    @property
    def cost(self) -> float:
        """Roughly, the nanoseconds that one float32 kernel value takes on one core."""
        own = sum(costs.FORMULA + measure.cost(kept) for measure, kept in self.spaces.values())
        return own + sum(inner.cost for inner in self.features.values())


Encoder = Callable[[Points], Prepared]


def prepare(kernel: Formula, reference: Points) -> tuple[Prepared, Encoder]:
    """The reference points prepared, and a function that prepares others to meet them."""
    with np.errstate(all="ignore"):
        return _prepare(needs_of(kernel), reference)


def naming_feature(feature: Feature, step: Callable[[Points], T], images: Points) -> T:
    """`step(images)`, whose errors say which feature the points came through."""
    try:
        return step(images)
    except BadPoint as error:
        raise BadPoint(f"in {feature!r:.100}, {error.template}", error.row) from None
    except ValueError as error:
        if type(error) is not ValueError:
            raise
        raise ValueError(f"in {feature!r:.100}, {error}") from None


def _prepare(needs: Needs, reference: Points) -> tuple[Prepared, Encoder]:
    measures = {space: next(iter(sharers)) for space, sharers in needs.spaces.items()}
    encoders = {s: m.encoder(reference, needs.spaces[s].keys()) for s, m in measures.items()}
    maps = {feature: feature.encoder(reference) for feature in needs.features}
    inner = {
        feature: naming_feature(
            feature, partial(_prepare, needs.features[feature]), image(reference)
        )
        for feature, image in maps.items()
    }

    def assemble(points: Points, features: Mapping[Feature, Prepared]) -> Prepared:
        spaces = {space: (measures[space], encode(points)) for space, encode in encoders.items()}
        side = Prepared(spaces, features, {})
        for kernel in needs.diagonals:
            side = replace(side, diagonals={**side.diagonals, kernel: diagonal(kernel, side)})
        return side

    def encode(points: Points) -> Prepared:
        with np.errstate(all="ignore"):
            images = {f: naming_feature(f, inner[f][1], image(points)) for f, image in maps.items()}
            return assemble(points, images)

    return assemble(reference, {feature: side for feature, (side, _) in inner.items()}), encode


class _Block(Pair):
    def __init__(self, left: Prepared, right: Prepared) -> None:
        self.left, self.right = left, right
        self.known: dict[Measure, Array] = {}
        self.inner: dict[Feature, Pair] = {}

    def __getitem__(self, measure: Measure) -> Values:
        if measure not in self.known:
            left, right = (side.spaces[measure.space][1] for side in (self.left, self.right))
            self.known[measure] = frozen(measure.block(left, right, self))
        return self.known[measure]

    def on(self, feature: Feature) -> Pair:
        if feature not in self.inner:
            self.inner[feature] = _Block(self.left.features[feature], self.right.features[feature])
        return self.inner[feature]

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        return self.left.diagonals[kernel][:, None], self.right.diagonals[kernel]


@dataclass
class _Diagonal(Pair):
    side: Prepared

    def __getitem__(self, measure: Measure) -> Values:
        return frozen(measure.diagonal(self.side.spaces[measure.space][1]))

    def on(self, feature: Feature) -> Pair:
        return _Diagonal(self.side.features[feature])

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        return self.side.diagonals[kernel], self.side.diagonals[kernel]


def block(kernel: Formula, left: Prepared, right: Prepared) -> Array:
    """k(x, y) for each x on the left and y on the right. Values may be non-finite."""
    with np.errstate(all="ignore"):
        return np.asarray(kernel.evaluate(_Block(left, right)))


def diagonal(kernel: Formula, side: Prepared) -> Array:
    """k(x, x) for each x. Values may be non-finite."""
    with np.errstate(all="ignore"):
        return np.asarray(kernel.evaluate(_Diagonal(side)))
