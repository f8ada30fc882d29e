"""`fsvm grid`, which cross-validates each pair of C and gamma, as LIBSVM's grid.py does."""

import re
from dataclasses import replace
from math import log2
from pathlib import Path

import fsvm
from fsvm._base.files import read_text, replacing, write_text
from fsvm.cli.commands import GridCommand
from fsvm.cli.inputs import open_data
from fsvm.cli.learners import learner_for, shows_progress
from fsvm.cli.outputs import checked_output
from fsvm.cli.preparing import TrainingSet, own_kernel_of, read_training_set, usable_folds
from fsvm.io.libsvm.names import KERNELS
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model

# The files that matplotlib writes begin in these ways.
PICTURE_SIGNATURES = (b"\x89PNG", b"\xff\xd8", b"%PDF", b"%!PS", b"<?xml", b"II*", b"RIFF", b"GIF8")
# At this resolution, the numbers in a heat map's cells can be read.
DOTS_PER_INCH = 150
# grid.py writes the exponent of each parameter under these names.
EXPONENT_NAMES = {"C": "log2c", "gamma": "log2g"}


def grid(command: GridCommand) -> tuple[str, ...]:
    """Run the command, and give its notes for the user."""
    own_kernel = own_kernel_of(command.training)
    with open_data(command.data) as reader:
        training_set = read_training_set(reader, command.training, own_kernel, is_scored=True)
        folds = usable_folds(command.folds, training_set.data)
        _check_outputs(command)
        axes = _axes(command)
        search = _search(command, training_set, axes, folds)
    best_line = str(search).splitlines()[-1]
    print(best_line if command.quiet else search)
    if command.scores_path is not None:
        write_text(command.scores_path, _scores_text(search, list(axes)))
    if command.plot_path is not None:
        _write_heat_map(search, command.plot_path)
    return training_set.notes


def _axes(command: GridCommand) -> dict[str, list[float]]:
    """The values to try, for those of C and gamma that the task and the kernel have."""
    options = command.training
    has_gamma = not options.kernel_expression and "gamma" in KERNELS[options.kernel_flags.name]
    axes = {}
    if options.svm_type.has_cost and command.costs:
        axes["C"] = list(command.costs)
    if has_gamma and command.gammas:
        axes["gamma"] = list(command.gammas)
    if not axes:
        raise ValueError("with these options there is neither a C nor a gamma to search")
    return axes


def _search(
    command: GridCommand, training_set: TrainingSet, axes: dict[str, list[float]], folds: int
) -> fsvm.Search:
    """Cross-validate every combination of the values in `axes`.

    A parameter that is not searched keeps its value from the command line, as a default of `make`.
    """

    def make(C: float = command.training.cost, gamma: float = training_set.gamma) -> Learner[Model]:
        options = replace(command.training, cost=C)
        # The search has a progress bar of its own.
        return learner_for(options, replace(training_set, gamma=gamma), progress=False)

    data = training_set.data
    progress = shows_progress(quiet=command.quiet)
    return fsvm.grid_search(make, axes, data.points, data.targets, folds=folds, progress=progress)


def _check_outputs(command: GridCommand) -> None:
    """Check that the outputs can be written, so that a long search does not fail at its end."""
    inputs = [command.data.path]
    if command.plot_path is not None:
        # matplotlib is optional, so it is imported only when a picture is wanted.
        from fsvm.plot.style import new_figure

        if _picture_format(command.plot_path) not in new_figure().canvas.get_supported_filetypes():
            raise ValueError(f"cannot write {command.plot_path}: its file type is unknown")
        checked_output(command.plot_path, kind="a picture", is_own_kind=_is_picture, inputs=inputs)
    if command.scores_path is not None:
        checked_output(
            command.scores_path, kind="a list of scores", is_own_kind=_is_scores, inputs=inputs
        )


def _scores_text(search: fsvm.Search, parameters: list[str]) -> str:
    """A line for each cell of the grid, such as "log2c=-1 log2g=3 rate=96.5"."""
    lines = []
    for cell in search.table:
        exponents = " ".join(f"{EXPONENT_NAMES[name]}={log2(cell[name]):g}" for name in parameters)
        lines.append(f"{exponents} rate={100 * cell['score']:g}\n")
    return "".join(lines)


def _is_scores(path: Path) -> bool:
    return all(re.match("log2[cg]=", line) for line in read_text(path).splitlines())


def _write_heat_map(search: fsvm.Search, path: str) -> None:
    from fsvm.plot import heat_map
    from fsvm.plot.style import new_figure

    figure = new_figure()
    heat_map(search, ax=figure.add_subplot())
    with replacing(path) as file:
        figure.savefig(file, format=_picture_format(path), dpi=DOTS_PER_INCH)


def _picture_format(path: str) -> str:
    return Path(path).suffix.removeprefix(".").lower() or "png"


def _is_picture(path: Path) -> bool:
    longest_signature = max(map(len, PICTURE_SIGNATURES))
    with path.open("rb") as file:
        return file.read(longest_signature).startswith(PICTURE_SIGNATURES)
