"""How far a model's decisions move when a column's cells are taken from other training rows.

That says what the model uses. Whether it was right to is for `importance` to say, on other rows.

To try each column alone would cost as the square of their number. So in a wide table, columns are
first shuffled in groups, and only the groups that count most are divided, down to single columns.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fsvm._base.arrays import Array
from fsvm.points.conversions import columns_of
from fsvm.points.forms import Points
from fsvm.points.table import Key, Table

# This many groups are tried at a time. They are the parts of the few that count most.
MOST_GROUPS = 48
MOST_DIVIDED = 12
# The shuffled copies that are tried together have about this many rows, and each has at most this.
SHUFFLED_ROWS = 1000
MOST_ROWS = 200

Group = Sequence[Key]


def column_effects(
    decide: Callable[[Points], Array], points: Points, keys: Group
) -> dict[Key, float]:
    """For each of these columns, the mean change in the decisions when it is shuffled."""
    cells = columns_of(points)
    effects: dict[Key, float] = {}
    undivided = [keys]
    while undivided:
        part_count = MOST_GROUPS // len(undivided)
        groups = [part for group in undivided for part in _parts(group, part_count)]
        group_effects = _group_effects(decide, cells, groups)
        for group, effect in zip(groups, group_effects.tolist(), strict=True):
            # The changes from several columns are independent, so it is their squares that add up.
            effects |= dict.fromkeys(group, effect / len(group) ** 0.5)
        strongest_first = [groups[at] for at in np.argsort(-group_effects, kind="stable")]
        undivided = [group for group in strongest_first if len(group) > 1][:MOST_DIVIDED]
    return effects


def _parts(group: Group, count: int) -> list[Group]:
    """The group in at most this many parts, of nearly equal size."""
    return [group[first::count] for first in range(min(count, len(group)))]


def _group_effects(
    decide: Callable[[Points], Array], cells: dict[Key, Array], groups: list[Group]
) -> Array:
    """All the changed copies go to the model as one table, since each call has its own cost."""
    row_count = len(next(iter(cells.values())))
    count = min(SHUFFLED_ROWS // len(groups), MOST_ROWS)
    rows, other_rows = np.random.default_rng(0).integers(row_count, size=(2, count))
    # The first copy is unchanged. After it comes one for each group.
    copy_of_key = {key: copy for copy, group in enumerate(groups, start=1) for key in group}
    columns = {}
    for key, column in cells.items():
        chosen = np.tile(rows, (len(groups) + 1, 1))
        if key in copy_of_key:
            chosen[copy_of_key[key]] = other_rows
        columns[key] = column[chosen.ravel()]
    decisions = decide(Table(columns)).reshape(len(groups) + 1, -1)
    return np.asarray(np.abs(decisions[1:] - decisions[0]).mean(axis=1))
