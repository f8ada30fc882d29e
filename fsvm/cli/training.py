"""`fsvm train`, which writes a model, or with -v cross-validates, as svm-train does."""

import re
import sys
from dataclasses import replace
from math import nextafter
from pathlib import Path

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm._base.files import read_text, write_text
from fsvm.cli.commands import TrainCommand
from fsvm.cli.inputs import naming_lines
from fsvm.cli.learners import PROBABILITY_FOLDS, learner_for, shows_progress
from fsvm.cli.noise import with_noise_scale
from fsvm.cli.outputs import check_output
from fsvm.cli.preparing import TrainingSet, read_training_set, usable_folds
from fsvm.cli.record import record_line
from fsvm.cli.scores import class_rate_lines, default_positive, evidence_for, regression_scores
from fsvm.io.libsvm.model_writing import model_text
from fsvm.io.saved.saving import MANIFEST, is_saved_model, write_model
from fsvm.layers.calibrated import CALIBRATED
from fsvm.layers.layered import Layered
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.model import LearnerLike, Model, classes_of, report_of

# To help in choosing a threshold, -v gives those that would catch these shares of a class.
SHARES_TO_CATCH = (0.5, 0.75, 0.9)
# LIBSVM leaves errors beyond this many standard deviations out of its estimate of the noise.
OUTLIER_DEVIATIONS = 5
# The manifest is the first member of a model's zip file, so it begins within this many bytes.
ZIP_HEADER_BYTES = 100


def train(command: TrainCommand) -> tuple[str, ...]:
    """Run the command, and give its notes for the user."""
    is_scored = command.folds is not None
    training_set = read_training_set(command.data, command.training, is_scored=is_scored)
    progress = shows_progress(quiet=command.quiet)
    learner = learner_for(training_set, progress=progress)
    with naming_lines(training_set.rows):
        if command.folds is None:
            lines = _train_and_write(command, training_set, learner)
            shown = [] if command.quiet else lines
        else:
            details, scores = _cross_validate(training_set, learner, command.folds, progress)
            # LIBSVM's lines are the last, and with -q the only ones, since scripts look there.
            shown = scores if command.quiet else details + scores
    for line in shown:
        print(line)
    return training_set.notes


def _cross_validate(
    training_set: TrainingSet, learner: LearnerLike, folds: int, progress: bool
) -> tuple[list[str], list[str]]:
    """Our own lines and LIBSVM's, which both score all the held-out predictions together."""
    svm_type = training_set.options.svm_type
    labels = training_set.labels
    classes, class_sizes = np.unique(labels, return_counts=True)
    # Two classes' decisions give the predictions too, so one fit for each fold is enough.
    has_decisions = svm_type.classifies and len(classes) == 2 and class_sizes.min() > 1
    outputs = fsvm.cross_predict(
        learner,
        training_set.points,
        labels,
        folds=usable_folds(folds, labels),
        using=fsvm.decision if has_decisions else fsvm.predict,
        progress=progress,
    )
    if svm_type.regresses:
        scores = regression_scores(labels, outputs)
        return [], [f"Cross Validation {name} = {value:g}" for name, value in scores.items()]
    predicted = np.where(outputs > 0, classes[1], classes[0]) if has_decisions else outputs
    details = []
    if svm_type.classifies:
        details.append(f"Majority class accuracy = {100 * class_sizes.max() / len(labels):g}%")
    if training_set.rows.is_table:
        details += class_rate_lines(labels, predicted)
        if has_decisions:
            details += _threshold_lines(labels, outputs, bool(training_set.options.probabilities))
    if has_decisions:
        details.append(f"AUC = {fsvm.roc_auc(labels, outputs):g}")
    return details, [f"Cross Validation Accuracy = {100 * fsvm.accuracy(labels, predicted):g}%"]


def _threshold_lines(labels: Array, decisions: Array, are_log_odds: bool) -> list[str]:
    """A few values for `predict --threshold`, each with the rate of both classes there."""
    positive = default_positive(labels)
    assert positive is not None
    classes = np.unique(labels)
    is_positive = labels == classes[positive]
    evidence = evidence_for(positive, decisions, are_log_odds=are_log_odds)
    lines = []
    for share in SHARES_TO_CATCH:
        # It is rounded first, so that the rates are those of the threshold that is printed.
        threshold = float(f"{np.quantile(evidence[is_positive], 1 - share):.6g}")
        is_flagged = evidence > threshold
        lines.append(
            f"--threshold {threshold:g} flags {is_flagged[is_positive].mean():.1%} of "
            f"{classes[positive]}, and {is_flagged[~is_positive].mean():.1%} of "
            f"{classes[1 - positive]}"
        )
    return lines


def _train_and_write(
    command: TrainCommand, training_set: TrainingSet, learner: LearnerLike
) -> list[str]:
    """Write the model, and give the lines that describe it."""
    path = command.model_path or f"{Path(command.data.path).name}.model"
    check_output(path, kind="a model", is_own_kind=_is_model, inputs=[command.data.path])
    options = training_set.options
    model = learner(training_set.points, training_set.rows.labels)
    if options.probabilities and options.svm_type.regresses:
        model = with_noise_scale(model, _noise_scale(learner, training_set))
    _write_model(model, path, training_set)
    report = report_of(model)
    assert report is not None
    return [str(model), f"pivots = {report.pivots}, dual objective = {report.objective:.6f}"]


def _is_model(path: Path) -> bool:
    """Whether a file is a model in either format, and not just any zip file."""
    if not is_saved_model(path):
        return bool(re.match(r"svm_type \w+\s+kernel_type ", read_text(path)))
    with path.open("rb") as file:
        beginning = file.read(ZIP_HEADER_BYTES)
    return MANIFEST.encode() + b'{"format": "fsvm"' in beginning


def _noise_scale(learner: LearnerLike, training_set: TrainingSet) -> float:
    """The scale σ of a Laplace distribution fitted to the held-out errors, as LIBSVM's -b 1 has it.

    The most likely σ is the mean absolute error, and the standard deviation is then √2·σ.
    """
    targets = training_set.labels
    folds = min(PROBABILITY_FOLDS, len(targets))
    predicted = fsvm.cross_predict(learner, training_set.points, targets, folds=folds)
    errors = np.abs(targets - predicted)
    cutoff = OUTLIER_DEVIATIONS * 2**0.5 * errors.mean()
    return float(errors[errors <= cutoff].mean())


def _write_model(model: Model, path: str, training_set: TrainingSet) -> None:
    """Write the model in LIBSVM's format; or in ours, with a word on why."""
    labels = training_set.rows.labels
    record = training_set.rows.record
    if record is not None:
        positive = default_positive(labels) if labels is not None else None
        # The model knows its columns' names, and a zip file's comment has room for little.
        record = record._replace(names=(), positive=positive)
    if reason := training_set.beyond_libsvm:
        write_model(model, path, record_line(record))
        message = f"{path} is in fsvm's format, for LIBSVM's cannot hold {reason}"
        print(f"fsvm: {message}", file=sys.stderr)
        return
    if labels is not None:
        model = _with_libsvm_class_order(model, labels)
    write_text(path, model_text(model, zero_based=True) + record_line(record))


def _with_libsvm_class_order(model: Model, labels: Array) -> Model:
    """The model that lists its classes, and so settles ties, as svm-train's would.

    LIBSVM lists classes as they first appear, but 1 before −1. A tie goes to the class that is
    listed earlier, except that a decision of exactly 0 between two goes to the later.
    """
    if isinstance(model, Layered) and model.step is CALIBRATED:
        return replace(model, inner=_with_libsvm_class_order(model.inner, labels))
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
