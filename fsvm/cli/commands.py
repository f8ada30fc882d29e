"""What the user asked for, as frozen values. Each field is declared with the flag that sets it.

An option that is None was not given. The flags with one dash, and their defaults, are LIBSVM's.
"""

# The calls in the defaults give dataclasses' own `field`, so they share no state.

from argparse import ArgumentTypeError, BooleanOptionalAction
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from fsvm.cli.scores import SCORES
from fsvm.io.libsvm.names import KERNELS
from fsvm.layers.conformal import COVERAGE

# A grid with more steps than this along one axis is surely a mistake.
MOST_GRID_STEPS = 1000
# A float overflows at 2**1024.
LARGEST_EXPONENT = 1000
POSITIVE = "the class to detect (default: a table's rare class, or else the one that sorts last)"


def flag(names: str, summary: str, default: object = None, **keywords: object) -> Any:
    """A field that this flag or argument sets. The `keywords` are for argparse."""
    return field(default=default, metadata={"names": names.split(), "help": summary, **keywords})


def switch(name: str, summary: str) -> Any:
    """A field that is True if its flag is given."""
    return flag(name, summary, False, action="store_true")


def either_way(name: str, summary: str) -> Any:
    """A field that --name makes True, and --no-name makes False."""
    return flag(name, summary, action=BooleanOptionalAction)


def powers_of_two(text: str) -> tuple[float, ...]:
    """The powers whose exponents are "begin,end,step", in rising order; none for "null"."""
    if text == "null":
        return ()
    try:
        begin, end, step = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError("give three numbers, such as -5,15,2, or null") from None
    if step == 0 or not 0 <= (end - begin) / step <= MOST_GRID_STEPS:
        raise ArgumentTypeError(f"the step must reach the end, in at most {MOST_GRID_STEPS} steps")
    if max(abs(begin), abs(end)) > LARGEST_EXPONENT:
        raise ArgumentTypeError(f"these are exponents of 2, so at most {LARGEST_EXPONENT} in size")
    # A sliver of a step is added, so that the end itself is included in spite of rounding.
    just_past_end = end + step / 1e6
    powers = 2 ** np.arange(begin, just_past_end, step)
    return tuple(sorted(powers.tolist()))


def exponents(name: str, default: str) -> Any:
    """A field for one axis of a grid."""
    summary = f"exponents of 2, or null to search none (default {default})"
    return flag(name, summary, powers_of_two(default), type=powers_of_two, metavar="BEGIN,END,STEP")


@dataclass(frozen=True)
class DataFile:
    """The file that a command reads its rows from, and how to read it if it is a table.

    Columns are as the user typed them, since only the file's header can tell what they mean.
    """

    path: str = flag("data", "a LIBSVM file, or a table named .csv or .tsv")
    label: str | None = flag("--label", "a name, a position from 0, or none (default: the last)")
    ignore: tuple[str, ...] = flag("--ignore", "columns to leave out", (), action="append")
    header: bool | None = either_way("--header", "whether the first row holds names")
    delimiter: str | None = flag("--delimiter", "the character between cells")
    decimal: str | None = flag("--decimal", "the decimal mark: . or ,", metavar="MARK")
    quotes: bool | None = either_way("--quotes", "whether quote marks enclose cells")
    categories: tuple[str, ...] = flag(
        "--categories", "columns that hold levels, even if they are digits", (), action="append"
    )
    id_column: str | None = flag("--id", "a column to copy before each answer", metavar="COLUMN")


class SvmType(IntEnum):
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
    """The learner that `train` and `grid` are to use."""

    svm_number: int = flag(
        "-s", "C-SVC (default), nu-SVC, one-class, epsilon-SVR, nu-SVR", 0, choices=range(5)
    )
    kernel_number: int = flag(
        "-t", "linear, polynomial, RBF (default), sigmoid, precomputed", 2, choices=range(5)
    )
    degree: int = flag("-d", "the polynomial's degree (default 3)", 3)
    gamma: float = flag("-g", "the factor in the kernel (default 0, for 1/features)", 0.0)
    coef0: float = flag("-r", "what the kernel adds to the dot product (default 0)", 0.0)
    cost: float | None = flag("-c", "C, the price of an error (default 1)", type=float)
    nu: float = flag("-n", "nu, for the SVMs that have it (default 0.5)", 0.5)
    epsilon: float | None = flag("-p", "the tube of epsilon-SVR (default 0.1)", type=float)
    cache_mb: float = flag("-m", "the memory for kernel values (default 1000)", 1000.0)
    tolerance: float = flag("-e", "the gap at which the solver stops (default 0.001)", 1e-3)
    shrinking: int = flag("-h", "ignored: large fits always shrink", 1, choices=(0, 1))
    probabilities: int = flag("-b", "1 to train for probabilities", 0, choices=(0, 1))
    class_weights: tuple[tuple[str, str], ...] = flag(
        "-w", "written -w1 5", (), nargs=2, action="append", metavar=("LABEL", "WEIGHT")
    )
    kernel: str | None = flag("--kernel", 'in place of -t, such as "radial_bias(10) + 0.1 * dot"')
    standardize: bool | None = either_way(
        "--standardize", "as part of the model (default: a table, unless -g or --kernel is given)"
    )
    impute: bool = switch("--impute", "fill numeric gaps with medians, as part of the model")
    auto: bool = switch("--auto", "build the kernel from the columns, and tune it")
    conformal: bool = switch("--conformal", "give a regression ranges, for predict --interval")
    log_targets: bool = switch("--log-targets", "learn log(1 + y), as suits prices and counts")

    @property
    def svm_type(self) -> SvmType:
        return SvmType(self.svm_number)

    @property
    def kernel_name(self) -> str:
        return list(KERNELS)[self.kernel_number]


@dataclass(frozen=True)
class TrainCommand:
    """Train a model, like svm-train."""

    data: DataFile
    training: TrainingOptions
    model_path: str | None = flag("model", "default: the data's name, plus .model", nargs="?")
    folds: int | None = flag("-v", "cross-validate, and write no model", type=int)
    quiet: bool = switch("-q", "quiet")


@dataclass(frozen=True)
class GridCommand:
    """Cross-validate a grid of C and gamma, like grid.py."""

    data: DataFile
    training: TrainingOptions
    costs: tuple[float, ...] = exponents("-log2c", "-5,15,2")
    gammas: tuple[float, ...] = exponents("-log2g", "3,-15,-2")
    folds: int = flag("-v", "default 5", 5)
    score: str | None = flag("--score", "default: accuracy, or r_squared", choices=list(SCORES))
    positive: str | None = flag("--positive", POSITIVE, metavar="LABEL")
    plot_path: str | None = flag("--plot -png", "draw the scores as a heat map")
    scores_path: str | None = flag("-out", "a file, or null (default: the data's name, plus .out)")
    program: str | None = flag("-svmtrain -gnuplot", "ignored: fsvm needs neither")
    resume: str | None = flag("-resume", "ignored: every cell is computed", nargs="?")
    quiet: bool = switch("-q", "print only the best parameters and their score")


@dataclass(frozen=True)
class PredictCommand:
    """Predict with a model, like svm-predict."""

    data: DataFile
    model_path: str = flag("model", "a LIBSVM model file, or one of fsvm's")
    output_path: str = flag("output", "where the predictions go")
    probabilities: int = flag("-b", "1 to write probabilities", 0, choices=(0, 1))
    coverage: float | None = flag(
        "--interval", f"write a range for this share (default {COVERAGE})", type=float, nargs="?"
    )
    threshold: float | None = flag(
        "--threshold", "the decision, or probability, above which a row is positive", type=float
    )
    positive: str | None = flag("--positive", POSITIVE, metavar="LABEL")
    quiet: bool = switch("-q", "quiet")


@dataclass(frozen=True)
class ScaleCommand:
    """Print the data with each feature scaled, like svm-scale."""

    data: DataFile
    lower: float = flag("-l", "what each feature's least value becomes (default -1)", -1.0)
    upper: float = flag("-u", "what its greatest value becomes (default 1)", 1.0)
    target_limits: tuple[float, float] | None = flag(
        "-y", "scale the targets too", type=float, nargs=2, metavar=("LOWER", "UPPER")
    )
    save_path: str | None = flag("-s", "save the ranges")
    restore_path: str | None = flag("-r", "use saved ranges, in place of the data's own")
    quiet: bool = switch("-q", "quiet")


Command: TypeAlias = TrainCommand | GridCommand | PredictCommand | ScaleCommand
