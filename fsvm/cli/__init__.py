"""The `fsvm` command, in place of LIBSVM's svm-train, svm-predict, svm-scale and grid.py.

arguments.py parses the command line into one of the frozen values in commands.py. A function then
runs that command, and returns its *notes*: the guesses that the user should know of. Notes are
printed only after success, so that an error stays one line.

Terms:
    sheet: A table's cells, still as text.
    roles: Which of a sheet's columns are the features, and which is the label.
    record: What a model or a range file cannot know of its table, such as the label's column.
    range file: Each feature's least and greatest value, as `fsvm scale -s` saves them.
    by index: With feature i in column i, as in LIBSVM's files, which usually count from 1.
    by position: With the first feature in column 0, as in fsvm's own models.
    positive class: Of two classes, the one that a threshold or a score is to detect.
"""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from fsvm.cli.advice import in_terms_of_flags
from fsvm.cli.arguments import parse_arguments
from fsvm.cli.commands import Command, GridCommand, PredictCommand, ScaleCommand, TrainCommand

SUCCEEDED = 0
FAILED = 1
# A shell gives 128 plus the signal's number for a program that a signal ended. SIGPIPE is 13, but
# the signal module has no name for it on Windows.
INTERRUPTED = 128 + signal.SIGINT.value
PIPE_CLOSED = 128 + 13


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status. An error is one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal cannot show is printed as escapes, as it is on stderr.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            command = parse_arguments(sys.argv[1:] if arguments is None else arguments)
            notes = _run(command)
            sys.stdout.flush()
            if not command.quiet:
                for note in notes:
                    _say("note", note)
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python flushes the output once more as it
        # exits, which would fail again unless that goes nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return FAILED
    except (ValueError, TypeError, ImportError, MemoryError, OverflowError) as error:
        _say("error", str(error) or type(error).__name__)
        return FAILED
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return INTERRUPTED
    return SUCCEEDED


def _run(command: Command) -> Sequence[str]:
    """Do the command's work, and give its notes."""
    # Importing takes longer than a small job does, so each command loads only its own code.
    match command:
        case TrainCommand():
            from fsvm.cli.training import train

            return train(command)
        case PredictCommand():
            from fsvm.cli.predicting import predict

            return predict(command)
        case ScaleCommand():
            from fsvm.cli.scaling import scale

            return scale(command)
        case GridCommand():
            from fsvm.cli.searching import grid

            return grid(command)


def _say(kind: str, message: object) -> None:
    one_line = " ".join(str(message).split())
    print(f"fsvm: {kind}: {in_terms_of_flags(one_line)}", file=sys.stderr)
