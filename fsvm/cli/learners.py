"""The library's learner for the options of `train` or `grid`."""

import sys
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

import fsvm
from fsvm._base.errors import warn
from fsvm.cli.commands import SvmType
from fsvm.cli.expression import parse_kernel
from fsvm.cli.few_classes import allowing_one_class
from fsvm.cli.preparing import TrainingSet
from fsvm.cli.scores import class_named
from fsvm.cli.table_kernel import AMOUNTS, kernel_for_columns, keys_of
from fsvm.io.libsvm.names import libsvm_kernel
from fsvm.kernels.kernel import Kernel
from fsvm.layers.calibrated import CALIBRATED
from fsvm.svm.model import LearnerLike
from fsvm.tables.kinds import Kind
from fsvm.tables.written import with_amounts_read

# With -b 1, LIBSVM fits its probabilities, or its model of the noise, on this many folds.
PROBABILITY_FOLDS = 5
# These are LIBSVM's defaults for -c and -p.
COST = 1.0
EPSILON = 0.1


def shows_progress(*, quiet: bool) -> bool:
    """Whether to draw a progress bar, which would only clutter a log file."""
    return sys.stderr.isatty() and not quiet


def learner_for(training_set: TrainingSet, *, progress: bool) -> LearnerLike:
    """An SVM, wrapped in the combinators that the options ask for."""
    options = training_set.options

    def svm_with(kernel: Kernel) -> LearnerLike:
        svm = _svm(training_set, kernel, progress=progress)
        if options.probabilities and options.svm_type.classifies:
            as_libsvm = not training_set.rows.is_table
            svm = CALIBRATED(svm, folds=PROBABILITY_FOLDS, seed=0, as_libsvm=as_libsvm)
        if options.conformal:
            svm = fsvm.conformal(svm)
        if options.standardize and not options.auto:
            svm = fsvm.standardized(svm, targets=training_set.standardizes_targets)
        # The logarithm must be taken before the targets are standardised.
        return fsvm.log_targets(svm) if options.log_targets else svm

    learner: LearnerLike
    if options.auto:
        # `automatic` standardises and fills in missing values itself, so those flags add nothing.
        learner = fsvm.automatic(svm_with, progress=progress)
    else:
        learner = svm_with(_kernel(training_set))
        if options.impute:
            learner = fsvm.imputed(learner)
        if Kind.WRITTEN_AMOUNTS in training_set.kinds.values():
            learner = with_amounts_read(learner)
    if options.svm_type.classifies and not training_set.rows.is_table:
        _, class_sizes = np.unique(training_set.labels, return_counts=True)
        if len(class_sizes) == 1:
            warn("the data has only one class, so the model always predicts it")
        # A class with one row is absent from the training rows of the fold that holds it out.
        if np.count_nonzero(class_sizes > 1) < 2:
            return partial(allowing_one_class, learner)
    return learner


def _svm(training_set: TrainingSet, kernel: Kernel, *, progress: bool) -> LearnerLike:
    options = training_set.options
    cost = COST if options.cost is None else options.cost
    epsilon = EPSILON if options.epsilon is None else options.epsilon
    solver: dict[str, Any] = {
        "tolerance": options.tolerance,
        "cache_mb": options.cache_mb,
        "progress": progress,
    }
    match options.svm_type:
        case SvmType.C_SVC:
            return fsvm.svc(kernel, C=cost, class_weight=_weights(training_set), **solver)
        case SvmType.NU_SVC:
            return fsvm.nu_svc(kernel, nu=options.nu, class_weight=_weights(training_set), **solver)
        case SvmType.ONE_CLASS:
            return fsvm.one_class(kernel, nu=options.nu, **solver)
        case SvmType.EPSILON_SVR:
            return fsvm.svr(kernel, C=cost, epsilon=epsilon, **solver)
        case SvmType.NU_SVR:
            return fsvm.nu_svr(kernel, C=cost, nu=options.nu, **solver)


def _kernel(training_set: TrainingSet) -> Kernel:
    """The kernel from --kernel, or else the one that -t names. LIBSVM's gamma is 1 / features."""
    options = training_set.options
    if options.kernel:
        return parse_kernel(options.kernel)
    rows = training_set.rows
    kinds = training_set.kinds
    # A LIBSVM file has as many features as its largest index.
    feature_count = len(keys_of(kinds, *AMOUNTS)) if rows.is_table else rows.points.shape[1] - 1
    gamma = options.gamma or 1 / max(feature_count, 1)
    kernel = libsvm_kernel(options.kernel_name, options.degree, gamma, options.coef0)
    return kernel_for_columns(kernel, kinds) if rows.is_table else kernel


def _weights(training_set: TrainingSet) -> dict[Hashable, float] | None:
    """The weight of each class that -w names. As in LIBSVM, two weights for one class multiply."""
    weights: dict[Hashable, float] = {}
    for text, weight in training_set.options.class_weights:
        try:
            label = class_named(text, np.unique(training_set.labels), flag="-w")
        except ValueError as error:
            if training_set.rows.is_table:
                raise
            # svm-train goes on, since one script may serve files that each lack some class.
            warn(str(error))
        else:
            weights[label] = weights.get(label, 1.0) * float(weight)
    return weights or None
