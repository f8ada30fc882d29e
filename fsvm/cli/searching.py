"""`fsvm grid`, which cross-validates each pair of C and gamma, as LIBSVM's grid.py does."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import log2
from pathlib import Path

import numpy as np

import fsvm
from fsvm._base.files import replacing, write_text
from fsvm.cli.commands import GridCommand, SvmType
from fsvm.cli.inputs import naming_lines
from fsvm.cli.learners import learner_for, shows_progress
from fsvm.cli.outputs import check_output, is_list_of_scores
from fsvm.cli.preparing import TrainingSet, read_training_set, usable_folds
from fsvm.cli.scores import SCORES, class_named, default_positive
from fsvm.io.libsvm.names import KERNELS
from fsvm.svm.model import LearnerLike

# A picture names this as its creator, if its format has room, and so may be drawn over.
CREATOR = "fsvm grid"
FORMATS_WITH_CREATOR = ("png", "pdf", "svg", "ps", "eps")
# At this resolution, the numbers in a heat map's cells can be read.
DOTS_PER_INCH = 150
# grid.py writes the exponent of each parameter under these names.
EXPONENT_NAMES = {"C": "log2c", "gamma": "log2g"}
# svm-train takes each parameter by these flags.
FLAGS = {"C": "-c", "gamma": "-g"}


def grid(command: GridCommand) -> tuple[str, ...]:
    """Run the command, and give its notes for the user."""
    axes = _axes(command)
    _check_picture(command)
    scores_path, notes = _scores_path(command)
    # A C that is searched for counts as given, so the targets' units need not suit the default.
    options = replace(command.training, cost=axes["C"][0]) if "C" in axes else command.training
    training_set = read_training_set(command.data, options, is_scored=True)
    with naming_lines(training_set.rows):
        search = _search(command, training_set, axes)
    best = search.best_parameters
    if not command.quiet:
        print(search)
        if training_set.options.standardize:
            # With -g, `train` would leave a table's columns in their own units.
            flags = " ".join(f"{FLAGS[name]} {value}" for name, value in best.items())
            print(f"train it with --standardize {flags}")
    # This is grid.py's last line, which scripts such as easy.py read.
    print(*best.values(), f"{100 * search.best_score:g}")
    if scores_path is not None:
        write_text(scores_path, _scores_text(search, list(axes)))
    if command.plot_path is not None:
        _write_heat_map(search, command.plot_path)
    return training_set.notes + notes


def _axes(command: GridCommand) -> dict[str, list[float]]:
    """The values to try, for those of C and gamma that the task and the kernel have."""
    options = command.training
    has_cost = options.svm_type is SvmType.C_SVC or options.svm_type.regresses
    has_gamma = not options.kernel and "gamma" in KERNELS[options.kernel_name]
    axes = {}
    if has_cost and command.costs:
        axes["C"] = list(command.costs)
    if has_gamma and command.gammas:
        axes["gamma"] = list(command.gammas)
    if not axes:
        raise ValueError("with these options there is neither a C nor a gamma to search")
    return axes


def _search(
    command: GridCommand, training_set: TrainingSet, axes: dict[str, list[float]]
) -> fsvm.Search:
    """Cross-validate every combination of the values in `axes`.

    A parameter that is not searched keeps its value from the command line, as a default of `make`.
    """
    options = training_set.options

    def make(C: float | None = options.cost, gamma: float = options.gamma) -> LearnerLike:
        cell = replace(training_set, options=replace(options, cost=C, gamma=gamma))
        # The search has a progress bar of its own.
        return learner_for(cell, progress=False)

    return fsvm.grid_search(
        make,
        axes,
        training_set.points,
        training_set.labels,
        folds=usable_folds(command.folds, training_set.labels),
        score=_score(command, training_set),
        progress=shows_progress(quiet=command.quiet),
    )


def _score(command: GridCommand, training_set: TrainingSet) -> Callable[..., float] | None:
    """The score that --score names, which for two of them judges just the positive class."""
    judges_one_class = command.score in ("f1", "average_precision")
    if command.positive is not None and not judges_one_class:
        raise ValueError("--positive is for --score f1 and --score average_precision")
    if command.score is None:
        return None
    if (command.score == "r_squared") != command.training.svm_type.regresses:
        raise ValueError("--score r_squared is for -s 3 and -s 4, and the others are for classes")
    score = SCORES[command.score]
    classes = np.unique(training_set.labels)
    if command.positive is not None:
        return partial(score, positive=class_named(command.positive, classes, flag="--positive"))
    position = default_positive(training_set.labels)
    if judges_one_class and position is not None:
        return partial(score, positive=classes.tolist()[position])
    return score


# The outputs are checked first, so that a long search does not fail at its end.


def _scores_path(command: GridCommand) -> tuple[str | None, tuple[str, ...]]:
    """Where to list the scores, if anywhere; and a note if the default file cannot be written."""
    if command.scores_path == "null":
        return None, ()
    path = command.scores_path or f"{Path(command.data.path).name}.out"
    try:
        check_output(
            path, kind="a list of scores", is_own_kind=is_list_of_scores, inputs=[command.data.path]
        )
    except ValueError as error:
        if command.scores_path:
            raise
        return None, (f"the scores were not saved: {error} with -out",)
    return path, ()


def _check_picture(command: GridCommand) -> None:
    path = command.plot_path
    if path is None:
        return
    # matplotlib is optional, so it is imported only when a picture is wanted.
    from fsvm.plot.style import new_figure

    if _picture_format(path) not in new_figure().canvas.get_supported_filetypes():
        raise ValueError(f"cannot write {path}: its file type is unknown")
    check_output(path, kind="grid's picture", is_own_kind=_is_picture, inputs=[command.data.path])


def _scores_text(search: fsvm.Search, parameters: list[str]) -> str:
    """A line for each cell of the grid, such as "log2c=-1 log2g=3 rate=96.5"."""
    lines = []
    for cell in search.table:
        exponents = " ".join(f"{EXPONENT_NAMES[name]}={log2(cell[name]):g}" for name in parameters)
        lines.append(f"{exponents} rate={100 * cell['score']:g}\n")
    return "".join(lines)


def _write_heat_map(search: fsvm.Search, path: str) -> None:
    from fsvm.plot import heat_map
    from fsvm.plot.style import new_figure

    figure = new_figure()
    heat_map(search, ax=figure.add_subplot())
    picture_format = _picture_format(path)
    metadata = {"Creator": CREATOR} if picture_format in FORMATS_WITH_CREATOR else None
    with replacing(path) as file:
        figure.savefig(file, format=picture_format, dpi=DOTS_PER_INCH, metadata=metadata)


def _picture_format(path: str) -> str:
    return Path(path).suffix.removeprefix(".").lower() or "png"


def _is_picture(path: Path) -> bool:
    """Whether the file names our creator, in the way of PNG, PDF, SVG or PostScript."""
    return bool(
        re.search(rb"(Creator(\0| \(|: )|<dc:title>)" + CREATOR.encode(), path.read_bytes())
    )
