"""Support vector machines in functional, pure Python.

The public API is the names listed here, and those of `fsvm.datasets`, `fsvm.io`, `fsvm.plot`,
`fsvm.lab` and `fsvm.sklearn`. The modules that they come from are internal.
"""

# Importing `_released` lets the pickles of earlier releases find what has moved since.
from fsvm import _released  # noqa: F401
from fsvm._base.errors import ConvergenceWarning, Interrupted
from fsvm.auto.automatic import automatic
from fsvm.explanation.contributions import contributions
from fsvm.explanation.explain import Explanation, explain
from fsvm.explanation.geometry import margin, slacks, weights
from fsvm.explanation.importance import importance
from fsvm.fsharp.by_hand import dual_problem, identify_candidate, pivot_pair, steps, to_model
from fsvm.fsharp.distances import dist, rbf
from fsvm.fsharp.evaluation import classifier, evaluate, quality
from fsvm.fsharp.parameters import Parameters
from fsvm.fsharp.smo import platt_smo, simple_smo, smo
from fsvm.io.saved.saving import load, save
from fsvm.kernels.alignment import global_alignment
from fsvm.kernels.categories import hamming, overlap
from fsvm.kernels.family import kernel_family
from fsvm.kernels.features.calendar import with_calendar
from fsvm.kernels.features.graphs import weisfeiler_lehman
from fsvm.kernels.features.ngrams import ngrams
from fsvm.kernels.features.ramps import with_ramps
from fsvm.kernels.features.ranks import with_ranks
from fsvm.kernels.features.scaling import scaled
from fsvm.kernels.features.selection import columns
from fsvm.kernels.inspection import check_kernel, median_sigma
from fsvm.kernels.kernel import Kernel, as_kernel, vectorized
from fsvm.kernels.precomputed import precomputed
from fsvm.kernels.strings import spectrum
from fsvm.kernels.transforms import exponential, normalized
from fsvm.kernels.vector import (
    chi_squared,
    cosine,
    dot,
    gaussian,
    histogram_intersection,
    laplacian,
    matern,
    periodic,
    polynomial,
    radial_bias,
    rational_quadratic,
    sigmoid,
    tanimoto,
)
from fsvm.layers.calibrated import calibrated
from fsvm.layers.conformal import conformal, interval
from fsvm.layers.imputed import imputed
from fsvm.layers.log_targets import log_targets
from fsvm.layers.preprocessor import preprocessor
from fsvm.layers.raw_kernel import kernel_of
from fsvm.layers.sampling import folds, subsample
from fsvm.layers.standardized import standardized
from fsvm.matrix.binding import gram
from fsvm.selection.cross_predict import cross_predict
from fsvm.selection.metrics import (
    accuracy,
    balanced_accuracy,
    class_rates,
    confusion_matrix,
    f1,
    mean_squared_error,
    r_squared,
)
from fsvm.selection.ranking import average_precision, log_likelihood, roc_auc
from fsvm.selection.search import Search, grid_search
from fsvm.selection.validation import cross_validate
from fsvm.solver.problem import Candidate, Problem, State, initial_state
from fsvm.solver.report import Report
from fsvm.solver.rules import platt_rule, simple_rule
from fsvm.solver.steps import Rule
from fsvm.svm.learner import Learner
from fsvm.svm.low_rank import low_rank
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.one_vs_all import one_vs_all
from fsvm.svm.many_classes.one_vs_one import one_vs_one
from fsvm.svm.model import Model, decision, predict, probability
from fsvm.svm.tasks.classification import nu_svc, svc
from fsvm.svm.tasks.novelty import one_class
from fsvm.svm.tasks.regression import nu_svr, svr
from fsvm.tuning.tune import Tuning, tune, tuned

__version__ = "1.2.0"

__all__ = [
    "Candidate",
    "ConvergenceWarning",
    "Explanation",
    "Interrupted",
    "Kernel",
    "Learner",
    "Machine",
    "Model",
    "Parameters",
    "Problem",
    "Report",
    "Rule",
    "Search",
    "State",
    "Tuning",
    "accuracy",
    "as_kernel",
    "automatic",
    "average_precision",
    "balanced_accuracy",
    "calibrated",
    "check_kernel",
    "chi_squared",
    "class_rates",
    "classifier",
    "columns",
    "conformal",
    "confusion_matrix",
    "contributions",
    "cosine",
    "cross_predict",
    "cross_validate",
    "decision",
    "dist",
    "dot",
    "dual_problem",
    "evaluate",
    "explain",
    "exponential",
    "f1",
    "folds",
    "gaussian",
    "global_alignment",
    "gram",
    "grid_search",
    "hamming",
    "histogram_intersection",
    "identify_candidate",
    "importance",
    "imputed",
    "initial_state",
    "interval",
    "kernel_family",
    "kernel_of",
    "laplacian",
    "load",
    "log_likelihood",
    "log_targets",
    "low_rank",
    "margin",
    "matern",
    "mean_squared_error",
    "median_sigma",
    "ngrams",
    "normalized",
    "nu_svc",
    "nu_svr",
    "one_class",
    "one_vs_all",
    "one_vs_one",
    "overlap",
    "periodic",
    "pivot_pair",
    "platt_rule",
    "platt_smo",
    "polynomial",
    "precomputed",
    "predict",
    "preprocessor",
    "probability",
    "quality",
    "r_squared",
    "radial_bias",
    "rational_quadratic",
    "rbf",
    "roc_auc",
    "save",
    "scaled",
    "sigmoid",
    "simple_rule",
    "simple_smo",
    "slacks",
    "smo",
    "spectrum",
    "standardized",
    "steps",
    "subsample",
    "svc",
    "svr",
    "tanimoto",
    "to_model",
    "tune",
    "tuned",
    "vectorized",
    "weights",
    "weisfeiler_lehman",
    "with_calendar",
    "with_ramps",
    "with_ranks",
]
