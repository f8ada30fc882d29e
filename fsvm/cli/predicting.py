"""`fsvm predict`, which takes a model in either format, and reports as svm-predict does."""

from math import prod
from pathlib import Path

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm._base.files import read_text, write_text
from fsvm.cli.columns import Needs
from fsvm.cli.commands import PredictCommand
from fsvm.cli.inputs import Rows, naming_lines, read_as_needed
from fsvm.cli.noise import noise_scale_of
from fsvm.cli.outputs import backed_up, check_output, is_list_of_scores
from fsvm.cli.prediction_files import (
    RANGES_HEADING,
    as_text,
    holds_predictions,
    predictions_text,
)
from fsvm.cli.record import Record, read_record
from fsvm.cli.scores import class_named, class_rate_lines, evidence_for, regression_scores
from fsvm.io.libsvm.layout import class_order
from fsvm.io.libsvm.model_reading import read_libsvm_model
from fsvm.io.saved.saving import is_saved_model
from fsvm.layers.imputed import IMPUTED
from fsvm.layers.layer import kind_of_model
from fsvm.layers.layered import innermost
from fsvm.layers.questions import find, has_output, has_probabilities
from fsvm.points.conversions import columns_of
from fsvm.points.forms import Points
from fsvm.points.table import Table
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.many_classes.parts import Separate
from fsvm.svm.model import Model, classes_of

# A one-class model answers with these, for an outlier and an inlier.
ONE_CLASS_ANSWERS = np.array([-1, 1])


def predict(command: PredictCommand) -> tuple[str, ...]:
    """Run the command, and give its notes for the user."""
    path = command.model_path
    is_in_our_format = is_saved_model(path)
    model = fsvm.load(path) if is_in_our_format else read_libsvm_model(path, zero_based=True)
    _check_flags(command, model, is_in_our_format=is_in_our_format)
    if not is_in_our_format and not command.probabilities and command.threshold is None:
        # Without -b 1, svm-predict goes by the machines' votes even if the model has probabilities.
        model = innermost(model)
    record = read_record(path)
    rows = read_as_needed(command.data, _needs_of(model, record, is_in_our_format=is_in_our_format))
    notes = rows.notes

    with naming_lines(rows):
        points = rows.by_position() if is_in_our_format else rows.by_index()
        if command.threshold is None:
            predicted = fsvm.predict(model, points)
        else:
            predicted, note = _above_threshold(command, command.threshold, model, record, points)
            notes += (note,)
        table = _table(command, model, points, predicted, is_in_our_format=is_in_our_format)
        summary = [] if command.quiet else _summary(command, model, rows, points, predicted)
    notes += _write(command, model, rows, predictions_text(command.output_path, table, rows.ids))
    for line in summary:
        print(line)
    return notes


def _answers_of(model: Model) -> Array | None:
    """The labels that the model answers with, or None if it is a regression."""
    return ONE_CLASS_ANSWERS if kind_of_model(model) == "one_class" else classes_of(model)


def _check_flags(command: PredictCommand, model: Model, *, is_in_our_format: bool) -> None:
    """Raise ValueError if the flags ask for what this model cannot give."""
    path = command.model_path
    answers = _answers_of(model)
    if command.probabilities:
        if answers is ONE_CLASS_ANSWERS:
            raise ValueError("one-class models have no probabilities; leave out -b 1")
        if answers is None and noise_scale_of(model) is None:
            raise ValueError(f"{path} has no model of its noise; train it with -b 1")
        if answers is not None and not has_probabilities(model):
            raise ValueError(f"{path} has no probabilities; train it with -b 1")
    if command.coverage is not None:
        if answers is not None:
            raise ValueError(f"--interval is for regression, but {path} is not a regression")
        if not has_output(model, "interval"):
            fault = "has no ranges" if is_in_our_format else "is in LIBSVM's format, with no ranges"
            raise ValueError(f"{path} {fault}; train it with --conformal")
    if command.threshold is None and command.positive is not None:
        raise ValueError("--positive names the class for --threshold, so give that too")


def _needs_of(model: Model, record: Record | None, *, is_in_our_format: bool) -> Needs:
    """The columns that the model needs, as its support vectors show them."""
    core = innermost(model)
    if isinstance(core, Multiclass) and isinstance(core.parts, Separate):
        # These parts share no support vectors, so the first stands for them all.
        part_needs = _needs_of(core.models[0], record, is_in_our_format=is_in_our_format)
        return part_needs._replace(classes=classes_of(model))
    vectors: Points = getattr(model, "support_vectors")  # noqa: B009
    if not is_in_our_format:
        # The column for index 0 is no feature.
        width = vectors.shape[1] - 1 if record is None else record.width
        return Needs(keys=tuple(range(width)), classes=classes_of(model), record=record)
    # A table's key is None for a column that the kernel never reads, and the model did not keep.
    keys = vectors.names if isinstance(vectors, Table) else tuple(range(prod(vectors.shape[1:])))
    may_hold_text = isinstance(vectors, Table) or (
        isinstance(vectors, np.ndarray) and vectors.dtype.kind in "OU"
    )
    cells = columns_of(vectors) if may_hold_text else {}
    texts = {key for key, column in cells.items() if any(isinstance(x, str) for x in column)}
    imputes = find(IMPUTED, model) is not None
    reads_only_texts = texts >= set(keys) - {None}
    return Needs(
        keys=keys,
        texts=frozenset(texts),
        classes=classes_of(model),
        record=record,
        # To `overlap`, being missing is one more level.
        fills_gaps=imputes or reads_only_texts,
    )


def _above_threshold(
    command: PredictCommand, threshold: float, model: Model, record: Record | None, points: Points
) -> tuple[Array, str]:
    """The answers by --threshold, and a note of what it was taken to mean."""
    classes = _answers_of(model)
    if classes is None or len(classes) != 2:
        raise ValueError("--threshold needs a model of two classes, or a one-class model")
    is_probability = has_probabilities(model)
    if not np.isfinite(threshold) or (is_probability and not 0 < threshold < 1):
        allowed = "a probability, between 0 and 1" if is_probability else "a finite number"
        raise ValueError(f"for this model, --threshold is {allowed}")
    if command.positive is not None:
        positive = classes.tolist().index(class_named(command.positive, classes, flag="--positive"))
    else:
        positive = 1 if record is None or record.positive is None else record.positive
    evidence = evidence_for(positive, fsvm.decision(model, points), are_log_odds=is_probability)
    note = (
        f"the answer is {classes[positive]} where its "
        f"{'probability' if is_probability else 'decision'} is above {threshold:g}; "
        "--positive chooses the class"
    )
    return classes[np.where(evidence > threshold, positive, 1 - positive)], note


def _table(
    command: PredictCommand,
    model: Model,
    points: Points,
    predicted: Array,
    *,
    is_in_our_format: bool,
) -> list[list[object]]:
    """The rows to write: each prediction, with any range or probabilities under a heading."""
    classes = classes_of(model)
    if command.coverage is not None:
        low, high = fsvm.interval(model, points, coverage=command.coverage)
        return [list(RANGES_HEADING), *np.column_stack([predicted, low, high]).tolist()]
    if not command.probabilities or classes is None:
        return [[prediction] for prediction in predicted.tolist()]
    order = np.arange(len(classes))
    if not is_in_our_format:
        core = innermost(model)
        assert isinstance(core, Machine | OneVsOne)
        # svm-predict lists the classes in the model file's order, which need not be sorted.
        order = class_order(core)
    probabilities = fsvm.probability(model, points)[:, order].tolist()
    # It prints six digits of each probability.
    body = [
        [prediction, *(float(f"{each:g}") for each in row)]
        for prediction, row in zip(predicted.tolist(), probabilities, strict=True)
    ]
    return [["labels", *classes[order].tolist()], *body]


def _summary(
    command: PredictCommand, model: Model, rows: Rows, points: Points, predicted: Array
) -> list[str]:
    """How well the predictions match the file's labels. svm-predict's own lines come first."""
    answers = _answers_of(model)
    lines = []
    if answers is None and command.probabilities:
        lines.append(f"target = prediction + Laplace noise, sigma={noise_scale_of(model):g}")
    if rows.labels is None:
        return lines
    scored = slice(None) if rows.is_labelled is None else rows.is_labelled
    if answers is None:
        scores = regression_scores(rows.labels, predicted[scored])
        return lines + [f"{name} = {value:g} (regression)" for name, value in scores.items()]
    # Labels are compared as text, because the file's may be read as another type than the model's.
    truth, said = _as_texts(rows.labels), _as_texts(predicted[scored])
    right = np.count_nonzero(truth == said)
    lines = [f"Accuracy = {100 * right / len(truth):g}% ({right}/{len(truth)}) (classification)"]
    if rows.is_table:
        lines += class_rate_lines(truth, said)
        names = _as_texts(answers)
        if len(names) > 1 and set(truth) == set(names):
            places = np.argmax(truth[:, None] == names, axis=1)
            lines.append(f"AUC = {fsvm.roc_auc(places, fsvm.decision(model, points)[scored]):g}")
    return lines


def _as_texts(labels: Array) -> Array:
    return np.array([as_text(label) for label in labels.tolist()])


def _write(command: PredictCommand, model: Model, rows: Rows, text: str) -> tuple[str, ...]:
    """Write the answers, and give any note. Nothing that may be the user's own is lost."""
    output = command.output_path
    count = rows.points.shape[0]

    def is_certainly_ours(path: Path) -> bool:
        # By custom, the answers for `data` go to data.out, where `grid` also lists its scores.
        return read_text(path) == text or is_list_of_scores(path)

    def looks_like_ours(path: Path) -> bool:
        answers = _answers_of(model)
        return is_certainly_ours(path) or holds_predictions(
            path, answers, count=count, ids=rows.ids
        )

    kind = f"this model's answers for these {count} rows"
    inputs = [command.data.path, command.model_path]
    check_output(output, kind=kind, is_own_kind=looks_like_ours, inputs=inputs)
    # An earlier model's answers cannot be told from a list of the true ones, so they are kept.
    backup = backed_up(output, unless=is_certainly_ours)
    write_text(output, text)
    return () if backup is None else (f"the answers that {output} held are kept in {backup}",)
