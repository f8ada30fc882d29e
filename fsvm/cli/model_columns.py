"""The columns that a model needs, and whether it reads each as numbers or as text.

A later file's cells cannot tell. A column of codes such as "01" and "12" may hold only "12" there,
and a column of sentences may hold only a number. So the model is asked.
"""

from math import prod

import numpy as np

from fsvm._base.arrays import Array
from fsvm.cli.column_record import ColumnRecord
from fsvm.cli.columns import ExpectedColumns, NamedFeatures
from fsvm.kernels.evaluation.reading import reading
from fsvm.layers.imputed import Medians, flag_name
from fsvm.layers.preprocessing import Preprocessed
from fsvm.points.cells import BOOLEANS, holds_numbers
from fsvm.points.forms import Points
from fsvm.points.kinds import columns_of, present_cells
from fsvm.points.table import Key, Table
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.model import Model, classes_of, layers_of


def expected_columns(
    model: Model, core: Machine | Multiclass, record: ColumnRecord | None, *, is_in_our_format: bool
) -> ExpectedColumns:
    """What the model needs, by the support vectors of its `core` and its record of the table."""
    vectors = core.support_vectors
    fillings = [
        layer.fitted
        for layer in layers_of(model)
        if isinstance(layer, Preprocessed) and isinstance(layer.fitted, Medians)
    ]
    named = None
    is_grid = isinstance(vectors, np.ndarray) and vectors.ndim == 2
    if isinstance(vectors, Table) or (is_grid and is_in_our_format):
        named = _named_features(core, fillings, record)
        width = len(named.in_order)
    elif isinstance(vectors, np.ndarray) and vectors.dtype == object:
        # The points are whole objects, such as sentences, so one column holds them as text.
        named = NamedFeatures(in_order=(0,), used=(0,), numeric=frozenset(), are_positions=True)
        width = 1
    elif record is not None:
        width = record.width
    else:
        columns = prod(vectors.shape[1:])
        # In LIBSVM's format, the column for index 0 is no feature.
        width = columns if is_in_our_format else columns - 1
    fills_gaps = bool(fillings) or (named is not None and not named.numeric)
    return ExpectedColumns(width, named, classes_of(model), record, fills_gaps)


def _named_features(
    core: Machine | Multiclass, fillings: list[Medians], record: ColumnRecord | None
) -> NamedFeatures:
    """The caller's columns. `fillings` are the states of any `imputed` around the core."""
    vectors: Points = core.support_vectors
    cells = columns_of(vectors)
    # `imputed` adds its flags itself, so a file need not have them.
    flags = [flag_name(key) for filling in fillings for key in filling.flagged]
    if isinstance(vectors, Table):
        in_order = tuple(name for name in vectors.names if name not in flags)
        used = tuple(name for name in cells if name not in flags)
    else:
        in_order = used = tuple(range(len(cells) - len(flags)))
    # The command's own tables have integers for names only if they had no header.
    has_no_header = record is not None and all(isinstance(name, int) for name in used)
    are_positions = not isinstance(vectors, Table) or has_no_header
    if are_positions and record is not None:
        in_order = tuple(range(record.width))
    # A column with no median was always missing in training, so its cells are never read.
    unread = {key for filling in fillings for key in filling.keys[np.isnan(filling.medians)]}
    if not vectors.shape[0]:
        # With no support vectors, only the medians show that a column must hold numbers.
        filled = {key for filling in fillings for key in filling.keys}
        is_numbers = isinstance(vectors, np.ndarray) and vectors.dtype != object
        return NamedFeatures(
            in_order, used, frozenset(used if is_numbers else filled - unread), are_positions
        )
    read = reading(core.kernel, vectors)
    numeric = set()
    booleans: dict[Key, dict[float, object]] = {}
    for name in used:
        if name in unread or not read.includes(name):
            continue
        present = present_cells(cells[name])
        if read.needs_number(name):
            numeric.add(name)
        elif spellings := _spellings_of_booleans(present):
            booleans[name] = spellings
        elif len(present) > 0 and holds_numbers(present):
            # These are levels, but they will match only if they are numbers again.
            numeric.add(name)
    return NamedFeatures(in_order, used, frozenset(numeric), are_positions, booleans)


def _spellings_of_booleans(present: Array) -> dict[float, object]:
    """The cell for 0.0 and the one for 1.0, if these are booleans and each has one spelling."""
    if not all(str(cell) in BOOLEANS for cell in present):
        return {}
    levels = set(present)
    spellings = {BOOLEANS[str(level)]: level for level in levels}
    return spellings if len(spellings) == len(levels) else {}
