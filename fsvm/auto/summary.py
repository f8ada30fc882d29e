"""What `automatic` says of its model: how it read each column, and how much each one counts."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.auto.roles import Roles
from fsvm.auto.shuffling import column_effects
from fsvm.layers.imputed import flag_name
from fsvm.layers.layer import Layer, inside
from fsvm.layers.layered import Layered, innermost
from fsvm.layers.step import Internal, Step
from fsvm.points.conversions import columns_of, in_columns
from fsvm.points.forms import Points
from fsvm.points.table import Key
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import (
    Frozen,
    Model,
    classes_of,
    part_decisions,
    report_of,
)

LEFT_OUT = "left out"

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
        rows.append((_as_name(keys[at]), readings[at], _as_bar(shares[at])))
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


def _as_name(key: Key) -> str:
    """A column's name on one line. One with a line break or an escape code is shown as its repr."""
    name = str(key)
    return (name if name.isprintable() else repr(name))[:LONGEST_NAME]


def _as_bar(share: float) -> str:
    return f"{share:4.0%} {'#' * round(BAR_LENGTH * share)}".rstrip()


def _train(layer: Layer, data: Data, start: Model | None) -> Layered:
    model = layer.inner.train(data, inside(layer.step, start))
    keys, readings = layer.options["keys"], layer.options["readings"]
    points = in_columns(data[data.counted_rows].points)
    used = [key for key, reading in zip(keys, readings, strict=True) if reading != LEFT_OUT]
    effects = column_effects(partial(part_decisions, model), points, used)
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
