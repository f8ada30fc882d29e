"""The command line, in LIBSVM's style, and its translation into the values of commands.py."""

import re
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from itertools import zip_longest
from typing import Any, NoReturn

from fsvm import __version__
from fsvm.cli.commands import Command, GridCommand, PredictCommand, ScaleCommand, TrainCommand
from fsvm.layers.conformal import COVERAGE

COMMANDS = {
    "train": TrainCommand,
    "predict": PredictCommand,
    "scale": ScaleCommand,
    "grid": GridCommand,
}
# Commands share the values that hold these fields, but each has no flag for them.
WITHOUT_FLAGS = {
    "train": ["id_column"],
    "predict": ["categories"],
    "scale": ["id_column", "categories"],
    "grid": ["id_column", "auto", "conformal", "log_targets"],
}


def parse_arguments(arguments: Sequence[str]) -> Command:
    """The command that these words state, or a ValueError."""
    for flag in ("--label", "--id"):
        if sum(word.partition("=")[0] == flag for word in arguments) > 1:
            raise ValueError(f"{flag} takes one column, so give it only once")
    given = vars(_parser().parse_args(list(_for_argparse(arguments))))
    command: Command = _filled(COMMANDS[given["command"]], given)
    return command


def _filled(value_class: Any, given: Mapping[str, object]) -> Any:
    """The value whose fields come from the flags that were given, and otherwise keep defaults."""
    values = {}
    for field in fields(value_class):
        if is_dataclass(field.type):
            values[field.name] = _filled(field.type, given)
        elif field.name in given:
            values[field.name] = _as_tuples(given[field.name])
    return value_class(**values)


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
    for name, command_class in COMMANDS.items():
        summary = command_class.__doc__
        # -h is LIBSVM's flag for shrinking, so help is --help alone.
        command = commands.add_parser(
            name, help=summary, description=summary, add_help=False, allow_abbrev=False
        )
        command.add_argument("--help", action="help", help="show this help")
        _add_flags(command, command_class, WITHOUT_FLAGS[name])
    return parser


def _add_flags(parser: ArgumentParser, value_class: Any, left_out: Sequence[str]) -> None:
    """Declare the flag of each field, and those of any value that a field holds."""
    for field in fields(value_class):
        if is_dataclass(field.type):
            _add_flags(parser, field.type, left_out)
        elif field.name not in left_out:
            keywords = dict(field.metadata)
            names = keywords.pop("names")
            if field.type in (int, float):
                keywords["type"] = field.type
            if names[0].startswith("-"):
                parser.add_argument(*names, dest=field.name, default=SUPPRESS, **keywords)
            else:
                parser.add_argument(field.name, metavar=names[0], **keywords)
