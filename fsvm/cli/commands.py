"""What the user asked for, as frozen values. Only arguments.py parses the flags that set them.

An option that is None was not given.
"""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, TypeAlias


@dataclass(frozen=True)
class DataFile:
    """The file that a command reads its rows from, and how to read it if it is a table.

    Columns are as the user typed them, since only the file's header can tell what they mean.

    Attributes:
        path: The file.
        label: The label's column, or "none".
        id_column: The column whose text `predict` copies beside each answer.
        ignored: Each --ignore.
        categories: Each --categories.
        header: Whether the first row holds names.
        delimiter: The character between cells.
        decimal: The decimal mark.
        quotes: Whether quote marks enclose cells.
    """

    path: str
    label: str | None = None
    id_column: str | None = None
    ignored: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    quotes: bool | None = None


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


@dataclass(frozen=True)
class TrainingOptions:
    """The learner that `train` and `grid` are to use. The defaults are LIBSVM's.

    Attributes:
        svm_type: Which of the five kinds of SVM to train.
        kernel_name: One of LIBSVM's kernels, whose parameters are the next three.
        degree: The polynomial's degree.
        gamma: The factor on the squared distance or on the dot product.
        coef0: What is added to the dot product.
        kernel_expression: A whole kernel as text, in place of LIBSVM's.
        auto: Whether to build the kernel from the columns and tune it, in place of either.
        cost: C, the bound on each α.
        nu: ν, for the kinds of SVM that have it.
        epsilon: Half the width of the tube in ε-SVR.
        class_weights: Each -w, as the text of a label and of a factor on its C.
        probabilities: Whether to calibrate a classifier, or estimate a regression's noise.
        standardize: Whether the model standardises the columns.
        impute: Whether the model fills in missing numbers.
        conformal: Whether a regression's model has ranges.
        log_targets: Whether a regression learns log(1 + y).
        tolerance: The KKT gap at which the solver stops.
        cache_mb: The memory for kernel values.
    """

    svm_type: SvmType = SvmType.C_SVC
    kernel_name: str = "rbf"
    degree: int = 3
    gamma: float | None = None
    coef0: float = 0.0
    kernel_expression: str | None = None
    auto: bool = False
    cost: float | None = None
    nu: float = 0.5
    epsilon: float | None = None
    class_weights: tuple[tuple[str, str], ...] = ()
    probabilities: bool = False
    standardize: bool | None = None
    impute: bool = False
    conformal: bool = False
    log_targets: bool = False
    tolerance: float = 1e-3
    cache_mb: float = 1000.0


@dataclass(frozen=True)
class TrainCommand:
    """`fsvm train`. If there are `folds`, it cross-validates and writes no model."""

    data: DataFile
    training: TrainingOptions
    model_path: str | None = None
    folds: int | None = None
    quiet: bool = False


@dataclass(frozen=True)
class GridCommand:
    """`fsvm grid`. If `costs` or `gammas` is empty, that parameter is not searched."""

    data: DataFile
    training: TrainingOptions
    costs: tuple[float, ...]
    gammas: tuple[float, ...]
    folds: int = 5
    score: str | None = None
    positive: str | None = None
    plot_path: str | None = None
    scores_path: str | None = None
    quiet: bool = False


@dataclass(frozen=True)
class PredictCommand:
    """`fsvm predict`.

    If there is a `coverage`, it writes a range beside each answer. If there is a `threshold`, the
    answer is the `positive` class wherever that class's probability or decision is above it.
    """

    data: DataFile
    model_path: str
    output_path: str
    probabilities: bool = False
    coverage: float | None = None
    threshold: float | None = None
    positive: str | None = None
    quiet: bool = False


class Interval(NamedTuple):
    lower: float
    upper: float


@dataclass(frozen=True)
class ScaleCommand:
    """`fsvm scale`.

    Attributes:
        data: The rows to scale.
        lower: What each feature's least value is mapped to.
        upper: What its greatest value is mapped to.
        target_limits: The same two for the targets, if they are to be scaled.
        save_path: The range file to write.
        restore_path: The range file to use in place of the data's own ranges.
        quiet: Always False, because svm-scale has no -q.
    """

    data: DataFile
    lower: float = -1.0
    upper: float = 1.0
    target_limits: tuple[float, float] | None = None
    save_path: str | None = None
    restore_path: str | None = None
    quiet: bool = False


Command: TypeAlias = TrainCommand | GridCommand | PredictCommand | ScaleCommand
