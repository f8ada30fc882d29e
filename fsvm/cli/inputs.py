"""Reading a command's data file."""

import re
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError, warn
from fsvm._base.matrices import is_sparse
from fsvm.io.cells import number
from fsvm.io.libsvm_data import read_libsvm
from fsvm.io.sheets import Sheet, read_sheet
from fsvm.io.tables import data_columns, labels_in, points_in, position, split
from fsvm.kernels.evaluation.measure import Reads
from fsvm.kernels.evaluation.reading import reading
from fsvm.kernels.kernel import Kernel
from fsvm.points.cells import holds_numbers
from fsvm.points.table import Table
from fsvm.points.vectors import as_vectors


def is_named_as_table(path: str) -> bool:
    return bool({".csv", ".tsv"} & {suffix.lower() for suffix in Path(path).suffixes})


def _sheet(options: Namespace) -> Sheet | None:
    """The data as a table, if it is named as one or an option for tables was given."""
    given = options.label, options.header, options.delimiter, options.decimal, options.quotes
    if not is_named_as_table(options.data) and all(option is None for option in given):
        return None
    by_name = options.header is None and isinstance(_label(options, None), str)
    delimiter = "\t" if options.delimiter == r"\t" else options.delimiter
    header = by_name or options.header
    sheet = read_sheet(options.data, header, delimiter, options.decimal, options.quotes)
    options.lines = [row.line for row in sheet.rows]
    return sheet


def _label(options: Namespace, default: int | str | None) -> int | str | None:
    if options.label is None:
        return default
    text: str = options.label.strip()
    return int(text) if re.fullmatch("-?[0-9]+", text) else None if text == "none" else text


def _announce(options: Namespace, sheet: Sheet, label: int | str | None) -> None:
    """Say which column became the label, unless the user chose it."""
    if options.label is None:
        name = "no column" if label is None else f"column {sheet.names[position(sheet, label)]}"
        options.notes.append(f"{name} was taken as the label; --label chooses another")


def read_data(
    options: Namespace, default: int | None = -1, kernel: Kernel | None = None
) -> tuple[Any, Any]:
    """A table as it is, or LIBSVM rows with index i in column i. `default` is the label's column.

    For a table, `options.columns` becomes what later commands should remember of it.
    """
    if not (sheet := _sheet(options)):
        return read_libsvm(options.data, zero_based=True)
    label, columns = _label(options, default), data_columns(sheet)
    target = None if label is None else position(sheet, label)
    features, texts = [at for at in columns if at != target], []
    if kernel and features:  # a column that it does not take for numbers may hold anything
        keys: Any = (
            [sheet.names[at] for at in features] if sheet.has_header else range(len(features))
        )
        head = (
            Table(dict.fromkeys(keys, np.zeros(1)))
            if sheet.has_header
            else np.zeros((1, len(keys)))
        )
        read = reading(kernel, head)
        texts = [
            at for at, key in zip(features, keys, strict=True) if Reads.NUMBERS not in read.of(key)
        ]
    data = split(sheet, label, gaps=True, texts=texts)
    _announce(options, sheet, default)
    options.columns = {
        "label": columns.index(target) if target in columns else None,
        "label_name": sheet.names[target] if target is not None and sheet.has_header else None,
        "width": len(features),
        "names": [sheet.names[at] for at in features] if sheet.has_header else [],
    }
    return data


def read_like(
    options: Namespace, known: Any, classes: Array | None, noted: dict[str, Any] | None
) -> tuple[Any, Any]:
    """The data for a model that knows its columns, or only how many it uses. Labels may be None."""
    if not (sheet := _sheet(options)):
        return read_libsvm(options.data, zero_based=True)
    if isinstance(known, Table) and sheet.has_header:
        return _by_name(options, sheet, known, classes, noted)
    columns = data_columns(sheet)
    width = len(known.names) if isinstance(known, Table) else noted["width"] if noted else known
    default = None
    if len(columns) > width and options.label is None:
        default = _label_by_position(sheet, columns, classes, noted)
    label = _label(options, default)
    features = [at for at in columns if label is None or at != position(sheet, label)]
    if len(features) < width or (noted and len(features) > width):
        raise ValueError(f"the model uses {width} features, but the data has {len(features)}")
    names = zip(features, known.names, strict=False) if isinstance(known, Table) else ()
    texts = [at for at, name in names if not _is_numeric(known, name)]
    points, labels = split(sheet, label, gaps=True, texts=texts)
    _announce(options, sheet, default)
    return points, labels


def _is_numeric(known: Table, name: Any) -> bool:
    return name in known.columns and len(known) > 0 and holds_numbers(known.columns[name])


def _label_by_position(
    sheet: Sheet, columns: list[int], classes: Array | None, noted: dict[str, Any] | None
) -> int:
    """Where `train` found the label; for a model that does not say, the last column."""
    if noted and noted["label"] is not None and noted["label"] < len(columns) - 1:
        return int(noted["label"] if sheet.has_header else columns[noted["label"]])
    if not _may_be_label(sheet, position(sheet, -1), classes):
        raise ValueError("the last column does not hold the model's classes; give --label")
    return -1


def _may_be_label(sheet: Sheet, column: int, classes: Array | None) -> bool:
    """Whether the column is full, and mostly of the classes if there are any."""
    cells = sheet.cells(column)
    if classes is None:
        return all(number(cell, sheet.decimal) is not None for cell in cells)
    known = {*classes.tolist(), *map(str, classes.tolist())}
    hits = sum(cell in known or number(cell, sheet.decimal) in known for cell in cells)
    return all(cells) and 2 * hits >= len(cells)


def _by_name(
    options: Namespace,
    sheet: Sheet,
    known: Table,
    classes: Array | None,
    noted: dict[str, Any] | None,
) -> tuple[Table, Any]:
    """Only the model's columns are read, and the one other that may be the label."""
    used = {position(sheet, str(name)): name for name in known.columns}
    texts = [at for at, name in used.items() if not _is_numeric(known, name)]
    cells = points_in(sheet, list(used), gaps=True, texts=texts).columns.values()
    spare = [at for at in data_columns(sheet) if at not in used]
    if noted and (noted["label_name"] or noted["label"] is None):
        wanted = (noted["label_name"] or "").casefold()
        spare = [at for at in spare if wanted and sheet.names[at].casefold() == wanted]
    fitting = [sheet.names[at] for at in spare if _may_be_label(sheet, at, classes)]
    if len(fitting) > 1 and options.label is None:
        warn(f"any of {fitting} may be the label, so nothing is scored; choose one with --label")
    default = fitting[0] if len(fitting) == 1 else None
    _announce(options, sheet, default)
    label = _label(options, default)
    points = Table(dict(zip(used.values(), cells, strict=True)))
    return points, None if label is None else labels_in(sheet, position(sheet, label))


def by_index(points: Any) -> Any:
    """The points as LIBSVM's files number them: feature i in column i."""
    if is_sparse(points):
        return points
    matrix = as_vectors(points)
    return np.column_stack([np.zeros(len(matrix)), matrix])


def by_position(points: Any, path: str) -> Any:
    """The points as fsvm's own models number them: the first feature in column 0."""
    if not is_sparse(points):
        return points
    if (points.indices == 0).any():
        raise FormatError(f"{path} uses index 0, which only a model in LIBSVM's format allows")
    cells = points.data, points.indices - 1, points.indptr
    return type(points)(cells, shape=(points.shape[0], max(points.shape[1] - 1, 1)))
