# This is the one list of the public names. Type checkers read it, and so does __init__.py.

from fsvm._base.errors import ConvergenceWarning as ConvergenceWarning, Interrupted as Interrupted
from fsvm.auto.automatic import automatic as automatic
from fsvm.explanation.contributions import contributions as contributions
from fsvm.explanation.explain import Explanation as Explanation, explain as explain
from fsvm.explanation.geometry import margin as margin, slacks as slacks, weights as weights
from fsvm.explanation.importance import importance as importance
from fsvm.fsharp.by_hand import (
    dual_problem as dual_problem,
    identify_candidate as identify_candidate,
    pivot_pair as pivot_pair,
    steps as steps,
    to_model as to_model,
)
from fsvm.fsharp.distances import dist as dist, rbf as rbf
from fsvm.fsharp.evaluation import (
    classifier as classifier,
    evaluate as evaluate,
    quality as quality,
)
from fsvm.fsharp.parameters import Parameters as Parameters
from fsvm.fsharp.smo import platt_smo as platt_smo, simple_smo as simple_smo, smo as smo
from fsvm.fsharp.solving import solve as solve
from fsvm.io.saved.saving import load as load, save as save
from fsvm.kernels.alignment import global_alignment as global_alignment
from fsvm.kernels.categories import hamming as hamming, overlap as overlap
from fsvm.kernels.family import kernel_family as kernel_family
from fsvm.kernels.features.calendar import with_calendar as with_calendar
from fsvm.kernels.features.graphs import weisfeiler_lehman as weisfeiler_lehman
from fsvm.kernels.features.ngrams import ngrams as ngrams
from fsvm.kernels.features.ramps import with_ramps as with_ramps
from fsvm.kernels.features.ranks import with_ranks as with_ranks
from fsvm.kernels.features.scaling import scaled as scaled
from fsvm.kernels.features.selection import columns as columns
from fsvm.kernels.inspection import check_kernel as check_kernel, median_sigma as median_sigma
from fsvm.kernels.kernel import Kernel as Kernel, as_kernel as as_kernel, vectorized as vectorized
from fsvm.kernels.precomputed import precomputed as precomputed
from fsvm.kernels.sets import averaged as averaged, differenced as differenced
from fsvm.kernels.strings import spectrum as spectrum
from fsvm.kernels.transforms import exponential as exponential, normalized as normalized
from fsvm.kernels.vector import (
    chi_squared as chi_squared,
    cosine as cosine,
    dot as dot,
    gaussian as gaussian,
    histogram_intersection as histogram_intersection,
    laplacian as laplacian,
    matern as matern,
    periodic as periodic,
    polynomial as polynomial,
    radial_bias as radial_bias,
    rational_quadratic as rational_quadratic,
    sigmoid as sigmoid,
    tanimoto as tanimoto,
)
from fsvm.layers.calibrated import calibrated as calibrated
from fsvm.layers.conformal import conformal as conformal, interval as interval
from fsvm.layers.folds import folds as folds
from fsvm.layers.imputed import imputed as imputed
from fsvm.layers.log_targets import log_targets as log_targets
from fsvm.layers.low_rank import low_rank as low_rank
from fsvm.layers.many_classes import one_vs_all as one_vs_all, one_vs_one as one_vs_one
from fsvm.layers.preprocessor import preprocessor as preprocessor
from fsvm.layers.raw_kernel import kernel_of as kernel_of
from fsvm.layers.standardized import standardized as standardized
from fsvm.layers.step import Step as Step
from fsvm.matrix.binding import gram as gram
from fsvm.selection.metrics import (
    accuracy as accuracy,
    balanced_accuracy as balanced_accuracy,
    class_rates as class_rates,
    confusion_matrix as confusion_matrix,
    f1 as f1,
    mean_squared_error as mean_squared_error,
    r_squared as r_squared,
)
from fsvm.selection.ranking import (
    average_precision as average_precision,
    log_likelihood as log_likelihood,
    roc_auc as roc_auc,
)
from fsvm.selection.search import Search as Search, grid_search as grid_search
from fsvm.selection.validation import (
    cross_predict as cross_predict,
    cross_validate as cross_validate,
)
from fsvm.solver.problem import (
    Candidate as Candidate,
    Problem as Problem,
    State as State,
    initial_state as initial_state,
)
from fsvm.solver.report import Report as Report
from fsvm.solver.rules import platt_rule as platt_rule, simple_rule as simple_rule
from fsvm.solver.steps import Rule as Rule
from fsvm.svm.dual import Dual as Dual
from fsvm.svm.learner import Learner as Learner
from fsvm.svm.machine import Machine as Machine
from fsvm.svm.model import (
    Model as Model,
    decision as decision,
    predict as predict,
    probability as probability,
)
from fsvm.svm.sampling import subsample as subsample
from fsvm.svm.tasks.classification import nu_svc as nu_svc, svc as svc
from fsvm.svm.tasks.family import learner_family as learner_family
from fsvm.svm.tasks.novelty import one_class as one_class
from fsvm.svm.tasks.regression import nu_svr as nu_svr, svr as svr
from fsvm.tuning.tune import Tuning as Tuning, tune as tune, tuned as tuned

__version__: str
