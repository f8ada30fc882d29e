"""Noticing that a column of new points holds other levels than it did in training.

One unseen level is ordinary, and just matches nothing. But if most are unseen, the column has
probably been spelt or coded in another way, and the model is then blind to it.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.points.cells import number_in

# With fewer rows than this to a level, as among customers' names, new levels are to be expected.
FEWEST_ROWS_PER_LEVEL = 4
# A model keeps only its support vectors. If they are fewer than this, they may lack common levels.
FEWEST_ROWS = 20


def warn_of_unseen_levels(
    name: Hashable,
    known: Sequence[Hashable],
    training_rows: int,
    levels: Sequence[Hashable],
    positions: Array,
) -> None:
    """Warn if most new rows have an unseen level, and that is more than chance would explain.

    `known` are the levels of the model's `training_rows`. New row r has `levels[positions[r]]`.
    """
    known_levels = set(known)
    is_unseen = np.array([level is not None and level not in known_levels for level in levels])
    if is_unseen[positions].mean() <= 0.5:
        return
    unseen = [level for level, is_new in zip(levels, is_unseen, strict=True) if is_new]
    known_by_essence = {_essence(level): level for level in known}
    respelt = [level for level in unseen if _essence(level) in known_by_essence]
    has_few_levels = len(known) * FEWEST_ROWS_PER_LEVEL <= training_rows
    knows_its_levels = has_few_levels and (training_rows >= FEWEST_ROWS or is_unseen.all())
    if respelt:
        example = f"such as {respelt[0]!r:.40} for {known_by_essence[_essence(respelt[0])]!r:.40}"
    elif len(unseen) > 1 and knows_its_levels:
        example = f"such as {unseen[0]!r:.40}"
    else:
        return
    warn(
        f"column {name!r} mostly holds levels that the model never saw, {example}; they match "
        "nothing, so give the column the type and the spelling that it had in training"
    )


def _essence(level: Hashable) -> Hashable:
    """A level without its letter case, its outer spaces or its leading zeros."""
    if not isinstance(level, str):
        return level
    number = number_in(level)
    return level.strip().casefold() if number is None or np.isnan(number) else number
