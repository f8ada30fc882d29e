"""The command line, in LIBSVM's style, and its translation into the values of commands.py.

Each flag's `dest` is the name of the field that it sets. LIBSVM's letters and argparse's namespace
go no further than this file.
"""

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Iterator, Mapping, Sequence
from inspect import signature
from itertools import zip_longest
from typing import Any, NoReturn, TypeVar

import numpy as np

from fsvm import __version__
from fsvm.cli.commands import (
    Command,
    DataFile,
    GridCommand,
    PredictCommand,
    ScaleCommand,
    SvmType,
    TrainCommand,
    TrainingOptions,
)
from fsvm.cli.scores import SCORES
from fsvm.io.libsvm.names import KERNELS
from fsvm.layers.conformal import COVERAGE

T = TypeVar("T")

# A grid with more steps than this along one axis is surely a mistake.
MOST_GRID_STEPS = 1000
# A float overflows at 2**1024.
LARGEST_EXPONENT = 1000


def parse_arguments(arguments: Sequence[str]) -> Command:
    """The command that these words state, or a ValueError."""
    for flag in ("--label", "--id"):
        if sum(word.partition("=")[0] == flag for word in arguments) > 1:
            raise ValueError(f"{flag} takes one column, so give it only once")
    given = vars(_parser().parse_args(list(_for_argparse(arguments))))
    if "svm_type" in given:
        given["svm_type"] = SvmType(given["svm_type"])
        given["kernel_name"] = list(KERNELS)[given["kernel_type"]]
        # As in LIBSVM, -g 0 asks for the default.
        given["gamma"] = given["gamma"] or None
    if given["delimiter"] == r"\t":
        # A real tab is hard to type in a shell.
        given["delimiter"] = "\t"
    parts = {"data": _filled(DataFile, given), "training": _filled(TrainingOptions, given)}
    command: Command = _filled(given["command_class"], given | parts)
    return command


def _filled(value_class: Callable[..., T], given: Mapping[str, Any]) -> T:
    """The value whose fields come from the flags that were given, and otherwise keep defaults."""
    names = [name for name in signature(value_class).parameters if given.get(name) is not None]
    return value_class(**{name: _as_tuples(given[name]) for name in names})


def _as_tuples(value: object) -> object:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _for_argparse(arguments: Sequence[str]) -> Iterator[str]:
    """The words, with those respelled that argparse would misread."""
    for place, (word, next_word) in enumerate(zip_longest(arguments, arguments[1:], fillvalue="")):
        if word == "--interval" and not re.fullmatch(r"-?\.?\d[-\d.,e]*%?", next_word):
            # No number follows, and argparse would take the data's name for the coverage.
            yield f"--interval={COVERAGE}"
        elif word == "-resume" and place == len(arguments) - 2:
            # To grid.py the last word is the data, and never the file to resume from.
            yield "-resume="
        elif re.fullmatch("-w.+", word):
            # LIBSVM joins a class to its flag: -w1 5 gives the class 1 a weight of 5.
            yield from ("-w", " " + word.removeprefix("-w"))
        elif re.match(r"-\.?\d", word):
            # A leading space stops argparse from taking -1e-3 or -5,15,2 for a flag.
            yield f" {word}"
        else:
            yield word


class _Parser(ArgumentParser):
    """A parser that raises its errors, so that they are printed in one line like any other."""

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parser() -> ArgumentParser:
    parser = _Parser(prog="fsvm", description="Support vector machines, with LIBSVM's arguments.")
    parser.add_argument("--version", action="version", version=f"fsvm {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, command_class: type[Command], summary: str) -> ArgumentParser:
        # -h is LIBSVM's flag for shrinking, so help is --help alone.
        command = commands.add_parser(
            name, help=summary, description=summary, add_help=False, allow_abbrev=False
        )
        command.set_defaults(command_class=command_class)
        command.add_argument("--help", action="help", help="show this help")
        _add_data_arguments(command)
        return command

    _add_train_arguments(add_command("train", TrainCommand, "train a model, like svm-train"))
    _add_predict_arguments(add_command("predict", PredictCommand, "use a model, like svm-predict"))
    _add_scale_arguments(add_command("scale", ScaleCommand, "print scaled data, like svm-scale"))
    _add_grid_arguments(add_command("grid", GridCommand, "search C and gamma, like grid.py"))
    return parser


def _add_data_arguments(parser: ArgumentParser) -> None:
    """Every command reads a data file."""
    parser.add_argument("path", metavar="data", help="a LIBSVM file, or a table named .csv or .tsv")
    add = parser.add_argument_group("tables").add_argument
    add("--label", help="the label column: a name, a position from 0, or none (default: the last)")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--delimiter", help="the character between cells")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--quotes", action=BooleanOptionalAction, help="whether quote marks enclose cells")
    add("--ignore", dest="ignored", action="append", metavar="COLUMNS", help="columns to leave out")


def _add_training_arguments(parser: ArgumentParser) -> None:
    """The commands train and grid share the flags of svm-train."""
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
    add("-d", dest="degree", type=int, help="default 3")
    add("-g", dest="gamma", type=float, help="default 1/features")
    add("-r", dest="coef0", type=float, help="default 0")
    add("-c", dest="cost", type=float, help="default 1")
    add("-n", dest="nu", type=float, help="default 0.5")
    add("-p", dest="epsilon", type=float, help="the tube of epsilon-SVR (default 0.1)")
    add("-m", dest="cache_mb", type=float, metavar="MB", help="the cache (default 1000)")
    add("-e", dest="tolerance", type=float, help="default 0.001")
    add("-h", type=int, choices=(0, 1), help="ignored: large fits always leave out settled points")
    add("-b", dest="probabilities", type=int, choices=(0, 1), help="1 to train for probabilities")
    add(
        "-w",
        dest="class_weights",
        nargs=2,
        action="append",
        metavar=("LABEL", "WEIGHT"),
        help="a class weight, written -w1 5",
    )
    add("-v", dest="folds", type=int, help="cross-validate")
    add("-q", dest="quiet", action="store_true", help="quiet")
    add(
        "--kernel",
        dest="kernel_expression",
        metavar="KERNEL",
        help='an expression in place of -t, such as "radial_bias(10) + 0.1 * dot"',
    )
    add("--categories", action="append", metavar="COLUMNS", help="columns of levels, even digits")
    add(
        "--standardize",
        action=BooleanOptionalAction,
        help="standardise, as part of the model (default: a table, unless -g or --kernel is given)",
    )
    add("--impute", action="store_true", help="fill gaps with medians, as part of the model")


def _add_train_arguments(parser: ArgumentParser) -> None:
    _add_training_arguments(parser)
    add = parser.add_argument
    add("--auto", action="store_true", help="build the kernel from the columns, and tune it")
    add("--conformal", action="store_true", help="give a regression ranges, for predict --interval")
    add("--log-targets", action="store_true", help="learn log(1 + y), as suits prices and counts")
    add("model_path", metavar="model", nargs="?", help="default: the data's name, plus .model")


def _add_predict_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model_path", metavar="model", help="a LIBSVM model file, or one of fsvm's")
    add("output_path", metavar="output", help="where the predictions go")
    add("--id", dest="id_column", metavar="COLUMN", help="a column to copy before each answer")
    add("-b", dest="probabilities", type=int, choices=(0, 1), help="1 to write probabilities")
    add(
        "--interval",
        dest="coverage",
        type=float,
        nargs="?",
        help=f"write a range that holds this share of the targets (default {COVERAGE})",
    )
    add(
        "--threshold",
        type=float,
        help="answer the positive class above this decision; for a model of -b 1, this probability",
    )
    _add_positive_argument(parser)
    add("-q", dest="quiet", action="store_true", help="quiet")


def _add_positive_argument(parser: ArgumentParser) -> None:
    summary = "the class to detect (default: a table's rare class, or else the one that sorts last)"
    parser.add_argument("--positive", metavar="LABEL", help=summary)


def _add_scale_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-l", dest="lower", type=float, help="default -1")
    add("-u", dest="upper", type=float, help="default 1")
    add("-y", dest="target_limits", type=float, nargs=2, metavar="LIMIT", help="scale the targets")
    add("-s", dest="save_path", metavar="FILE", help="save the ranges")
    add("-r", dest="restore_path", metavar="FILE", help="use saved ranges")


def _add_grid_arguments(parser: ArgumentParser) -> None:
    """The flags with one dash, and their defaults, are those of LIBSVM's grid.py."""
    _add_training_arguments(parser)
    add = parser.add_argument
    for flag, name, default in (("-log2c", "costs", "-5,15,2"), ("-log2g", "gammas", "3,-15,-2")):
        add(
            flag,
            dest=name,
            type=_powers_of_two,
            default=default,
            metavar="BEGIN,END,STEP",
            help=f"default {default}",
        )
    add("--score", choices=list(SCORES), help="default: accuracy, or r_squared")
    _add_positive_argument(parser)
    add("--plot", "-png", dest="plot_path", metavar="FILE", help="draw the scores as a heat map")
    add("-out", dest="scores_path", metavar="FILE", help="default: the data's name, plus .out")
    for flag in ("-svmtrain", "-gnuplot"):
        add(flag, metavar="PATH", help="ignored: fsvm needs neither program")
    add("-resume", nargs="?", metavar="FILE", help="ignored: every cell is computed")


def _powers_of_two(text: str) -> tuple[float, ...]:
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
