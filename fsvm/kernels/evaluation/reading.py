"""Which columns a kernel reads, and as what. The others are not checked, stored or demanded."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import toolz

from fsvm._base.arrays import Array, entry_rows, is_sparse, object_array
from fsvm.kernels.evaluation.measure import Formula, Reader, Reads
from fsvm.kernels.evaluation.prepared import Needs, needs_of
from fsvm.points.forms import Bags, Point, Points, private_copy
from fsvm.points.matching import as_grid, fields, has_names
from fsvm.points.table import Table

EVERY = object()  # as a key, all the columns at once, of which sparse points have too many to list


@dataclass(frozen=True)
class Reading:
    """How each column is read. A column's key is its name, or its position if it has none."""

    ways: Mapping[object, set[Reads]]

    def of(self, key: object) -> set[Reads]:
        return self.ways.get(key, set()) | self.ways.get(EVERY, set())

    def needs_amount(self, key: object) -> bool:
        """Whether the column's size may matter, and not only which of its values are equal."""
        return bool(self.of(key) - {Reads.LEVELS})


EVERYTHING = Reading({EVERY: {Reads.ANYTHING}})


def reading(kernel: Formula, points: Points) -> Reading:
    """How the kernel reads these points."""
    ways = defaultdict(set)
    for key, way in _ways(needs_of(kernel), points[:1]):
        ways[key].add(way)
    return Reading(ways)


def _ways(needs: Needs, head: Points) -> Iterator[tuple[object, Reads]]:
    yield from ((EVERY, measure.reads) for measure in toolz.concat(needs.spaces.values()))
    for feature, inner in needs.features.items():
        keys = feature.keys_in(head)
        if feature.reads is not None:
            yield from ((key, feature.reads_in(key) or feature.reads) for key in keys or [EVERY])
        elif sources := feature.sources(head):
            yield from ((key, Reads.NUMBERS) for key in sources.values())
            images = feature.encoder(head)(head)
            yield from (each for each in _ways(inner, images) if each[0] not in sources)
        elif len(keys) == 1:  # whatever is read of the image lies within that one column
            yield from ((keys[0], way) for way in inner.ways())
        else:  # the feature only chooses columns, so look at what is read of those
            chosen = fields(head, keys, True) if has_names(head) else np.zeros((1, len(keys)))
            for key, way in _ways(inner, chosen):
                own = keys if key is EVERY else [key if has_names(head) else keys[key]]  # type: ignore[call-overload]
                yield from ((each, way) for each in own)


def refuse_levels_as_numbers(kernel: Formula, points: Points) -> None:
    """A categorical column holds levels, even where they are written as integers."""
    if isinstance(points, Table) and points.categorical:
        read = reading(kernel, points)
        for name in points.categorical:
            if Reads.NUMBERS in read.of(name):
                raise ValueError(
                    f"column {name!r} is categorical, but this kernel needs numbers; compare its "
                    f"levels with overlap.on(columns({name!r})), or convert it if it holds amounts"
                )


def stored_points(kernel: Formula, points: Points) -> Points:
    """What a model should hold of rows that were taken from the caller's: its own copy of the
    columns that the kernel reads. Where columns go by position, the others become gaps."""
    read = reading(kernel, points) if points.shape[0] else EVERYTHING
    if any(Reads.OBJECTS in ways for ways in read.ways.values()):
        points = _stored(needs_of(kernel).readers(), read, points)
    if EVERY in read.ways:
        if isinstance(points, Table) and Reads.ANYTHING not in read.ways[EVERY]:
            points = replace(points, given=None)
        return private_copy(points)
    if isinstance(points, Table):
        header = tuple(name if name in read.ways else None for name in points.names)
        table = points.select(name for name in points.columns if name in read.ways)
        return private_copy(replace(table, header=header))
    if isinstance(points, Bags):
        bags = ({key: bag.get(key, 0) for key in read.ways} for bag in points)
        return object_array(bags).view(Bags)
    if has_names(points):
        return private_copy(fields(points, read.ways))
    return private_copy(_only_positions(points, list(read.ways)))


def _stored(readers: list[Reader], read: Reading, points: Points) -> Points:
    """The points with each object as its readers store it, unless a user's function reads it."""
    storing = [each for each in readers if type(each).stored is not Reader.stored]

    def plain(cells: Array, key: object) -> Array:
        ways = set().union(*read.ways.values()) if key is EVERY else read.of(key)
        if cells.dtype != object or Reads.ANYTHING in ways or not storing:
            return cells
        return object_array(map(cell_of, cells.flat)).reshape(cells.shape)

    def cell_of(cell: Point) -> Point:
        if type(cell) in (tuple, list) and EVERY not in read.ways:  # a row, with an object in it
            return type(cell)(map(stored, cell))
        return stored(cell)

    def stored(cell: Point) -> Point:
        return reduce(lambda point, reader: reader.stored(point, readers), storing, cell)

    if isinstance(points, Table):
        columns = {name: plain(cells, name) for name, cells in points.columns.items()}
        return replace(points, columns=columns)
    return points if is_sparse(points) or isinstance(points, Bags) else plain(points, EVERY)


def _only_positions(points: Points, positions: list[object]) -> Points:
    if is_sparse(points):
        wanted = np.isin(points.indices, np.array(positions))
        cells = entry_rows(points)[wanted], points.indices[wanted]
        return type(points)((points.data[wanted], cells), shape=points.shape)
    if points.ndim == 1 and (points.dtype != object or len(set(map(len, points))) > 1):
        return points
    is_rows = points.ndim > 1 or all(isinstance(x, tuple | list | np.ndarray) for x in points)
    if not is_rows:
        return points
    grid = (as_grid(points) if points.ndim == 1 else points).copy()
    grid[:, np.setdiff1d(range(grid.shape[1]), np.array(positions))] = (
        None if grid.dtype == object else np.nan
    )
    return grid


def layout_of(points: Points, read: Reading) -> Points:
    """The form of the points, with no rows, and with no name of a column that is not read."""
    if not isinstance(points, Table):
        return points[np.arange(0)]
    table = points.select(name for name in points.columns if read.of(name))[np.arange(0)]
    return replace(table, header=tuple(name if read.of(name) else None for name in points.names))
