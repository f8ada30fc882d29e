"""`fsvm train`, which writes a model, or with -v cross-validates, as svm-train does.

Terms:
    machine: One trained SVM, with a single decision function.
    pivot: One step of the solver.
    record: What a model file remembers of the columns of the table it was trained on.
    notes: The guesses that a command made, which are printed once it has succeeded.
"""

import sys
from dataclasses import replace
from math import nextafter
from pathlib import Path

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm._base.files import read_text, write_text
from fsvm.cli.column_record import record_line
from fsvm.cli.commands import TrainCommand
from fsvm.cli.inputs import open_data
from fsvm.cli.learners import PROBABILITY_FOLDS, learner_for, shows_progress
from fsvm.cli.noise import with_noise_scale
from fsvm.cli.outputs import checked_output
from fsvm.cli.preparing import (
    TrainingSet,
    check_auto,
    check_regression_flags,
    own_kernel_of,
    read_training_set,
    usable_folds,
)
from fsvm.cli.scores import regression_scores
from fsvm.cli.two_classes import held_out_with_decisions
from fsvm.io.libsvm.model_writing import model_text
from fsvm.io.saved.saving import MANIFEST, is_saved_model, write_model
from fsvm.layers.calibrated import Calibrated
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.model import Model, classes_of, report_of

# LIBSVM leaves errors beyond this many standard deviations out of its estimate of the noise.
OUTLIER_DEVIATIONS = 5
# The manifest is the first member of a model's zip file, so it begins within this many bytes.
ZIP_HEADER_BYTES = 100


def train(command: TrainCommand) -> tuple[str, ...]:
    """Run the command, and give its notes for the user."""
    options = command.training
    check_auto(options)
    check_regression_flags(options)
    own_kernel = own_kernel_of(options)
    with open_data(command.data) as reader:
        is_scored = command.folds is not None
        training_set = read_training_set(reader, options, own_kernel, is_scored=is_scored)
        if command.folds is None:
            _train_and_write(command, training_set)
        else:
            _cross_validate(command, training_set, command.folds)
    return training_set.notes


def _cross_validate(command: TrainCommand, training_set: TrainingSet, folds: int) -> None:
    """Print the scores of all the held-out predictions together, as LIBSVM does.

    LIBSVM's line stays the last, and with -q the only one, since scripts look for it there.
    """
    data = training_set.data
    folds = usable_folds(folds, data)
    progress = shows_progress(quiet=command.quiet)
    learner = learner_for(command.training, training_set, progress=progress)
    svm_type = command.training.svm_type
    _, class_sizes = np.unique(data.targets, return_counts=True)
    auc = None
    if svm_type.classifies and len(class_sizes) == 2:
        predicted, decisions = held_out_with_decisions(learner, data, folds, progress=progress)
        auc = fsvm.roc_auc(data.targets, decisions)
    else:
        predicted = fsvm.cross_predict(
            learner, data.points, data.targets, folds=folds, progress=progress
        )
    if svm_type.regresses:
        for name, value in regression_scores(data.targets, predicted).items():
            print(f"Cross Validation {name} = {value:g}")
        return
    if svm_type.classifies and not command.quiet:
        print(f"Majority class accuracy = {100 * class_sizes.max() / len(data):g}%")
        if auc is not None:
            print(f"AUC = {auc:g}")
    print(f"Cross Validation Accuracy = {100 * fsvm.accuracy(data.targets, predicted):g}%")


def _train_and_write(command: TrainCommand, training_set: TrainingSet) -> None:
    data = training_set.data
    progress = shows_progress(quiet=command.quiet)
    learner = learner_for(command.training, training_set, progress=progress)
    path = checked_output(
        command.model_path, kind="a model", is_own_kind=_is_model, inputs=[command.data.path]
    )
    model = learner(data.points, data.given_targets)
    if command.training.probabilities and command.training.svm_type.regresses:
        model = with_noise_scale(model, _noise_scale(learner, data))
    if training_set.beyond_libsvm:
        _write_in_our_format(model, path, training_set)
    else:
        _write_in_libsvm_format(model, path, training_set)
    if not command.quiet:
        report = report_of(model)
        assert report is not None
        print(f"{model}\npivots = {report.pivots}, dual objective = {report.objective:.6f}")


def _is_model(path: Path) -> bool:
    """Whether a file is a model in either format, and not just any zip file."""
    if not is_saved_model(path):
        return read_text(path).startswith("svm_type")
    with path.open("rb") as file:
        beginning = file.read(ZIP_HEADER_BYTES)
    return MANIFEST.encode() + b'{"format": "fsvm"' in beginning


def _noise_scale(learner: Learner[Model], data: Data) -> float:
    """The scale σ of a Laplace distribution fitted to the held-out errors, as LIBSVM's -b 1 has it.

    The most likely σ is the mean absolute error, and the standard deviation is then √2·σ.
    """
    folds = min(PROBABILITY_FOLDS, len(data))
    predicted = fsvm.cross_predict(learner, data.points, data.targets, folds=folds)
    errors = np.abs(data.targets - predicted)
    cutoff = OUTLIER_DEVIATIONS * 2**0.5 * errors.mean()
    return float(errors[errors <= cutoff].mean())


def _write_in_our_format(model: Model, path: Path, training_set: TrainingSet) -> None:
    """Write a model that LIBSVM's format cannot hold, and tell the user why it cannot."""
    record = training_set.record
    if record is not None:
        # The model knows its columns' names, and a zip file's comment has room for little.
        record = replace(record, feature_names=())
    write_model(model, path, record_line(record))
    reason = training_set.beyond_libsvm
    print(f"fsvm: {path} is in fsvm's format, for LIBSVM's cannot hold {reason}", file=sys.stderr)


def _write_in_libsvm_format(model: Model, path: Path, training_set: TrainingSet) -> None:
    labels = training_set.data.given_targets
    if labels is not None:
        model = _with_libsvm_class_order(model, labels)
    write_text(path, model_text(model, zero_based=True) + record_line(training_set.record))


def _with_libsvm_class_order(model: Model, labels: Array) -> Model:
    """The model that lists its classes, and so settles ties, as svm-train's would.

    LIBSVM lists classes as they first appear, but 1 before −1. A tie goes to the class that is
    listed earlier, except that a decision of exactly 0 between two goes to the later.
    """
    if isinstance(model, Calibrated):
        return replace(model, model=_with_libsvm_class_order(model.model, labels))
    classes = classes_of(model)
    if classes is None or len(classes) == 1 or classes.tolist() == [-1, 1]:
        return model
    _, first_rows = np.unique(labels, return_index=True)
    # These are positions among the sorted classes, in the order of their first appearance.
    order = np.argsort(first_rows)
    if isinstance(model, OneVsOne):
        return replace(model, order=order)
    assert isinstance(model, Machine)
    larger_label_is_first = order[0] == 1
    if larger_label_is_first:
        # LIBSVM then gives a decision of 0 to the smaller label, as fsvm does already.
        return model
    # With a threshold just below 0, a decision of 0 means the larger label.
    return replace(model, threshold=nextafter(0, -1))
