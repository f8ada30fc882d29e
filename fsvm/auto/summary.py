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
from fsvm.auto.tabulated import TABULATION
from fsvm.layers.imputed import flag_name
from fsvm.layers.preprocessing import Preprocessed
from fsvm.layers.wrapper import Wrapper, wrappers_of
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points
from fsvm.points.table import Key, Table
from fsvm.svm.data import Data
from fsvm.svm.learner import Combinator, Learner, as_learner
from fsvm.svm.model import (
    Fitted,
    LearnerLike,
    Model,
    classes_of,
    innermost,
    part_decisions,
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


@schema.saved_as(
    "automatic",
    model=Fitted,
    keys=tuple,
    readings=schema.tuple_of(str),
    shares=schema.floats,
)
@dataclass(frozen=True, eq=False, repr=False)
class Summarized(Wrapper):
    """`model`, which prints as a table of its columns.

    Attributes:
        keys: The name or the position of each of the caller's columns.
        readings: How each was read, in words.
        shares: How much each counts. They sum to 1, unless the decision is constant.
    """

    model: Any
    keys: tuple[Key, ...]
    readings: tuple[str, ...]
    shares: Array

    def __getattr__(self, name: str) -> object:
        """What the preprocessing inside has learnt, such as `medians`, is an attribute here too."""
        # While it is being unpickled, there is no model inside yet.
        if "model" not in vars(self) or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.model, name)

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        return SummarizedLearner(as_learner(inner), self.keys, self.readings)

    def check_fields(self) -> None:
        schema.expect(len(self.keys) == len(self.readings) == len(self.shares))

    def __repr__(self) -> str:
        used = [at for at in np.argsort(-self.shares, kind="stable") if self._is_used(at)]
        rows = [("column", "read as", "counts")]
        # A last line for the rest is worth having only if it stands for several columns.
        shown = MOST_LINES if len(used) > MOST_LINES + 1 else len(used)
        for at in used[:shown]:
            name = f"{self.keys[at]!s:.{LONGEST_NAME}}"
            rows.append((name, self.readings[at], _as_bar(self.shares[at])))
        if rest := used[shown:]:
            rows.append((f"{len(rest)} more", "", _as_bar(self.shares[rest].sum())))
        name_width = max(len(name) for name, _, _ in rows)
        reading_width = max(len(reading) for _, reading, _ in rows)
        lines = [f"{name:{name_width}}  {how:{reading_width}}  {bar}" for name, how, bar in rows]
        if left_out := [key for at, key in enumerate(self.keys) if not self._is_used(at)]:
            lines.append(f"{LEFT_OUT}: {left_out!s:.200}")
        return "\n".join([self._headline(), *lines])

    def _is_used(self, position: int) -> bool:
        return self.readings[position] != LEFT_OUT

    def _headline(self) -> str:
        classes = classes_of(self.model)
        if classes is None:
            inner: Any = innermost(self.model)
            subject = f"automatic {inner.task} model"
        else:
            named = len(classes) <= MOST_LINES
            subject = f"automatic svc model of {classes.tolist() if named else len(classes)}"
            subject += "" if named else " classes"
        return f"{subject}, {self.report.status}"


def _as_bar(share: float) -> str:
    return f"{share:4.0%} {'#' * round(BAR_LENGTH * share)}".rstrip()


@dataclass(frozen=True, repr=False)
class SummarizedLearner(Combinator[Summarized]):
    """`inner`, whose model gets a summary. `readings` says how it reads each of the `keys`."""

    keys: tuple[Key, ...]
    readings: tuple[str, ...]

    def train(self, data: Data, start: Model | None) -> Summarized:
        model = self.inner.train(data, start.model if isinstance(start, Summarized) else start)
        of_table = model
        points = in_columns(data[data.counted_rows].points)
        for wrapper in wrappers_of(model):
            # Images, sparse rows and incomplete records have columns only inside this layer.
            if isinstance(wrapper, Preprocessed) and wrapper.preprocessor == TABULATION:
                of_table = wrapper.model
                points = wrapper.transform(points)
        readings = zip(self.keys, self.readings, strict=True)
        used = [key for key, reading in readings if reading != LEFT_OUT]
        effects = dict(zip(used, _effects_of_shuffling(of_table, points, used), strict=True))
        total = sum(effects.values()) or 1.0
        shares = np.array([effects.get(key, 0.0) / total for key in self.keys])
        return Summarized(model, self.keys, self.readings, shares)

    def __repr__(self) -> str:
        return repr(self.inner)


def summarized(learner: Learner[Model], roles: Roles, points: Points) -> SummarizedLearner:
    """The learner whose models have a summary. `roles` is how it reads these points."""
    keys = tuple(columns_of(points))
    return SummarizedLearner(learner, keys, tuple(_reading(key, roles) for key in keys))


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
