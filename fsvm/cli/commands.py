"""What the user asked for, as frozen values. Only arguments.py parses the flags that set them."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, TypeAlias

from fsvm.io.tables.sheet_columns import NameOrPosition


def name_or_position(argument: str) -> NameOrPosition:
    """A column as the user typed it. A whole number is a position, and anything else a name."""
    text = argument.strip()
    return int(text) if re.fullmatch("-?[0-9]+", text) else text


def columns_listed(argument: str) -> list[NameOrPosition]:
    """The columns in a comma-separated list."""
    return [name_or_position(part) for part in argument.split(",")]


@dataclass(frozen=True)
class TableOptions:
    """How to read the data if it is a table. A setting that is None is found from the file.

    Attributes:
        label_is_given: Whether the user chose the label's column, or said that there is none.
        label: The column that they chose, if any.
        header: Whether the first row holds names.
        delimiter: The character between cells.
        decimal: The decimal mark.
        quotes: Whether quote marks enclose cells.
        ignored: Each --ignore, as typed. Only the header can tell a list from a name with a comma.
        categories: Each --categories, as typed.
        id_column: The column whose text `predict` copies beside each answer, if any.
    """

    label_is_given: bool = False
    label: NameOrPosition | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    quotes: bool | None = None
    ignored: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    id_column: NameOrPosition | None = None

    @property
    def names_a_column(self) -> bool:
        """Whether some column is given by its name, which shows that there is a header."""
        listed = [part for text in self.ignored + self.categories for part in columns_listed(text)]
        return any(isinstance(column, str) for column in [self.label, self.id_column, *listed])

    def label_or(self, guess: NameOrPosition | None) -> NameOrPosition | None:
        """The user's choice of label, or this guess if they made none."""
        return self.label if self.label_is_given else guess


@dataclass(frozen=True)
class DataFile:
    """The file that a command reads its rows from: a table, or a file in LIBSVM's format."""

    path: str
    table: TableOptions


class SvmType(Enum):
    """The five kinds of SVM, numbered as LIBSVM's -s numbers them."""

    C_SVC = 0
    NU_SVC = 1
    ONE_CLASS = 2
    EPSILON_SVR = 3
    NU_SVR = 4

    @property
    def classifies(self) -> bool:
        return self in (SvmType.C_SVC, SvmType.NU_SVC)

    @property
    def regresses(self) -> bool:
        return self in (SvmType.EPSILON_SVR, SvmType.NU_SVR)

    @property
    def has_cost(self) -> bool:
        """Whether it has the parameter C."""
        return self is SvmType.C_SVC or self.regresses


@dataclass(frozen=True)
class KernelFlags:
    """One of LIBSVM's kernels, as -t, -d, -g and -r state it. The defaults are LIBSVM's.

    A `gamma` of None stands for 1 / the number of numeric features, which only the data can tell.
    """

    name: str = "rbf"
    degree: int = 3
    gamma: float | None = None
    coef0: float = 0.0


class ClassWeightFlag(NamedTuple):
    """One -w flag. It stays text until the data shows whether the labels are numbers."""

    label: str
    weight: str


@dataclass(frozen=True)
class TrainingOptions:
    """The learner that `train` and `grid` are to use.

    Attributes:
        svm_type: Which of the five kinds of SVM to train.
        kernel_flags: The kernel, unless `kernel_expression` or `auto` replaces it.
        kernel_expression: A whole kernel as text, for expression.py to parse.
        auto: Whether to build the kernel from the columns, and tune it.
        cost: C, the bound on each α.
        nu: ν, for the kinds of SVM that have it.
        epsilon: Half the width of the tube in ε-SVR.
        class_weights: The factors on C for some classes.
        probabilities: Whether to calibrate a classifier, or estimate a regression's noise.
        standardize: Whether the model standardises the columns.
        impute: Whether the model fills in missing numbers.
        tolerance: The KKT gap at which the solver stops.
        cache_mb: The memory for kernel values.
        conformal: Whether a regression's model has ranges.
        log_targets: Whether a regression learns log(1 + y).
    """

    svm_type: SvmType
    kernel_flags: KernelFlags
    kernel_expression: str | None
    auto: bool
    cost: float
    nu: float
    epsilon: float
    class_weights: tuple[ClassWeightFlag, ...]
    probabilities: bool
    standardize: bool
    impute: bool
    tolerance: float
    cache_mb: float
    conformal: bool = False
    log_targets: bool = False


@dataclass(frozen=True)
class TrainCommand:
    """`fsvm train`. If there are `folds`, it cross-validates and writes no model."""

    data: DataFile
    training: TrainingOptions
    folds: int | None
    model_path: str
    quiet: bool


@dataclass(frozen=True)
class GridCommand:
    """`fsvm grid`. If `costs` or `gammas` is empty, that parameter is not searched."""

    data: DataFile
    training: TrainingOptions
    folds: int
    costs: tuple[float, ...]
    gammas: tuple[float, ...]
    plot_path: str | None
    scores_path: str | None
    quiet: bool


@dataclass(frozen=True)
class PredictCommand:
    """`fsvm predict`. If there is a `coverage`, it writes a range beside each answer."""

    data: DataFile
    model_path: str
    output_path: str
    probabilities: bool
    quiet: bool
    coverage: float | None = None


class Interval(NamedTuple):
    lower: float
    upper: float


@dataclass(frozen=True)
class ScaleCommand:
    """`fsvm scale`.

    Attributes:
        data: The rows to scale.
        feature_limits: The interval that each feature is mapped to.
        target_limits: The same for the targets, if they are to be scaled.
        save_path: The range file to write, if any.
        restore_path: The range file to use in place of the data's own ranges, if any.
        quiet: Always False, because svm-scale has no -q.
    """

    data: DataFile
    feature_limits: Interval
    target_limits: Interval | None
    save_path: str | None
    restore_path: str | None
    quiet: bool = False


Command: TypeAlias = TrainCommand | GridCommand | PredictCommand | ScaleCommand
