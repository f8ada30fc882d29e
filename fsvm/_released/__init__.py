"""Lets the models and fitted estimators that 1.0.0, 1.1.0 and 1.2.0 pickled keep opening.

Those pickles name each class by its module. Importing this package installs an import finder, which
hands a name that is gone to `migration.py`. Until then that file is not loaded.

The list below is complete for good, since later models pickle by kind (see _base/schema.py).
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

# What those pickles can name in each module, without the leading "fsvm.". Packages are listed too.
OLD_NAMES = {
    "_base.open_rows": "OpenRows",
    "_base.points": "Bags Table",
    "_base.table": "Table",
    "combinators": "",
    "combinators.calibrated": "Calibrated CalibratedLearner",
    "combinators.clipped": "Bounds _clip _find_bounds",
    "combinators.conformal": "Conformal ConformalLearner",
    "combinators.imputed": "Medians _reading_with_flags _without_flags fill find_medians",
    "combinators.log_targets": "LogTargets LogTargetsLearner",
    "combinators.low_rank": "LowRankLearner LowRankModel",
    "combinators.moved_bias": "MovedBias MovedBiasLearner",
    "combinators.one_vs_all": "OneVsAll OneVsAllLearner",
    "combinators.one_vs_one": "OneVsOne OneVsOneLearner",
    "combinators.preprocessing": """Preprocessed PreprocessedLearner Preprocessor _reads_everything
        _targets_unchanged reads_as_inner unchanged""",
    "combinators.preprocessor": "UserState _Apply _Fit _Invert",
    "combinators.raw_kernel": "NoModel Preprocessing",
    "combinators.standardized": """Scaling Standardization _target_map _unstandardize
        _weights_in_own_units find_scales standardize""",
    "combinators.tabulated": "TableForm _as_given _as_table _find_form",
    "combinators.tame_targets": "TameTargets TameTargetsLearner",
    "kernels.alignment": "global_alignment",
    "kernels.categories": "hamming overlap",
    "kernels.evaluation.functions": "BlockFunction FeatureFunction PointwiseFunction",
    "kernels.family": "member",
    "kernels.features": "Columns Scaled",
    "kernels.features.calendar": "WithCalendar",
    "kernels.features.graphs": "Subtrees",
    "kernels.features.ngrams": "Ngrams",
    "kernels.features.ramps": "WithRamps",
    "kernels.features.ranks": "WithRanks",
    "kernels.features.scaling": "Scaled ScaledColumns",
    "kernels.features.selection": "Columns",
    "kernels.functions": "EachPair EachPoint TwoBlocks",
    "kernels.graphs": "Subtrees",
    "kernels.kernel": "Custom Offset On Power Prefixed Product Scale Sum",
    "kernels.ngrams": "Ngrams",
    "kernels.precomputed": "Lookup Precomputed",
    "kernels.ranks": "WithRanks",
    "kernels.scaling": "Scaled ScaledColumns",
    "kernels.strings": "Hamming Spectrum spectrum",
    "kernels.transforms": "Exponential Normalized",
    "kernels.vector": """ChiSquared Cosine Dot Gaussian HistogramIntersection Laplacian Matern
        Periodic Polynomial RadialBias RationalQuadratic Sigmoid Tanimoto chi_squared cosine dist
        dot gaussian histogram_intersection laplacian matern periodic polynomial radial_bias
        rational_quadratic rbf sigmoid tanimoto""",
    "learners": "",
    "learners.calibration": "Calibrating",
    "learners.classification": "NuSVC SVC",
    "learners.fsharp": "Parameters smo",
    "learners.imputation": "Imputed Imputing",
    "learners.learner": "Foreign",
    "learners.low_rank": "Approximate LowRank",
    "learners.multiclass": "EachClass EachPair",
    "learners.novelty": "OneClass",
    "learners.regression": "NuSVR SVR",
    "learners.runs": "platt_smo simple_smo",
    "learners.standardization": "Scaling Standardized Standardizing",
    "models": "",
    "models.calibrated": "Calibrated",
    "models.machine": "Machine",
    "models.multiclass": "OneVsAll OneVsOne",
    "models.parts": "Fused Separate",
    "models.standardized": "Scaling Standardized",
    "points.forms": "Bags",
    "points.open_rows": "OpenRows",
    "points.table": "Category Table",
    "solver.optimality": "Report",
    "solver.report": "Report Status",
    "training": "",
    "training.learner": "UserLearner",
    "tuning.automatic": "Automatic AutomaticLearner",
    "tuning.stand_in": "StandIn",
    "tuning.summary": "Summarized SummarizedLearner",
    "tuning.tune": "Tuned TunedLearner Tuner",
}


def _missing_attribute(module: str, name: str) -> object:
    """What a module gives for a name that it lacks."""
    if name not in OLD_NAMES.get(module, "").split():
        raise AttributeError(f"module 'fsvm.{module}' has no attribute {name!r}")
    return import_module("fsvm._released.migration").successor(module, name)


class _Finder(Loader):
    """Gives each listed module a `__getattr__`, and stands in for those that are gone."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("fsvm.") or name.removeprefix("fsvm.") not in OLD_NAMES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return ModuleSpec(name, self, is_package=True)
        # The module's own loader runs its code as usual, but in the module that we create.
        vars(spec.loader)["create_module"] = self.create_module
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = partial(_missing_attribute, spec.name.removeprefix("fsvm."))
        return module

    def exec_module(self, module: ModuleType) -> None:
        """A module that is gone has no code to run."""


sys.meta_path.insert(0, _Finder())
