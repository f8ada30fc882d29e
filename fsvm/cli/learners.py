"""The library's learner for the options of `train` or `grid`.

Terms:
    learner: A function from training data to a model.
"""

import sys
from collections.abc import Hashable, Sequence
from typing import TypedDict

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.cli.commands import ClassWeightFlag, SvmType, TrainingOptions
from fsvm.cli.few_classes import AnyClasses
from fsvm.cli.preparing import TrainingSet, own_kernel_of
from fsvm.io.libsvm.names import libsvm_kernel
from fsvm.io.tables.cells import parse_number
from fsvm.kernels.kernel import Kernel
from fsvm.layers.calibrated import CalibratedLearner
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model

# With -b 1, LIBSVM fits its probabilities, or its model of the noise, on this many folds.
PROBABILITY_FOLDS = 5

NO_ONE_CLASS_PROBABILITIES = "one-class models have no probabilities; leave out -b 1"


class _SolverKeywords(TypedDict):
    """The keywords that all five of the library's SVMs take."""

    tolerance: float
    cache_mb: float
    progress: bool


def shows_progress(*, quiet: bool) -> bool:
    """Whether to draw a progress bar, which would only clutter a log file."""
    return sys.stderr.isatty() and not quiet


def learner_for(
    options: TrainingOptions, training_set: TrainingSet, *, progress: bool
) -> Learner[Model]:
    """The learner that the options describe.

    It is an SVM, wrapped in the combinators that they ask for.
    """
    if options.probabilities and options.svm_type is SvmType.ONE_CLASS:
        raise ValueError(NO_ONE_CLASS_PROBABILITIES)
    class_labels = training_set.data.given_targets if options.svm_type.classifies else None
    class_weights = _class_weights(options.class_weights, class_labels)

    def svm_with(kernel: Kernel) -> Learner[Model]:
        svm = _svm(options, kernel, class_weights, progress=progress)
        if options.probabilities and options.svm_type.classifies:
            # With `takes_lone_points`, a class of one row earns a warning in place of an error.
            return CalibratedLearner(svm, folds=PROBABILITY_FOLDS, seed=0, takes_lone_points=True)
        if options.conformal:
            svm = fsvm.conformal(svm)
        # With the logarithm outermost, `automatic` need not tune each of conformal's folds afresh.
        return fsvm.log_targets(svm) if options.log_targets else svm

    learner: Learner[Model]
    if options.auto:
        # `automatic` standardises and fills in missing values itself, so those flags add nothing.
        learner = fsvm.automatic(svm_with, progress=progress)
    else:
        learner = svm_with(_kernel(options, training_set))
        if options.standardize:
            learner = fsvm.standardized(learner)
        if options.impute:
            learner = fsvm.imputed(learner)
    return learner if class_labels is None else _allowing_one_class(learner, class_labels)


def _svm(
    options: TrainingOptions,
    kernel: Kernel,
    class_weights: dict[Hashable, float] | None,
    *,
    progress: bool,
) -> Learner[Model]:
    solver = _SolverKeywords(
        tolerance=options.tolerance, cache_mb=options.cache_mb, progress=progress
    )
    match options.svm_type:
        case SvmType.C_SVC:
            return fsvm.svc(kernel, C=options.cost, class_weight=class_weights, **solver)
        case SvmType.NU_SVC:
            return fsvm.nu_svc(kernel, nu=options.nu, class_weight=class_weights, **solver)
        case SvmType.ONE_CLASS:
            return fsvm.one_class(kernel, nu=options.nu, **solver)
        case SvmType.EPSILON_SVR:
            return fsvm.svr(kernel, C=options.cost, epsilon=options.epsilon, **solver)
        case SvmType.NU_SVR:
            return fsvm.nu_svr(kernel, C=options.cost, nu=options.nu, **solver)


def _kernel(options: TrainingOptions, training_set: TrainingSet) -> Kernel:
    """The kernel from --kernel, or else the one that -t names.

    The second reads only numeric columns. For any columns of categories, `overlap` is added to it,
    which compares two rows by the categories in which they agree.
    """
    own_kernel = own_kernel_of(options)
    if own_kernel is not None:
        return own_kernel
    flags = options.kernel_flags
    on_numbers = libsvm_kernel(
        flags.name, degree=flags.degree, gamma=training_set.gamma, coef0=flags.coef0
    )
    kinds = training_set.kinds
    if not kinds.categories:
        return on_numbers.on(fsvm.columns(kinds.numeric)) if kinds.empty else on_numbers
    on_categories = fsvm.overlap.on(fsvm.columns(kinds.categories))
    if not kinds.numeric:
        return on_categories
    return on_numbers.on(fsvm.columns(kinds.numeric)) + on_categories


def _class_weights(
    flags: Sequence[ClassWeightFlag], labels: Array | None
) -> dict[Hashable, float] | None:
    """The weight of each class that -w names. As in LIBSVM, two weights for one class multiply."""
    if not flags or labels is None:
        return None
    classes = set(labels.tolist())
    labels_are_text = labels.dtype.kind == "U"
    weights: dict[Hashable, float] = {}
    for flag in flags:
        label = flag.label if labels_are_text else parse_number(flag.label, ".")
        if label in classes:
            weights[label] = weights.get(label, 1.0) * float(flag.weight)
        else:
            warn(f"-w names the class {flag.label}, which is not in the data")
    return weights


def _allowing_one_class(learner: Learner[Model], labels: Array) -> Learner[Model]:
    """The learner, made to accept a single class if the data or one of its folds may have one."""
    _, class_sizes = np.unique(labels, return_counts=True)
    if len(class_sizes) == 1:
        warn("the data has only one class, so the model always predicts it")
        return AnyClasses(learner)
    # A class with one row is absent from the training rows of the fold that holds that row out.
    return AnyClasses(learner) if class_sizes.min() == 1 else learner
