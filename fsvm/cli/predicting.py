"""`fsvm predict`."""

import csv
import io
import re
from argparse import Namespace
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm._base.files import read_text, write_text
from fsvm.cli.inputs import by_index, by_position, is_named_as_table, read_like
from fsvm.cli.outputs import checked_output, noted_columns
from fsvm.cli.scores import regression_scores
from fsvm.combinators.calibrated import Calibrated
from fsvm.io.cells import number
from fsvm.io.libsvm_data import exact
from fsvm.io.libsvm_layout import class_order
from fsvm.io.libsvm_model import read_libsvm_model
from fsvm.io.saving import is_saved_model
from fsvm.models.model import innermost
from fsvm.models.wrapper import Wrapper
from fsvm.points.table import Table


def _first_bank(model: Any) -> Any:
    """The first machine, or set of machines that share their vectors, inside the model."""
    inner = innermost(model)
    return inner if hasattr(inner, "support_vectors") else _first_bank(inner.models[0])


def _uncalibrated(model: Any) -> Any:
    """The model that votes, as svm-predict does without -b 1."""
    if not isinstance(model, Wrapper):
        return model
    inner = _uncalibrated(model.model)
    return inner if isinstance(model, Calibrated) else replace(model, model=inner)


def _columns(vectors: Any, ours: bool) -> Table | int:
    """The model's named columns, or their number. In LIBSVM's format, index 0 is no feature."""
    return vectors if isinstance(vectors, Table) else prod(vectors.shape[1:]) - (not ours)


def _text(label: Any) -> str:
    return exact(label) if isinstance(label, float) else str(label)


def _write(path: str, rows: list[list[Any]]) -> None:
    """Cells with spaces between, or as a table, where a ' stops text from being a formula."""
    is_table, buffer = is_named_as_table(path), io.StringIO()

    def cell(value: Any) -> str:
        risky = is_table and isinstance(value, str) and re.match(r"\s*[-=+@]|[\t\r]", value)
        return f"'{value}" if risky else _text(value)

    delimiter = " " if len(rows[0]) > 1 and not is_table else "\t"
    delimiter = "," if ".csv" in map(str.lower, Path(path).suffixes) else delimiter
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerows(
        map(cell, row) for row in rows
    )
    write_text(path, buffer.getvalue())


def _holds_predictions(classes: Array | None, path: Path) -> bool:
    """Whether a file has probabilities, or one number or label on each line."""
    lines = [line.strip('"').removeprefix("'") for line in read_text(path).splitlines()]
    if not lines or (len(lines) > 1 and re.match("labels[ ,\t]", lines[0])):
        return True
    labels = set(lines) - set(map(_text, [] if classes is None else classes.tolist()))
    others = {label for label in labels if number(label, ".") is None or " " in label}
    return not others or (
        2 * len(set(lines)) <= len(lines) and not re.search("[,;:\t]", "".join(others))
    )


def _scores(truth: Array, predicted: Array, regresses: bool) -> list[str]:
    if regresses:
        scores = regression_scores(truth, predicted)
        return [f"{name} = {value:g} (regression)" for name, value in scores.items()]
    pairs = zip(truth.tolist(), predicted.tolist(), strict=True)
    right = sum(_text(true) == _text(guess) for true, guess in pairs)
    return [f"Accuracy = {100 * right / len(truth):g}% ({right}/{len(truth)}) (classification)"]


def predict(options: Namespace) -> None:
    ours = is_saved_model(options.model)
    model = fsvm.load(options.model) if ours else read_libsvm_model(options.model, zero_based=True)
    bank = _first_bank(model)
    is_own = partial(_holds_predictions, model.classes)
    checked_output(options.output, "a list of predictions", is_own, [options.data, options.model])
    if options.b and getattr(bank, "task", "") == "one_class":
        raise ValueError("one-class models have no probabilities; leave out -b 1")
    known, noted = _columns(bank.support_vectors, ours), noted_columns(options.model)
    points, truth = read_like(options, known, model.classes, noted)
    points = by_position(points, options.data) if ours else by_index(points)
    regresses, lines = getattr(bank, "task", "").endswith("svr"), []
    if options.b and regresses and bank.noise_scale is None:
        raise ValueError(f"{options.model} has no model of its noise; train it with -b 1")
    predicted = fsvm.predict(model if options.b else _uncalibrated(model), points)
    rows = [[label] for label in predicted.tolist()]
    if options.b and regresses:
        lines.append(f"target = prediction + Laplace noise, sigma={bank.noise_scale:g}")
    elif options.b:
        if not any(isinstance(layer, Calibrated) for layer in model.layers()):
            raise ValueError(f"{options.model} has no probabilities; train it with -b 1")
        order = np.arange(len(model.classes)) if ours else class_order(bank)
        chances = fsvm.probability(model, points)[:, order].tolist()
        rows = [
            [*row, *(float(f"{p:g}") for p in ps)] for row, ps in zip(rows, chances, strict=True)
        ]
        rows.insert(0, ["labels", *model.classes[order].tolist()])
    if truth is not None:
        lines += _scores(truth, predicted, regresses)
    _write(options.output, rows)
    if lines and not options.q:
        print("\n".join(lines))
