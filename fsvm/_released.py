"""Where to find the classes and functions that the pickles of earlier releases name.

A pickle names a class by its module. So each module that has moved stays importable under its old
name, and each class that was renamed or moved stays an attribute of its old module.

Whoever moves or renames something that can be in a pickle adds a line to one of three tables:
`MOVED_MODULES`, `MOVED_NAMES`, or `REBUILT` if its fields have changed too. Paths leave out the
leading "fsvm.". tests/promises opens the pickles of every release.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType

from fsvm.kernels.family import BUILT_IN, Member
from fsvm.kernels.features.selection import Columns
from fsvm.layers.imputed import IMPUTATION, imputed_model
from fsvm.layers.preprocessing import Preprocessed, PreprocessedLearner
from fsvm.layers.standardized import standardized_learner, standardized_model
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model

# The old name of each module that has moved, and its name today.
MOVED_MODULES = {
    "models.model": "svm.model",
    "models.machine": "svm.machine",
    "models.expansion": "svm.expansion",
    "training.data": "svm.data",
    "training.learner": "svm.learner",
    "training.task": "svm.task",
    "training.class_weights": "svm.class_weights",
    "training.growing": "svm.growing",
    "training.sharing": "svm.sharing",
    "training.parallel": "svm.parallel",
    "training.progress": "svm.progress",
    "learners.classification": "svm.tasks.classification",
    "learners.novelty": "svm.tasks.novelty",
    "learners.nu": "svm.tasks.nu",
    "learners.regression": "svm.tasks.regression",
    "learners.tolerance": "svm.tasks.tolerance",
    "combinators.low_rank": "svm.low_rank",
    "models.multiclass": "svm.many_classes.model",
    "models.parts": "svm.many_classes.parts",
    "combinators.multiclass": "svm.many_classes.training",
    "combinators.one_vs_one": "svm.many_classes.one_vs_one",
    "combinators.one_vs_all": "svm.many_classes.one_vs_all",
    "combinators.subproblems": "svm.many_classes.subproblems",
    "combinators.small_pairs": "svm.many_classes.small_pairs",
    "combinators.pair_blocks": "svm.many_classes.pair_blocks",
    "combinators.calibrated": "layers.calibrated",
    "combinators.conformal": "layers.conformal",
    "combinators.log_targets": "layers.log_targets",
    "combinators.imputed": "layers.imputed",
    "combinators.standardized": "layers.standardized",
    "combinators.preprocessor": "layers.preprocessor",
    "combinators.preprocessing": "layers.preprocessing",
    "combinators.platt": "layers.platt",
    "combinators.raw_kernel": "layers.raw_kernel",
    "combinators.regressions": "layers.regressions",
    "models.wrapper": "layers.wrapper",
    "training.held_out": "layers.held_out",
    "training.splitting": "layers.splitting",
    "sampling": "layers.sampling",
    "models.geometry": "explanation.geometry",
    "tuning.automatic": "auto.automatic",
    "tuning.batch_tuned": "auto.batch_tuned",
    "tuning.batches": "auto.batches",
    "tuning.first_kernel": "auto.first_kernel",
    "tuning.least_squares": "auto.least_squares",
    "tuning.novelty_kernel": "auto.novelty_kernel",
    "tuning.roles": "auto.roles",
    "tuning.stand_in": "auto.stand_in",
    "tuning.summary": "auto.summary",
    "combinators.clipped": "auto.clipped",
    "combinators.moved_bias": "auto.moved_bias",
    "combinators.tame_targets": "auto.tame_targets",
    "combinators.tabulated": "auto.tabulated",
    "io.saving": "io.saved.saving",
    "io.encoding": "io.saved.encoding",
    "io.decoding": "io.saved.decoding",
    "io.probes": "io.saved.probes",
    "io.reports": "io.saved.reports",
    "io.scalars": "io.saved.scalars",
    "io.schema": "io.saved.schema",
    "io.libsvm_data": "io.libsvm.data",
    "io.libsvm_layout": "io.libsvm.layout",
    "io.libsvm_model": "io.libsvm.model",
    "io.libsvm_model_reading": "io.libsvm.model_reading",
    "io.libsvm_model_writing": "io.libsvm.model_writing",
    "io.libsvm_names": "io.libsvm.names",
    "io.libsvm_parsing": "io.libsvm.parsing",
    "io.cells": "io.tables.cells",
    "io.headers": "io.tables.headers",
    "io.rows": "io.tables.rows",
    "io.sheet_columns": "io.tables.sheet_columns",
    "io.sheets": "io.tables.sheets",
    "_base.open_rows": "points.open_rows",
    "_base.points": "points.forms",
    "_base.table": "points.table",
    "kernels.coordinatewise": "kernels.evaluation.coordinatewise",
    "kernels.euclid": "kernels.evaluation.euclid",
    "kernels.functions": "kernels.evaluation.functions",
    "kernels.graphs": "kernels.features.graphs",
    "kernels.levels": "kernels.evaluation.levels",
    "kernels.ngrams": "kernels.features.ngrams",
    "kernels.prepared": "kernels.evaluation.prepared",
    "kernels.ranks": "kernels.features.ranks",
    "kernels.scaling": "kernels.features.scaling",
    "learners.calibration": "layers.calibrated",
    "learners.fsharp": "fsharp.smo",
    "learners.imputation": "layers.imputed",
    "learners.learner": "svm.learner",
    "learners.low_rank": "svm.low_rank",
    "learners.multiclass": "svm.many_classes.one_vs_one",
    "learners.runs": "fsharp.by_hand",
    "learners.standardization": "layers.standardized",
    "models.calibrated": "layers.calibrated",
    "models.standardized": "layers.standardized",
}

# The old path of each class or function that was renamed or left its module, and its path today.
MOVED_NAMES = {
    "_base.points.Table": "points.table.Table",
    "fsharp.by_hand.ProblemOnData": "solver.problem.Problem",
    "kernels.features.Circle": "kernels.features.circle.Circle",
    "kernels.features.Columns": "kernels.features.selection.Columns",
    "kernels.features.Scaled": "kernels.features.scaling.Scaled",
    "kernels.features.columns": "kernels.features.selection.columns",
    "kernels.functions.EachPair": "kernels.evaluation.functions.PointwiseFunction",
    "kernels.functions.EachPoint": "kernels.evaluation.functions.FeatureFunction",
    "kernels.functions.TwoBlocks": "kernels.evaluation.functions.BlockFunction",
    "kernels.vector.dist": "fsharp.distances.dist",
    "kernels.vector.rbf": "fsharp.distances.rbf",
    "learners.calibration.Calibrating": "layers.calibrated.CalibratedLearner",
    "learners.fsharp.Parameters": "fsharp.parameters.Parameters",
    "learners.fsharp._decision": "fsharp.evaluation._decision_for_one",
    "learners.fsharp.classifier": "fsharp.evaluation.classifier",
    "learners.fsharp.evaluate": "fsharp.evaluation.evaluate",
    "learners.fsharp.quality": "fsharp.evaluation.quality",
    "learners.learner.Foreign": "svm.learner.UserLearner",
    "learners.low_rank.Approximate": "svm.low_rank.LowRankModel",
    "learners.low_rank.LowRank": "svm.low_rank.LowRankLearner",
    "learners.multiclass.EachClass": "svm.many_classes.one_vs_all.OneVsAllLearner",
    "learners.multiclass.EachPair": "svm.many_classes.one_vs_one.OneVsOneLearner",
    "learners.multiclass.one_vs_all": "svm.many_classes.one_vs_all.one_vs_all",
    "learners.runs.platt_smo": "fsharp.smo.platt_smo",
    "learners.runs.simple_smo": "fsharp.smo.simple_smo",
    "models.multiclass.OneVsAll": "svm.many_classes.one_vs_all.OneVsAll",
    "models.multiclass.OneVsOne": "svm.many_classes.one_vs_one.OneVsOne",
    "solver.optimality.Report": "solver.report.Report",
    "tuning.automatic.Automatic": "auto.automatic.AutomaticLearner",
    "tuning.tune.Tuner": "tuning.tune.TunedLearner",
}


class _MovedModule(ModuleType):
    """A module's old name. The new module is imported on first use, since it may need scipy."""

    def __getattr__(self, name: str) -> object:
        # Tools such as `inspect` ask every module for `__file__`, which must not import anything.
        if name.startswith("__"):
            raise AttributeError(name)
        new_name = MOVED_MODULES[self.__name__.removeprefix("fsvm.")]
        return getattr(import_module(f"fsvm.{new_name}"), name)


class _OldMember(Member):
    """A built-in kernel from 1.0.0, when each was a class whose fields were its arguments."""

    # Such a kernel with no arguments has no state in its pickle, so `__setstate__` is not called.
    arguments = {}  # noqa: RUF012

    def __setstate__(self, state: dict[str, float]) -> None:
        vars(self).update(formula=self.formula, arguments=state)


def _rebuilt_by(build: Callable[..., object], new_class: type) -> type:
    """A stand-in for a class that is gone. `build` makes its successor from the old fields."""

    def set_state(self: object, fields: dict[str, object]) -> None:
        # pickle has created this object already, so it must turn into the new one in place.
        vars(self).update(vars(build(**fields)))
        object.__setattr__(self, "__class__", new_class)

    return type("Rebuilt", (new_class,), {"__setstate__": set_state})


def _imputed_learner(inner: Learner[Model]) -> object:
    """Today's learner for the fields of an old `Imputing`."""
    return IMPUTATION(inner)


def _standardized_learner(
    inner: Learner[Model], columns: Columns | None, targets: bool = False, features: bool = True
) -> object:
    """Today's learner for the fields of an old `Standardizing`."""
    if not features:
        return standardized_learner(inner, (), targets)
    keys = None if columns is None else columns.keys
    return standardized_learner(inner, keys, targets)


# The old path of each class that is gone, and how to make what has taken its place.
REBUILT: dict[str, tuple[Callable[..., object], type]] = {
    "learners.imputation.Imputed": (imputed_model, Preprocessed),
    "learners.imputation.Imputing": (_imputed_learner, PreprocessedLearner),
    "learners.standardization.Standardized": (standardized_model, Preprocessed),
    "learners.standardization.Standardizing": (_standardized_learner, PreprocessedLearner),
    "models.standardized.Standardized": (standardized_model, Preprocessed),
}


def _keep(old_path: str, value: object) -> None:
    """Put a value where a pickle that names this path will look for it."""
    module, _, name = old_path.rpartition(".")
    setattr(import_module(f"fsvm.{module}"), name, value)


def _keep_old_names() -> None:
    """Apply the three tables. The modules come first, since the names are put into them."""
    for old_name in MOVED_MODULES:
        sys.modules[f"fsvm.{old_name}"] = _MovedModule(f"fsvm.{old_name}")
    for old_path, new_path in MOVED_NAMES.items():
        module, _, name = new_path.rpartition(".")
        _keep(old_path, vars(import_module(f"fsvm.{module}"))[name])
    for old_path, (build, new_class) in REBUILT.items():
        _keep(old_path, _rebuilt_by(build, new_class))


def _keep_old_kernel_classes() -> None:
    """Give each built-in kernel the class that it had in 1.0.0, such as `RadialBias`."""
    for name, family in BUILT_IN.items():
        class_name = name.title().replace("_", "")
        old_class = type(class_name, (_OldMember,), {"formula": staticmethod(family.formula)})
        module = "strings" if name in ("spectrum", "hamming") else "vector"
        _keep(f"kernels.{module}.{class_name}", old_class)


_keep_old_names()
_keep_old_kernel_classes()
