"""What `train` and `grid` do first: check the options, read the data, and settle what it decides.

A file in LIBSVM's format is trained on as LIBSVM would. A table's columns come in any units, so it
is standardised, unless the user sets the kernel's widths for the units that it has. A model is
written in LIBSVM's format if that can hold it, so that LIBSVM's programs can use it too.
"""

from dataclasses import dataclass, replace

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm._base.matrices import dense, is_sparse
from fsvm.cli.commands import DataFile, SvmType, TrainingOptions
from fsvm.cli.expression import parse_kernel
from fsvm.cli.inputs import Rows, naming_lines, read_for_training
from fsvm.cli.table_kernel import keys_of, notes_on_kinds
from fsvm.io.libsvm.names import are_integers, kernel_name
from fsvm.points.cells import as_floats
from fsvm.points.conversions import columns_of
from fsvm.points.forms import Points
from fsvm.points.labels import LabelKind, kind_of_labels
from fsvm.points.table import Key
from fsvm.svm.data import as_data
from fsvm.svm.many_classes.one_vs_one import MOST_CLASSES
from fsvm.svm.many_classes.training import require_plausible_classes
from fsvm.tables.kinds import Kind, kinds_of

# When gamma times the columns' total variance is above this, a row resembles no other.
NARROWEST_KERNEL = 1000
# With C = 1, a regression cannot follow targets whose deviation is above this.
WIDEST_RAW_TARGETS = 100


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The data, with all that was settled in reading it.

    Attributes:
        rows: The file's rows.
        points: Their points, by index for a model in LIBSVM's format and otherwise by position.
        options: The user's options, in which `standardize` has been settled.
        kinds: What each column holds, if it is a table that is not left to `automatic`.
        beyond_libsvm: What a LIBSVM model file could not hold, in words; None if it can hold all.
        notes: The guesses that the user should know of.
    """

    rows: Rows
    points: Points
    options: TrainingOptions
    kinds: dict[Key, Kind]
    beyond_libsvm: str | None
    notes: tuple[str, ...]

    @property
    def labels(self) -> Array:
        """The labels, which only a one-class SVM that is not being scored may lack."""
        assert self.rows.labels is not None
        return self.rows.labels

    @property
    def standardizes_targets(self) -> bool:
        """Whether a table's targets are standardised too. -p gives a width in their own units."""
        options = self.options
        may_be = self.rows.is_table and options.svm_type.regresses and options.epsilon is None
        return may_be and bool(options.standardize)


def read_training_set(file: DataFile, options: TrainingOptions, *, is_scored: bool) -> TrainingSet:
    """The data for these options. If it `is_scored`, even a one-class SVM needs labels."""
    _check_flags(options)
    svm_type = options.svm_type
    needs_label = is_scored or svm_type is not SvmType.ONE_CLASS
    rows = read_for_training(file, needs_label=needs_label, label_is_amount=svm_type.regresses)
    if needs_label:
        _check_labels(rows, options)
    with naming_lines(rows):
        kinds = kinds_of(rows.points) if rows.is_table and not options.auto else {}
        notes = rows.notes
        if kinds and not options.kernel:
            idle = _idle_texts(rows, kinds, svm_type)
            notes += notes_on_kinds(kinds, rows.points, idle)
            kinds |= dict.fromkeys(idle, Kind.IDS)
        settled = options
        if options.standardize is None:
            sets_widths = options.gamma or options.kernel
            settled = replace(options, standardize=rows.is_table and not sets_widths)
        beyond_libsvm = _beyond_libsvm(settled, rows, kinds)
        if options.kernel_name == "precomputed" and (
            beyond_libsvm or not _has_serials(rows.points)
        ):
            raise ValueError(
                "-t 4 needs a LIBSVM file whose lines begin: integer label, 0:serial number"
            )
        points = rows.by_position() if beyond_libsvm else rows.by_index()
    training_set = TrainingSet(rows, points, settled, kinds, beyond_libsvm, notes)
    if rows.is_table and options.standardize is not False and not options.auto:
        _check_units(training_set)
    return training_set


def usable_folds(folds: int, labels: Array) -> int:
    """The number of folds, cut to the number of rows as LIBSVM cuts it."""
    if folds > len(labels) > 1:
        warn(f"there are only {len(labels)} rows, so each is left out in turn")
        return len(labels)
    return folds


def _idle_texts(rows: Rows, kinds: dict[Key, Kind], svm_type: SvmType) -> list[Key]:
    """The texts to leave out. A one-class SVM has no targets by which to judge them."""
    if svm_type is SvmType.ONE_CLASS or Kind.TEXT not in kinds.values():
        return []
    # This loads much of `automatic`, which would slow the start of every other job.
    from fsvm.cli.texts import idle_text_keys

    data = as_data(rows.by_position(), rows.labels)
    return idle_text_keys(data, kinds, regresses=svm_type.regresses)


def _check_flags(options: TrainingOptions) -> None:
    """Raise ValueError if some flags cannot be honoured together."""
    default = TrainingOptions()
    fields = ("kernel_name", "degree", "gamma", "coef0")
    has_kernel_flags = any(getattr(options, name) != getattr(default, name) for name in fields)
    if options.auto and (has_kernel_flags or options.kernel):
        raise ValueError("--auto chooses the kernel, so leave out --kernel, -t, -d, -g and -r")
    if options.kernel and has_kernel_flags:
        raise ValueError("--kernel states the whole kernel, so leave out -t, -d, -g and -r")
    if options.auto and options.svm_type not in (SvmType.C_SVC, SvmType.EPSILON_SVR):
        raise ValueError("--auto needs -s 0 to classify, or -s 3 for regression")
    if options.auto and options.standardize is False:
        raise ValueError("--auto always standardises, so leave out --no-standardize")
    if (options.conformal or options.log_targets) and not options.svm_type.regresses:
        flag = "--conformal" if options.conformal else "--log-targets"
        raise ValueError(f"{flag} is for regression, so add -s 3 or -s 4")
    if options.probabilities and options.svm_type is SvmType.ONE_CLASS:
        raise ValueError("one-class models have no probabilities; leave out -b 1")
    if options.probabilities and options.log_targets:
        raise ValueError(
            "-b 1 gives one size of noise, but with --log-targets the noise grows with the value; "
            "use --conformal instead"
        )


def _check_labels(rows: Rows, options: TrainingOptions) -> None:
    """Raise ValueError if the labels do not suit the task, as if -s 3 was forgotten."""
    labels = rows.labels
    if labels is None:
        raise ValueError("this needs labels, so name their column with --label")
    if options.svm_type is SvmType.ONE_CLASS and rows.is_table and set(labels.tolist()) - {-1, 1}:
        raise ValueError("a one-class SVM is scored against the labels 1 and -1, for an outlier")
    if not options.svm_type.classifies:
        return
    cure = "name the label's column with --label; for regression, add -s 3"
    # svm-train takes any numbers for classes.
    takes_any_numbers = not rows.is_table and not options.auto
    if not takes_any_numbers and kind_of_labels(labels) is not LabelKind.CLASSES:
        raise ValueError(
            f"the labels look like amounts, not classes; {cure}; "
            "if they are classes, name their column in --categories"
        )
    count = len(np.unique(labels))
    if count > MOST_CLASSES:
        raise ValueError(f"there are {count} classes, and {MOST_CLASSES} are the most; {cure}")
    require_plausible_classes(count, len(labels))


def _check_units(training_set: TrainingSet) -> None:
    """Raise ValueError if a table keeps units in which the model could only be a constant."""
    options = training_set.options
    if options.gamma and options.kernel_name == "rbf" and not options.standardize:
        cells = columns_of(training_set.rows.points)
        amounts = keys_of(training_set.kinds, Kind.AMOUNTS)
        variance = sum(np.nanvar(as_floats(cells[key])) for key in amounts)
        if options.gamma * variance > NARROWEST_KERNEL:
            raise ValueError(
                "-g is far too large for the columns in their own units; add --standardize, as "
                "grid does, or else --no-standardize"
            )
    has_raw_targets = not training_set.standardizes_targets and not options.log_targets
    if options.svm_type.regresses and has_raw_targets and options.cost is None:
        deviation = training_set.labels.std()
        if deviation > WIDEST_RAW_TARGETS:
            raise ValueError(
                f"the targets vary by {deviation:.3g}, which is too much for C = 1 in their own "
                "units; give a -c of that size, or use --standardize without -p"
            )


def _beyond_libsvm(options: TrainingOptions, rows: Rows, kinds: dict[Key, Kind]) -> str | None:
    """What a LIBSVM model file could not hold, if anything."""
    expression = options.kernel
    classes = rows.labels if options.svm_type.classifies else None
    obstacles = {
        "a tuned kernel": options.auto,
        "this kernel": expression and kernel_name(parse_kernel(expression)) is None,
        "ranges": options.conformal,
        "logarithms of the targets": options.log_targets,
        "standardisation": options.standardize,
        "the medians that fill gaps": options.impute,
        "columns that are not plain numbers": set(kinds.values()) - {Kind.AMOUNTS},
        "labels that are not integers": classes is not None and not are_integers(classes),
        "column names": rows.record and rows.record.names,
    }
    return next((words for words, is_present in obstacles.items() if is_present), None)


def _has_serials(points: Points) -> bool:
    """Whether the data has the form that LIBSVM's -t 4 needs.

    Each row holds its kernel values against the training points. Its value at index 0 is its serial
    number, which tells in which column the other rows hold their value against it.
    """
    if not is_sparse(points):
        return False
    serials = dense(points[:, [0]]).ravel()
    is_wrong = (serials < 1) | (serials >= points.shape[1]) | (serials % 1 != 0)
    return not is_wrong.any()
