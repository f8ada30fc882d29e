"""`fsvm predict`, which takes a model in either format, and reports as svm-predict does.

Terms:
    machine: One trained SVM, with a single decision function.
    record: What a model file remembers of the columns of the table it was trained on.
    notes: The guesses that a command made, which are printed once it has succeeded.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm.cli.column_record import read_record
from fsvm.cli.commands import PredictCommand
from fsvm.cli.inputs import open_data
from fsvm.cli.learners import NO_ONE_CLASS_PROBABILITIES
from fsvm.cli.model_columns import expected_columns
from fsvm.cli.noise import noise_scale_of
from fsvm.cli.outputs import checked_output
from fsvm.cli.prediction_files import RANGES_HEADING, as_text, holds_predictions, write_predictions
from fsvm.cli.scores import regression_scores
from fsvm.io.libsvm.layout import class_order
from fsvm.io.libsvm.model import read_libsvm_model
from fsvm.io.saved.saving import is_saved_model
from fsvm.layers.calibrated import Calibrated
from fsvm.layers.conformal import has_ranges
from fsvm.layers.wrapper import Wrapper
from fsvm.points.forms import Points
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.many_classes.parts import Separate
from fsvm.svm.model import Model, classes_of, has_probabilities, innermost


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A model that was read from a file.

    Attributes:
        path: The file.
        is_in_our_format: Whether the format is fsvm's, and not LIBSVM's.
        model: The whole model.
        core: The SVM inside it, whose support vectors show what columns it needs.
    """

    path: str
    is_in_our_format: bool
    model: Model
    core: Machine | Multiclass

    @property
    def classes(self) -> Array | None:
        return classes_of(self.model)

    @property
    def regresses(self) -> bool:
        return isinstance(self.core, Machine) and self.core.task in ("svr", "nu_svr")

    @property
    def is_one_class(self) -> bool:
        return isinstance(self.core, Machine) and self.core.task == "one_class"


def predict(command: PredictCommand) -> tuple[str, ...]:
    """Run the command, and give its notes for the user."""
    source = _read_model(command.model_path)
    id_column = command.data.table.id_column
    checked_output(
        command.output_path,
        kind="a list of predictions",
        is_own_kind=partial(
            holds_predictions, classes=source.classes, has_ids=id_column is not None
        ),
        inputs=[command.data.path, command.model_path],
    )
    if command.probabilities and source.is_one_class:
        raise ValueError(NO_ONE_CLASS_PROBABILITIES)
    if command.coverage is not None:
        _require_ranges(source)
    record = read_record(source.path)
    expected = expected_columns(
        source.model, source.core, record, is_in_our_format=source.is_in_our_format
    )

    with open_data(command.data, to_answer=expected) as reader:
        data = reader.read_matching(expected)
        points = data.by_position() if source.is_in_our_format else data.by_index()
        summary = [_noise_line(source)] if command.probabilities and source.regresses else []
        model = source.model if command.probabilities else _uncalibrated(source.model)
        predicted = fsvm.predict(model, points)
        if command.probabilities and not source.regresses:
            rows = _rows_with_probabilities(source, points, predicted)
        elif command.coverage is not None:
            rows = _rows_with_ranges(model, points, predicted, command.coverage)
        else:
            rows = [[prediction] for prediction in predicted.tolist()]

    if data.labels is not None:
        scored = predicted if data.labelled_rows is None else predicted[data.labelled_rows]
        summary += _score_lines(data.labels, scored, regresses=source.regresses)
    write_predictions(command.output_path, rows, data.ids)
    if summary and not command.quiet:
        print("\n".join(summary))
    return data.notes


def _read_model(path: str) -> ModelFile:
    is_in_our_format = is_saved_model(path)
    model = fsvm.load(path) if is_in_our_format else read_libsvm_model(path, zero_based=True)
    return ModelFile(path, is_in_our_format, model, _core_of(model))


def _core_of(model: Model) -> Machine | Multiclass:
    """The SVM inside all the model's wrappers, whose support vectors show the columns it needs.

    A multiclass model usually keeps one set of support vectors for all its machines. If its parts
    are `Separate` models instead, the first stands for them all.
    """
    inner = innermost(model)
    if isinstance(inner, Multiclass) and isinstance(inner.parts, Separate):
        return _core_of(inner.models[0])
    assert isinstance(inner, Machine | Multiclass)
    return inner


def _uncalibrated(model: Model) -> Model:
    """The model without its calibration, but with every other wrapper, such as standardising.

    Without -b 1, svm-predict goes by the machines' votes even if the model has probabilities. The
    most probable class can differ from that.
    """
    if not isinstance(model, Wrapper):
        return model
    inner = _uncalibrated(model.model)
    return inner if isinstance(model, Calibrated) else replace(model, model=inner)


def _noise_line(source: ModelFile) -> str:
    """What -b 1 gives for a regression: the distribution of its errors."""
    scale = noise_scale_of(source.model)
    if scale is None:
        raise ValueError(f"{source.path} has no model of its noise; train it with -b 1")
    return f"target = prediction + Laplace noise, sigma={scale:g}"


def _require_ranges(source: ModelFile) -> None:
    """Raise ValueError unless the model can answer --interval."""
    if not source.regresses:
        raise ValueError(f"--interval is for regression, but {source.path} is not a regression")
    if not source.is_in_our_format:
        raise ValueError(
            f"{source.path} is in LIBSVM's format, which holds no ranges; train with --conformal"
        )
    if not has_ranges(source.model):
        raise ValueError(f"{source.path} has no ranges; train it with --conformal")


def _rows_with_ranges(
    model: Model, points: Points, predicted: Array, coverage: float
) -> list[list[object]]:
    """A heading, then each prediction with the low and the high end of its range."""
    low, high = fsvm.interval(model, points, coverage=coverage)
    return [list(RANGES_HEADING), *np.column_stack([predicted, low, high]).tolist()]


def _rows_with_probabilities(
    source: ModelFile, points: Points, predicted: Array
) -> list[list[object]]:
    """A heading that lists the classes, then each prediction with a probability for each class."""
    classes = source.classes
    if classes is None or not has_probabilities(source.model):
        raise ValueError(f"{source.path} has no probabilities; train it with -b 1")
    if source.is_in_our_format:
        order = np.arange(len(classes))
    else:
        assert isinstance(source.core, Machine | OneVsOne)
        # svm-predict lists the classes in the model file's order, which need not be sorted.
        order = class_order(source.core)
    probabilities = fsvm.probability(source.model, points)[:, order]
    heading = ["labels", *classes[order].tolist()]
    body = [
        [prediction, *map(_to_six_digits, row)]
        for prediction, row in zip(predicted.tolist(), probabilities.tolist(), strict=True)
    ]
    return [heading, *body]


def _to_six_digits(probability: float) -> float:
    """The probability, rounded as svm-predict prints it."""
    return float(f"{probability:g}")


def _score_lines(truth: Array, predicted: Array, *, regresses: bool) -> list[str]:
    """The lines in which svm-predict reports how well the predictions match the file's labels."""
    if regresses:
        scores = regression_scores(truth, predicted)
        return [f"{name} = {value:g} (regression)" for name, value in scores.items()]
    # Labels are compared as text, because the file's may be read as another type than the model's.
    pairs = zip(truth.tolist(), predicted.tolist(), strict=True)
    right = sum(1 for label, prediction in pairs if as_text(label) == as_text(prediction))
    return [f"Accuracy = {100 * right / len(truth):g}% ({right}/{len(truth)}) (classification)"]
