"""`fsvm train`."""

import sys
from argparse import Namespace
from dataclasses import replace
from math import nextafter
from pathlib import Path
from typing import Any

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm._base.files import write_text
from fsvm._base.matrices import dense, is_sparse
from fsvm.cli.expression import parse_kernel
from fsvm.cli.few_classes import AnyClasses
from fsvm.cli.inputs import by_index, by_position, read_data
from fsvm.cli.outputs import checked_output, is_model, note_line
from fsvm.cli.scores import regression_scores
from fsvm.combinators.calibrated import Calibrated, CalibratedLearner
from fsvm.combinators.one_vs_one import OneVsOne
from fsvm.io.cells import number
from fsvm.io.libsvm_model import (
    KERNELS,
    are_integers,
    kernel_name,
    libsvm_kernel,
    model_text,
)
from fsvm.io.saving import write_model
from fsvm.kernels.kernel import Kernel
from fsvm.points.kinds import Kind, kinds_of
from fsvm.points.labels import LabelKind, kind_of_labels
from fsvm.points.layouts import layout_of
from fsvm.points.table import Table
from fsvm.selection.validation import held_out_predictions
from fsvm.training.data import Data, as_data

C_SVC, NU_SVC, ONE_CLASS, SVR, NU_SVR = range(5)
PRECOMPUTED = 4
DEFAULTS = 2, 3, 0, 0  # of -t, -d, -g and -r


def _needs_our_format(options: Namespace, points: Any, labels: Any) -> str | None:
    """What a LIBSVM model file could not hold, if anything."""
    if options.auto:
        return "a tuned kernel"
    if options.kernel and kernel_name(parse_kernel(options.kernel)) is None:
        return "this kernel"
    if options.standardize:
        return "standardisation"
    if options.impute:
        return "the medians that fill gaps"
    if options.categories:
        return "categories"
    if options.s in (C_SVC, NU_SVC) and labels is not None and not are_integers(labels):
        return "labels that are not integers"
    return "column names" if isinstance(points, Table) else None


def _by_kind(points: Any) -> tuple[list[Any], list[Any]]:
    """The keys of the columns that hold numbers, and of those that hold text or booleans."""
    if layout_of(points).leaves_out_zeros:
        return [], []
    kinds = kinds_of(points)
    numeric = [key for key, kind in kinds.items() if kind is Kind.AMOUNTS]
    return numeric, [key for key in kinds if key not in numeric]


def _kernel(options: Namespace) -> Kernel:
    if options.kernel:
        return parse_kernel(options.kernel)
    kernel = libsvm_kernel(list(KERNELS)[options.t], options.d, options.g, options.r)
    if not options.categories:
        return kernel
    levels = fsvm.overlap.on(fsvm.columns(options.categories))
    return kernel.on(fsvm.columns(options.numeric)) + levels if options.numeric else levels


def prepared(options: Namespace) -> tuple[Data, str | None]:
    """The data, and why it needs fsvm's format. It fills in the default gamma."""
    if options.auto and (
        options.kernel or (options.t, options.d, options.g, options.r) != DEFAULTS
    ):
        raise ValueError("--auto chooses the kernel, so leave out --kernel, -t, -d, -g and -r")
    if options.auto and options.s not in (C_SVC, SVR):
        raise ValueError("--auto needs -s 0 to classify, or -s 3 for regression")
    unlabelled = options.s == ONE_CLASS and options.v is None
    kernel = parse_kernel(options.kernel) if options.kernel else None
    points, labels = read_data(options, None if unlabelled else -1, kernel)
    if options.auto and options.s == C_SVC and kind_of_labels(labels) is not LabelKind.CLASSES:
        raise ValueError("the labels look like amounts, not classes; for regression, add -s 3")
    options.numeric, options.categories = ([], []) if options.kernel else _by_kind(points)
    if options.categories and not options.auto:
        options.notes.append(f"columns {options.categories} were taken as categories")
    if options.kernel and (options.t, options.d, options.g, options.r) != DEFAULTS:
        raise ValueError("--kernel states the whole kernel, so leave out -t, -d, -g and -r")
    options.g = options.g or 1 / max(
        points.shape[1] - is_sparse(points) - len(options.categories), 1
    )
    reason = _needs_our_format(options, points, labels)
    if options.t == PRECOMPUTED and not options.kernel:
        serials = dense(points[:, [0]]).ravel() if is_sparse(points) and not reason else np.zeros(1)
        if ((serials < 1) | (serials >= points.shape[1]) | (serials % 1 != 0)).any():
            raise ValueError(
                "-t 4 needs a LIBSVM file whose lines begin: integer label, 0:serial number"
            )
    points = by_position(points, options.data) if reason else by_index(points)
    data = as_data(points, labels)
    if options.v is not None and options.v > len(data) > 1:
        warn(f"there are only {len(data)} rows, so each is left out in turn")
        options.v = len(data)
    return data, reason


def learner_for(options: Namespace, labels: Any) -> fsvm.Learner[Any]:
    common: dict[str, Any] = {
        "tolerance": options.e,
        "cache_mb": options.m,
        "progress": shows_bar(options),
    }
    if options.s in (C_SVC, NU_SVC):
        common["class_weight"] = _class_weights(options.w, labels)
    learners: list[tuple[Any, dict[str, float]]] = [
        (fsvm.svc, {"C": options.c}),
        (fsvm.nu_svc, {"nu": options.n}),
        (fsvm.one_class, {"nu": options.n}),
        (fsvm.svr, {"C": options.c, "epsilon": options.p}),
        (fsvm.nu_svr, {"C": options.c, "nu": options.n}),
    ]
    make, settings = learners[options.s]
    if options.b and options.s == ONE_CLASS:
        raise ValueError("one-class models have no probabilities; leave out -b 1")

    def task(kernel: Kernel) -> fsvm.Learner[Any]:
        plain: fsvm.Learner[Any] = make(kernel, **settings, **common)
        if options.b and options.s in (C_SVC, NU_SVC):
            return CalibratedLearner(plain, folds=5, seed=0, takes_lone_points=True)
        return plain

    if options.auto:  # which standardises and fills gaps anyway
        learner = fsvm.automatic(task, progress=shows_bar(options))
    else:
        learner = task(_kernel(options))
        learner = fsvm.standardized(learner) if options.standardize else learner
        learner = fsvm.imputed(learner) if options.impute else learner
    if options.s in (C_SVC, NU_SVC) and labels is not None:
        sizes = np.unique(labels, return_counts=True)[1]
        if len(sizes) == 1:
            warn("the data has only one class, so the model always predicts it")
        return AnyClasses(learner) if len(sizes) == 1 or sizes.min() == 1 else learner
    return learner


def _class_weights(given: list[list[str]], labels: Array | None) -> dict[Any, float] | None:
    if not given or labels is None:
        return None
    weights: dict[Any, float] = {}
    for name, weight in given:
        label = name.strip() if labels.dtype.kind == "U" else number(name.strip(), ".")
        if label in set(labels.tolist()):
            weights[label] = weights.get(label, 1.0) * float(weight)
        else:
            warn(f"-w names the class {name.strip()}, which is not in the data")
    return weights


def shows_bar(options: Namespace) -> bool:
    return sys.stderr.isatty() and not options.q


def _in_order_seen(model: Any, labels: Array) -> Any:
    """LIBSVM lists classes as they first appear, but 1 before −1, and settles ties by that list."""
    if isinstance(model, Calibrated):
        return replace(model, model=_in_order_seen(model.model, labels))
    if model.classes is None or model.classes.tolist() == [-1, 1] or len(model.classes) == 1:
        return model
    order = np.argsort(np.unique(labels, return_index=True)[1])
    if isinstance(model, OneVsOne):
        return replace(model, order=order)
    return model if order[0] else replace(model, threshold=nextafter(0, -1))


def _with_noise(model: Any, learner: fsvm.Learner[Any], data: Data) -> Any:
    """A regression model with the Laplace scale of its held-out errors, as LIBSVM's -b 1 has it."""
    misses = np.abs(data.targets - held_out_predictions(learner, data, min(5, len(data)), False))
    return replace(model, noise_scale=float(misses[misses <= 5 * 2**0.5 * misses.mean()].mean()))


def train(options: Namespace) -> None:
    data, reason = prepared(options)
    learner = learner_for(options, data.given_targets)
    if options.v is not None:
        predicted = held_out_predictions(learner, data, options.v, shows_bar(options))
        if options.s in (SVR, NU_SVR):
            for name, value in regression_scores(data.targets, predicted).items():
                print(f"Cross Validation {name} = {value:g}")
        else:
            print(f"Cross Validation Accuracy = {100 * fsvm.accuracy(data.targets, predicted):g}%")
        return
    name = options.model or f"{Path(options.data).name}.model"
    path = checked_output(name, "a model", is_model, [options.data])
    model = learner(data.points, data.given_targets)
    is_wrapped = options.standardize or options.impute or options.auto
    if options.b and options.s in (SVR, NU_SVR) and not is_wrapped:
        model = _with_noise(model, learner, data)
    if reason:
        # The model knows its columns' names, and a zip file's comment has room for little.
        write_model(model, path, note_line(options.columns and {**options.columns, "names": []}))
        print(
            f"fsvm: {path} is in fsvm's format, for LIBSVM's cannot hold {reason}", file=sys.stderr
        )
    else:
        ordered = model if data.given_targets is None else _in_order_seen(model, data.targets)
        write_text(path, model_text(ordered, zero_based=True) + note_line(options.columns))
    if not options.q:
        report = model.report
        print(f"{model}\npivots = {report.pivots}, dual objective = {report.objective:.6f}")
