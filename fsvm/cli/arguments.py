"""The command line, in LIBSVM's style, and its translation into the values of commands.py.

LIBSVM's letters and argparse's namespace go no further than this file.
"""

import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn

import numpy as np

from fsvm import __version__
from fsvm.cli.commands import (
    ClassWeightFlag,
    Command,
    DataFile,
    GridCommand,
    Interval,
    KernelFlags,
    PredictCommand,
    ScaleCommand,
    SvmType,
    TableOptions,
    TrainCommand,
    TrainingOptions,
    name_or_position,
)
from fsvm.io.libsvm.names import KERNELS
from fsvm.io.tables.sheet_columns import NameOrPosition
from fsvm.layers.conformal import COVERAGE

# A grid with this many steps along one axis is surely a mistake.
MOST_GRID_STEPS = 1000
# A float overflows at 2**1024.
LARGEST_EXPONENT = 1000
# LIBSVM's grid.py takes this word for "none".
NULL = "null"


def parse_arguments(arguments: Sequence[str]) -> Command:
    """The command that these words state, or a ValueError."""
    parsed = _parser().parse_args(list(_for_argparse(_with_coverage(arguments))))
    readers = {
        "train": _train_command,
        "predict": _predict_command,
        "scale": _scale_command,
        "grid": _grid_command,
    }
    return readers[parsed.command](parsed)


def _with_coverage(arguments: Sequence[str]) -> Iterator[str]:
    """The words, with the default coverage given to an --interval that no number follows.

    Left to itself, argparse would take the data's name for the coverage.
    """
    for word, next_word in zip_longest(arguments, arguments[1:], fillvalue=""):
        is_bare = word == "--interval" and not re.fullmatch(r"-?\.?\d[-\d.,e]*%?", next_word)
        yield f"--interval={COVERAGE}" if is_bare else word


def _for_argparse(arguments: Iterable[str]) -> Iterator[str]:
    """The words, with two of LIBSVM's habits respelled so that argparse can read them."""
    for argument in arguments:
        # LIBSVM joins a class to its flag: -w1 5 gives the class 1 a weight of 5.
        is_class_weight = re.fullmatch("-w.+", argument)
        words = ["-w", argument.removeprefix("-w")] if is_class_weight else [argument]
        for word in words:
            # A leading space stops argparse from taking -1e-3 or -5,15,2 for a flag.
            is_negative_number = re.match(r"-\.?\d", word)
            yield f" {word}" if is_negative_number else word


class _Parser(ArgumentParser):
    """A parser that raises its errors, so that they are printed in one line like any other."""

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parser() -> ArgumentParser:
    parser = _Parser(prog="fsvm", description="Support vector machines, with LIBSVM's arguments.")
    parser.add_argument("--version", action="version", version=f"fsvm {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, summary: str) -> ArgumentParser:
        # -h is LIBSVM's flag for shrinking, so help is --help alone.
        command = commands.add_parser(
            name, help=summary, description=summary, add_help=False, allow_abbrev=False
        )
        command.add_argument("--help", action="help", help="show this help")
        _add_data_arguments(command)
        return command

    _add_train_arguments(add_command("train", "train a model, like svm-train"))
    _add_predict_arguments(add_command("predict", "predict with a model, like svm-predict"))
    _add_scale_arguments(
        add_command("scale", "print the data with each feature scaled, like svm-scale")
    )
    _add_grid_arguments(add_command("grid", "cross-validate a grid of C and gamma"))
    return parser


# Every command reads a data file.


def _add_data_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", help="a LIBSVM data file, or a table named .csv or .tsv")
    add = parser.add_argument_group("tables").add_argument
    add("--label", help="the label column: a name, a position from 0, or none (default: the last)")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--delimiter", help="the character between cells")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--quotes", action=BooleanOptionalAction, help="whether quote marks enclose cells")
    add("--ignore", action="append", default=[], metavar="COLUMNS", help="columns to leave out")
    # Only some of the commands have these two flags.
    parser.set_defaults(categories=[], id_column=None)


def _data_file(parsed: Namespace) -> DataFile:
    table = TableOptions(
        label_is_given=parsed.label is not None,
        label=None if parsed.label is None else _label_column(parsed.label),
        header=parsed.header,
        # A real tab is hard to type in a shell.
        delimiter="\t" if parsed.delimiter == r"\t" else parsed.delimiter,
        decimal=parsed.decimal,
        quotes=parsed.quotes,
        ignored=tuple(parsed.ignore),
        categories=tuple(parsed.categories),
        id_column=None if parsed.id_column is None else name_or_position(parsed.id_column),
    )
    return DataFile(parsed.data, table)


def _label_column(argument: str) -> NameOrPosition | None:
    return None if argument.strip() == "none" else name_or_position(argument)


# The commands train and grid share the flags of svm-train.


def _add_training_arguments(parser: ArgumentParser, default_folds: int | None) -> None:
    add = parser.add_argument
    add(
        "-s",
        dest="svm_type",
        type=int,
        choices=range(len(SvmType)),
        default=SvmType.C_SVC.value,
        help="C-SVC (default), nu-SVC, one-class, epsilon-SVR, nu-SVR",
    )
    add(
        "-t",
        dest="kernel_type",
        type=int,
        choices=range(len(KERNELS)),
        default=list(KERNELS).index("rbf"),
        help="linear, polynomial, RBF (default), sigmoid, precomputed",
    )
    add("-d", dest="degree", type=int, default=3, help="default 3")
    add("-g", dest="gamma", type=float, default=0.0, help="default 1/features")
    add("-r", dest="coef0", type=float, default=0.0, help="default 0")
    add("-c", dest="cost", type=float, default=1.0, help="default 1")
    add("-n", dest="nu", type=float, default=0.5, help="default 0.5")
    add("-p", dest="epsilon", type=float, default=0.1, help="the tube of epsilon-SVR (default 0.1)")
    add(
        "-m",
        dest="cache_mb",
        type=float,
        default=1000.0,
        metavar="MB",
        help="the cache (default 1000)",
    )
    add("-e", dest="tolerance", type=float, default=1e-3, help="default 0.001")
    add("-h", type=int, choices=(0, 1), help="ignored: large fits always leave out settled points")
    _add_probabilities_argument(parser, summary="1 to train for probabilities")
    add(
        "-w",
        dest="class_weights",
        nargs=2,
        action="append",
        default=[],
        metavar=("LABEL", "WEIGHT"),
        help="a class weight, written -w1 5",
    )
    add("-v", dest="folds", type=int, default=default_folds, help="cross-validate")
    add("-q", dest="quiet", action="store_true", help="quiet")
    add("--kernel", help='an expression in place of -t, such as "radial_bias(10) + 0.1 * dot"')
    add(
        "--categories",
        action="append",
        metavar="COLUMNS",
        help="columns that hold levels, even if they are digits",
    )
    add("--standardize", action="store_true", help="standardise the columns, as part of the model")
    add(
        "--impute", action="store_true", help="fill numeric gaps with medians, as part of the model"
    )


def _add_probabilities_argument(parser: ArgumentParser, summary: str) -> None:
    parser.add_argument(
        "-b", dest="probabilities", type=int, choices=(0, 1), default=0, help=summary
    )


def _training_options(parsed: Namespace, *, auto: bool) -> TrainingOptions:
    kernel_flags = KernelFlags(
        name=list(KERNELS)[parsed.kernel_type],
        degree=parsed.degree,
        # As in LIBSVM, -g 0 asks for the default.
        gamma=parsed.gamma or None,
        coef0=parsed.coef0,
    )
    class_weights = tuple(
        ClassWeightFlag(label.strip(), weight) for label, weight in parsed.class_weights
    )
    return TrainingOptions(
        svm_type=SvmType(parsed.svm_type),
        kernel_flags=kernel_flags,
        kernel_expression=parsed.kernel or None,
        auto=auto,
        cost=parsed.cost,
        nu=parsed.nu,
        epsilon=parsed.epsilon,
        class_weights=class_weights,
        probabilities=bool(parsed.probabilities),
        standardize=parsed.standardize,
        impute=parsed.impute,
        tolerance=parsed.tolerance,
        cache_mb=parsed.cache_mb,
    )


# Each command has a function that declares its arguments, and one that reads them.


def _add_train_arguments(parser: ArgumentParser) -> None:
    _add_training_arguments(parser, default_folds=None)
    add = parser.add_argument
    add("--auto", action="store_true", help="build the kernel from the columns, and tune it")
    add("--conformal", action="store_true", help="give a regression ranges, for predict --interval")
    add("--log-targets", action="store_true", help="learn log(1 + y), as suits prices and counts")
    add("model", nargs="?", help="default: the data's name, plus .model")


def _train_command(parsed: Namespace) -> Command:
    options = _training_options(parsed, auto=parsed.auto)
    return TrainCommand(
        data=_data_file(parsed),
        training=replace(options, conformal=parsed.conformal, log_targets=parsed.log_targets),
        folds=parsed.folds,
        model_path=parsed.model or f"{Path(parsed.data).name}.model",
        quiet=parsed.quiet,
    )


def _add_predict_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a LIBSVM model file, or one of fsvm's")
    parser.add_argument("output", help="where the predictions go")
    parser.add_argument(
        "--id", dest="id_column", metavar="COLUMN", help="a column to copy before each answer"
    )
    _add_probabilities_argument(parser, summary="1 to write probabilities")
    parser.add_argument(
        "--interval",
        dest="coverage",
        type=float,
        nargs="?",
        help=f"write a range that holds this share of the targets (default {COVERAGE})",
    )
    parser.add_argument("-q", dest="quiet", action="store_true", help="quiet")


def _predict_command(parsed: Namespace) -> Command:
    return PredictCommand(
        data=_data_file(parsed),
        model_path=parsed.model,
        output_path=parsed.output,
        coverage=parsed.coverage,
        probabilities=bool(parsed.probabilities),
        quiet=parsed.quiet,
    )


def _add_scale_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-l", dest="lower", type=float, default=-1.0, help="default -1")
    add("-u", dest="upper", type=float, default=1.0, help="default 1")
    add(
        "-y",
        dest="target_limits",
        type=float,
        nargs=2,
        metavar=("LOWER", "UPPER"),
        help="scale the targets too",
    )
    add("-s", dest="save", metavar="FILE", help="save the ranges")
    add("-r", dest="restore", metavar="FILE", help="use saved ranges")


def _scale_command(parsed: Namespace) -> Command:
    return ScaleCommand(
        data=_data_file(parsed),
        feature_limits=Interval(parsed.lower, parsed.upper),
        target_limits=Interval(*parsed.target_limits) if parsed.target_limits else None,
        save_path=parsed.save or None,
        restore_path=parsed.restore or None,
    )


def _add_grid_arguments(parser: ArgumentParser) -> None:
    """The flags and the defaults are those of LIBSVM's grid.py."""
    _add_training_arguments(parser, default_folds=5)
    add = parser.add_argument
    for flag, name, default in (("-log2c", "costs", "-5,15,2"), ("-log2g", "gammas", "3,-15,-2")):
        add(
            flag,
            dest=name,
            type=exponents,
            default=default,
            metavar="BEGIN,END,STEP",
            help=f"default {default}",
        )
    add("--plot", "-png", metavar="FILE", help="draw the scores as a heat map")
    add("-out", metavar="FILE", default=NULL, help="write the scores as grid.py does")
    for flag in ("-svmtrain", "-gnuplot"):
        add(flag, metavar="PATH", help="ignored: fsvm needs neither program")
    add("-resume", nargs="?", metavar="FILE", help="ignored: every cell is computed")


def _grid_command(parsed: Namespace) -> Command:
    return GridCommand(
        data=_data_file(parsed),
        training=_training_options(parsed, auto=False),
        folds=parsed.folds,
        costs=parsed.costs,
        gammas=parsed.gammas,
        plot_path=parsed.plot or None,
        scores_path=None if parsed.out == NULL else parsed.out,
        quiet=parsed.quiet,
    )


def exponents(text: str) -> tuple[float, ...]:
    """The powers of two whose exponents are "begin,end,step", in rising order; none for "null".

    argparse puts this function's name in its error: "invalid exponents value".
    """
    if text == NULL:
        return ()
    begin, end, step = map(float, text.split(","))
    reaches_the_end = step != 0 and 0 <= (end - begin) / step < MOST_GRID_STEPS
    if not reaches_the_end or max(abs(begin), abs(end)) > LARGEST_EXPONENT:
        raise ValueError(text)
    # A sliver of a step is added, so that the end itself is included in spite of rounding.
    just_past_end = end + step / 1e6
    powers = 2 ** np.arange(begin, just_past_end, step)
    return tuple(sorted(powers.tolist()))
