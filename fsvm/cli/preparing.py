"""What `train` and `grid` do first: check the options, read the data, and settle what it decides.

The data decides the default gamma, which columns are categories, and the model's format. A model is
written in LIBSVM's format if that can hold it, so that LIBSVM's programs can use it too.

Terms:
    own kernel: One that the user wrote with --kernel, in place of LIBSVM's -t, -d, -g and -r.
    by index: With feature i in column i, as in LIBSVM's files, which usually count from 1.
    by position: With the first feature in column 0, as in fsvm's own models.
    amounts: Numbers that measure something, as opposed to naming a class or a category.
"""

from dataclasses import dataclass
from typing import cast

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm._base.matrices import Sparse, dense
from fsvm.cli.column_record import ColumnRecord
from fsvm.cli.commands import KernelFlags, SvmType, TrainingOptions
from fsvm.cli.expression import parse_kernel
from fsvm.cli.inputs import DataReader, FileData, LibsvmData
from fsvm.io.libsvm.names import are_integers, kernel_name
from fsvm.io.tables.sheet_columns import NameOrPosition
from fsvm.kernels.kernel import Kernel
from fsvm.points.cells import EXACT_INTEGERS, as_floats
from fsvm.points.kinds import Kind, columns_of, kinds_of, numbers_the_rows
from fsvm.points.labels import LabelKind, kind_of_labels
from fsvm.svm.data import Data, as_data

# Levels match only when equal, which these hardly ever are. Each has its name for a note.
POOR_AS_LEVELS = {
    Kind.TIMES: "dates or times",
    Kind.UNCLEAR_DATES: "dates",
    Kind.IDS: "ids",
    Kind.TEXT: "sentences",
}


@dataclass(frozen=True)
class FeatureKinds:
    """The keys of the columns that hold numbers, and of those that hold text or booleans.

    A column that is always missing is in neither, but in `empty`.

    All are empty where there is nothing to tell apart: in LIBSVM's format, which holds only
    numbers, and under the user's own kernel, which says how to read each column.
    """

    numeric: tuple[NameOrPosition, ...] = ()
    categories: tuple[NameOrPosition, ...] = ()
    empty: tuple[NameOrPosition, ...] = ()


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The data, with all that was learned in reading it.

    Attributes:
        data: The points and labels, by index for LIBSVM's format and otherwise by position.
        kinds: Which columns are numbers, and which are categories.
        gamma: The user's gamma, or else LIBSVM's default for this data.
        beyond_libsvm: What a LIBSVM model file could not hold, in words; None if it can hold all.
        record: What the model should remember of the table, if the data was one.
        notes: The guesses that the user should know of.
    """

    data: Data
    kinds: FeatureKinds
    gamma: float
    beyond_libsvm: str | None
    record: ColumnRecord | None
    notes: tuple[str, ...]


def check_auto(options: TrainingOptions) -> None:
    """Raise ValueError if --auto comes with flags that it cannot honour."""
    if not options.auto:
        return
    if options.kernel_expression or options.kernel_flags != KernelFlags():
        raise ValueError("--auto chooses the kernel, so leave out --kernel, -t, -d, -g and -r")
    if options.svm_type not in (SvmType.C_SVC, SvmType.EPSILON_SVR):
        raise ValueError("--auto needs -s 0 to classify, or -s 3 for regression")


def check_regression_flags(options: TrainingOptions) -> None:
    """Raise ValueError if --conformal or --log-targets comes with flags that do not suit it."""
    if (options.conformal or options.log_targets) and not options.svm_type.regresses:
        flag = "--conformal" if options.conformal else "--log-targets"
        raise ValueError(f"{flag} is for regression, so add -s 3 or -s 4")
    if options.log_targets and options.probabilities:
        raise ValueError(
            "-b 1 gives one size of noise, but with --log-targets the noise grows with the value; "
            "use --conformal instead"
        )


def own_kernel_of(options: TrainingOptions) -> Kernel | None:
    """The kernel that the user wrote with --kernel, if they did."""
    return parse_kernel(options.kernel_expression) if options.kernel_expression else None


def read_training_set(
    reader: DataReader, options: TrainingOptions, own_kernel: Kernel | None, *, is_scored: bool
) -> TrainingSet:
    """The data for these options. If it `is_scored`, even a one-class SVM needs labels."""
    needs_label = is_scored or options.svm_type is not SvmType.ONE_CLASS
    rows = reader.read_for_training(needs_label=needs_label, kernel=own_kernel)
    if options.auto and options.svm_type is SvmType.C_SVC:
        _refuse_amounts_as_classes(rows)
    if own_kernel is not None and options.kernel_flags != KernelFlags():
        raise ValueError("--kernel states the whole kernel, so leave out -t, -d, -g and -r")

    column_kinds = _kinds_in(rows) if own_kernel is None else {}
    kinds = _grouped(column_kinds)
    notes = rows.notes
    if column_kinds and not options.auto:
        if not kinds.numeric and not kinds.categories:
            raise ValueError(
                "every column but the label is empty, so there is nothing to learn from"
            )
        notes += _notes_on_kinds(column_kinds, rows)

    beyond_libsvm = _beyond_libsvm(options, own_kernel, rows, kinds)
    if options.kernel_flags.name == "precomputed":
        _check_precomputed(rows, beyond_libsvm)
    points = rows.by_position() if beyond_libsvm else rows.by_index()

    numeric_count = rows.width - len(kinds.categories) - len(kinds.empty)
    default_gamma = 1 / max(numeric_count, 1)
    return TrainingSet(
        data=as_data(points, rows.labels),
        kinds=kinds,
        gamma=options.kernel_flags.gamma or default_gamma,
        beyond_libsvm=beyond_libsvm,
        record=rows.record,
        notes=notes,
    )


def usable_folds(folds: int, data: Data) -> int:
    """The number of folds, cut to the number of rows as LIBSVM cuts it."""
    if folds > len(data) > 1:
        warn(f"there are only {len(data)} rows, so each is left out in turn")
        return len(data)
    return folds


def _refuse_amounts_as_classes(rows: FileData) -> None:
    """Raise ValueError if the labels look like the targets of a regression.

    Classifying is the default, so it is easy to forget -s 3. Then --auto would tune a classifier in
    which every distinct target is a class.
    """
    if rows.labels is not None and kind_of_labels(rows.labels) is not LabelKind.CLASSES:
        raise ValueError("the labels look like amounts, not classes; for regression, add -s 3")


def _kinds_in(rows: FileData) -> dict[NameOrPosition, Kind]:
    if isinstance(rows, LibsvmData):
        return {}
    # A key may be anything in general, but a file's columns have names or positions.
    return cast(dict[NameOrPosition, Kind], kinds_of(rows.points))


def _grouped(kinds: dict[NameOrPosition, Kind]) -> FeatureKinds:
    not_levels = (Kind.AMOUNTS, Kind.EMPTY)
    return FeatureKinds(
        numeric=tuple(key for key, kind in kinds.items() if kind is Kind.AMOUNTS),
        categories=tuple(key for key, kind in kinds.items() if kind not in not_levels),
        empty=tuple(key for key, kind in kinds.items() if kind is Kind.EMPTY),
    )


def _notes_on_kinds(kinds: dict[NameOrPosition, Kind], rows: FileData) -> tuple[str, ...]:
    """What the kernel of -t makes of the columns that are not plain amounts."""
    grouped = _grouped(kinds)
    cells = columns_of(rows.by_position())
    notes = []
    if grouped.categories:
        notes.append(f"columns {list(grouped.categories)} were taken as categories")
    for poor_kind, words in POOR_AS_LEVELS.items():
        if keys := [key for key, kind in kinds.items() if kind is poor_kind]:
            notes.append(
                f"columns {keys} hold {words}, which as categories match only when equal; "
                "--auto reads each column by its kind, and --ignore leaves one out"
            )
    if ids := [key for key in grouped.numeric if _are_numeric_ids(cells[key])]:
        notes.append(
            f"columns {ids} look like ids, but were taken as amounts; "
            "--auto finds how much each column matters, and --ignore leaves one out"
        )
    if grouped.empty:
        notes.append(f"columns {list(grouped.empty)} hold only missing values, and were left out")
    return tuple(notes)


def _are_numeric_ids(amounts: Array) -> bool:
    """Whether the numbers count the rows, or are integers that the reader had to keep exact."""
    are_exact = amounts.dtype != float and (abs(as_floats(amounts)) >= EXACT_INTEGERS).any()
    return bool(are_exact) or numbers_the_rows(amounts)


def _beyond_libsvm(
    options: TrainingOptions, own_kernel: Kernel | None, rows: FileData, kinds: FeatureKinds
) -> str | None:
    """What a LIBSVM model file could not hold, if anything."""
    if options.auto:
        return "a tuned kernel"
    if own_kernel is not None and kernel_name(own_kernel) is None:
        return "this kernel"
    if options.conformal:
        return "ranges"
    if options.log_targets:
        return "logarithms of the targets"
    if options.standardize:
        return "standardisation"
    if options.impute:
        return "the medians that fill gaps"
    if kinds.categories:
        return "categories"
    if kinds.empty:
        return "a choice of columns"
    if options.svm_type.classifies and rows.labels is not None and not are_integers(rows.labels):
        return "labels that are not integers"
    if rows.record is not None and rows.record.feature_names:
        return "column names"
    return None


def _check_precomputed(rows: FileData, beyond_libsvm: str | None) -> None:
    """Raise ValueError unless the data has the form that LIBSVM's -t 4 needs.

    Each row holds its kernel values against the training points. Its value at index 0 is its serial
    number, which tells in which column the other rows hold their value against it.
    """
    if beyond_libsvm or not isinstance(rows, LibsvmData) or not _has_serial_numbers(rows.matrix):
        raise ValueError(
            "-t 4 needs a LIBSVM file whose lines begin: integer label, 0:serial number"
        )


def _has_serial_numbers(matrix: Sparse) -> bool:
    """Whether every value in column 0 is the index of one of the other columns."""
    serials = dense(matrix[:, [0]]).ravel()
    is_wrong = (serials < 1) | (serials >= matrix.shape[1]) | (serials % 1 != 0)
    return not is_wrong.any()
