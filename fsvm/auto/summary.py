"""What `automatic` says of its model: how it read each column, and how much each one counts.

A column counts by how far the decisions move when its cells are shuffled among some training rows.
That says what the model uses. Whether it was right to is for `importance` to say, on other rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.auto.roles import Roles
from fsvm.layers.imputed import flag_name
from fsvm.layers.layer import Layer, inside
from fsvm.layers.layered import Layered, innermost
from fsvm.layers.step import Internal, Step
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points
from fsvm.points.table import Key, Table
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import (
    Frozen,
    Model,
    classes_of,
    part_decisions,
    report_of,
)
from fsvm.tables.kinds import columns_of

LEFT_OUT = "left out"

# The shuffled copies have about this many rows in all, and each column has between these numbers.
SHUFFLED_ROWS = 2000
FEWEST_ROWS = 20
MOST_ROWS = 200

# The table shows this many columns, and cuts their names to this many characters.
MOST_LINES = 12
LONGEST_NAME = 32
# A share of 100% is a bar of this many characters.
BAR_LENGTH = 20


@schema.saved_as("summary", keys=tuple, readings=schema.tuple_of(str), shares=schema.floats)
@dataclass(frozen=True, eq=False)
class Summary(Frozen):
    """What the model prints.

    Attributes:
        keys: The name or the position of each of the caller's columns.
        readings: How each was read, in words.
        shares: How much each counts. They sum to 1, unless the decision is constant.
    """

    keys: tuple[Key, ...]
    readings: tuple[str, ...]
    shares: Array

    def check_fields(self) -> None:
        schema.expect(len(self.keys) == len(self.readings) == len(self.shares))


def _as_table(summary: Summary, model: Model) -> str:
    keys, readings, shares = summary.keys, summary.readings, summary.shares
    used = [at for at in np.argsort(-shares, kind="stable") if readings[at] != LEFT_OUT]
    rows = [("column", "read as", "counts")]
    # A last line for the rest is worth having only if it stands for several columns.
    shown = MOST_LINES if len(used) > MOST_LINES + 1 else len(used)
    for at in used[:shown]:
        rows.append((f"{keys[at]!s:.{LONGEST_NAME}}", readings[at], _as_bar(shares[at])))
    if rest := used[shown:]:
        rows.append((f"{len(rest)} more", "", _as_bar(shares[rest].sum())))
    name_width = max(len(name) for name, _, _ in rows)
    reading_width = max(len(reading) for _, reading, _ in rows)
    lines = [f"{name:{name_width}}  {how:{reading_width}}  {bar}" for name, how, bar in rows]
    if left_out := [key for key, how in zip(keys, readings, strict=True) if how == LEFT_OUT]:
        lines.append(f"{LEFT_OUT}: {left_out!s:.200}")
    return "\n".join([_headline(model), *lines])


def _headline(model: Model) -> str:
    classes = classes_of(model)
    if classes is None:
        machine: Any = innermost(model)
        subject = f"automatic {machine.task} model"
    elif len(classes) <= MOST_LINES:
        subject = f"automatic svc model of {classes.tolist()}"
    else:
        subject = f"automatic svc model of {len(classes)} classes"
    report = report_of(model)
    return subject if report is None else f"{subject}, {report.status}"


def _as_bar(share: float) -> str:
    return f"{share:4.0%} {'#' * round(BAR_LENGTH * share)}".rstrip()


def _train(layer: Layer, data: Data, start: Model | None) -> Layered:
    model = layer.inner.train(data, inside(layer.step, start))
    keys, readings = layer.options["keys"], layer.options["readings"]
    points = in_columns(data[data.counted_rows].points)
    used = [key for key, reading in zip(keys, readings, strict=True) if reading != LEFT_OUT]
    effects = dict(zip(used, _effects_of_shuffling(model, points, used), strict=True))
    total = sum(effects.values()) or 1.0
    shares = np.array([effects.get(key, 0.0) / total for key in keys])
    return layer.model(Summary(keys, readings, shares), model)


# Its options say how the learner inside reads each column.
SUMMARIZED = Step(
    "summarized",
    train=_train,
    options={"keys": (), "readings": ()},
    internal=Internal(
        "summarized",
        fits=lambda state, model: isinstance(state, Summary),
        text=_as_table,
        call=repr,
    ),
)


def summarized(learner: Learner[Model], roles: Roles, points: Points) -> Layer:
    """The learner whose models have a summary. `roles` is how it reads these points."""
    keys = tuple(columns_of(points))
    return SUMMARIZED(learner, keys=keys, readings=tuple(_reading(key, roles) for key in keys))


def _reading(key: Key, roles: Roles) -> str:
    """How a column was read, in a few words."""
    if key in roles.amounts:
        words = ["row numbers" if key in roles.serials else "numbers"]
        words += ["some missing"] if flag_name(key) in roles.flags else []
        words += ["some wild"] if key in roles.wild else []
        return ", ".join(words)
    keys_by_reading = {
        "ordered levels": list(roles.orders),
        "levels": roles.categories,
        "many levels": roles.wide_categories,
        "times": [calendar.key for calendar in roles.calendars],
        "text": roles.texts,
        "vectors": roles.vectors,
    }
    return next((reading for reading, keys in keys_by_reading.items() if key in keys), LEFT_OUT)


def _effects_of_shuffling(model: Model, points: Points, keys: list[Key]) -> list[float]:
    """For each of these columns, the mean change in the decisions when it is taken from other rows.

    All the changed copies go to the model as one table, since each call has a cost of its own.
    """
    cells = columns_of(points)
    row_count = points.shape[0]
    count = min(max(SHUFFLED_ROWS // len(keys), FEWEST_ROWS), MOST_ROWS)
    random = np.random.default_rng(0)
    rows = random.integers(row_count, size=count)
    other_rows = random.integers(row_count, size=count)
    # The first copy is unchanged. After it comes one for each key.
    copy_of_key = {key: copy for copy, key in enumerate(keys, start=1)}
    columns = {}
    for key, column in cells.items():
        chosen = np.tile(rows, (len(keys) + 1, 1))
        if key in copy_of_key:
            chosen[copy_of_key[key]] = other_rows
        columns[key] = column[chosen.ravel()]
    decisions = part_decisions(model, Table(columns)).reshape(len(keys) + 1, -1)
    return list(np.abs(decisions[1:] - decisions[0]).mean(axis=1).tolist())
