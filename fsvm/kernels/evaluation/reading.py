"""Which columns a kernel reads, and as what. The others are not checked, stored or demanded."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import toolz

from fsvm._base.arrays import object_array
from fsvm.kernels.evaluation.measure import Feature, Formula, Reader, Reads
from fsvm.kernels.evaluation.prepared import Needs, needs_of
from fsvm.points.conversions import are_ragged, example_of_choice
from fsvm.points.copying import map_objects, private_copy, without_given_rows
from fsvm.points.forms import Point, Points, declared_categories
from fsvm.points.layouts import EVERY_COLUMN, layout_of
from fsvm.points.table import Key


@dataclass(frozen=True)
class Reading:
    """The ways in which each column is read. `EVERY_COLUMN` may be among the keys."""

    ways: Mapping[Key, set[Reads]]

    def of(self, key: Key) -> set[Reads]:
        return self.ways.get(key, set()) | self.ways.get(EVERY_COLUMN, set())

    def includes(self, key: Key) -> bool:
        """Whether the column is read at all."""
        return bool(self.of(key))

    def needs_amount(self, key: Key) -> bool:
        """Whether the column's size may matter, and not only which of its values are equal."""
        ways = self.of(key)
        return Reads.TIMES not in ways and bool(ways - {Reads.LEVELS})

    def needs_number(self, key: Key) -> bool:
        """Whether one of our kernels needs a number there, even if the cells are text."""
        return self.needs_amount(key) and Reads.NUMBERS in self.of(key)


# What a user's own function reads is unknown, so it may be anything.
EVERYTHING = Reading({EVERY_COLUMN: {Reads.ANYTHING}})


def reading(kernel: Formula, points: Points) -> Reading:
    """How the kernel reads these points."""
    ways = defaultdict(set)
    for key, way in _ways(needs_of(kernel), points[:1]):
        ways[key].add(way)
    return Reading(ways)


def _ways(needs: Needs, example: Points) -> Iterator[tuple[Key, Reads]]:
    """Each column that these needs read of one example point, with a way in which they do."""
    for measure in needs.measures():
        yield EVERY_COLUMN, measure.reads
    for feature, inner in needs.features.items():
        yield from _ways_through(feature, inner, example)


def _ways_through(feature: Feature, inner: Needs, example: Points) -> Iterator[tuple[Key, Reads]]:
    """The same for one feature, whose images are read by the `inner` needs."""
    keys = feature.keys_in(example)
    if feature.reads is not None:
        # The feature computes new points, so what is read of those says nothing of the old ones.
        for key in keys or [EVERY_COLUMN]:
            yield key, feature.reads_in(key) or feature.reads
    elif sources := feature.sources(example):
        # The feature adds columns, and passes the others on as they are.
        for key in sources.values():
            yield key, feature.reads_in(key) or Reads.NUMBERS
        image = feature.encoder(example)(example)
        yield from ((key, way) for key, way in _ways(inner, image) if key not in sources)
    elif len(keys) == 1:
        # The feature takes one field, so whatever is read of the image lies within that column.
        yield from ((keys[0], way) for way in inner.ways())
    else:
        # The feature chooses several columns, of which the inner needs may read only some. It
        # takes the others too, so they must be there, though their sizes do not matter.
        yield from ((key, Reads.LEVELS) for key in keys)
        chosen, outer_key = example_of_choice(example, keys)
        for inner_key, way in _ways(inner, chosen):
            outer_keys = keys if inner_key is EVERY_COLUMN else [outer_key[inner_key]]
            yield from ((key, way) for key in outer_keys)


def refuse_levels_as_numbers(kernel: Formula, points: Points) -> None:
    """A categorical column holds levels, even where they are written as integers."""
    categorical = declared_categories(points)
    if not categorical:
        return
    read = reading(kernel, points)
    for name in categorical:
        if read.needs_number(name):
            raise ValueError(
                f"column {name!r} is categorical, but this kernel needs numbers; compare its "
                f"levels with overlap.on(columns({name!r})), or convert it if it holds amounts"
            )


def stored_points(kernel: Formula, points: Points) -> Points:
    """What a model keeps of its support vectors: its own copy of the columns that are read."""
    read = reading(kernel, points) if points.shape[0] else EVERYTHING
    if EVERY_COLUMN not in read.ways and are_ragged(points):
        # A column such as the last has another position in each row, so each is stored by itself.
        rows = (stored_points(kernel, points[row : row + 1])[0] for row in range(points.shape[0]))
        return object_array(map(tuple, rows))
    if any(Reads.OBJECTS in ways for ways in read.ways.values()):
        points = _with_plain_objects(needs_of(kernel).readers(), read, points)
    if EVERY_COLUMN not in read.ways:
        points = layout_of(points).only(list(read.ways))
    elif Reads.ANYTHING not in read.ways[EVERY_COLUMN]:
        points = without_given_rows(points)
    return private_copy(points)


def _with_plain_objects(readers: list[Reader], read: Reading, points: Points) -> Points:
    """The points with other libraries' objects, such as graphs, in forms that can be saved."""
    converters = [reader for reader in readers if type(reader).stored is not Reader.stored]
    if not converters:
        return points

    def is_ours_alone(key: Key) -> bool:
        """Whether no user's function reads the column. One that does must get the original."""
        ways = set(toolz.concat(read.ways.values())) if key is EVERY_COLUMN else read.of(key)
        return Reads.ANYTHING not in ways

    def plain_object(value: Point) -> Point:
        for converter in converters:
            value = converter.stored(value, readers)
        return value

    def plain_cell(cell: Point) -> Point:
        is_row_of_fields = type(cell) in (tuple, list) and EVERY_COLUMN not in read.ways
        return type(cell)(map(plain_object, cell)) if is_row_of_fields else plain_object(cell)

    return map_objects(plain_cell, points, is_ours_alone)
