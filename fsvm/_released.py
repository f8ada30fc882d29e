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

from fsvm.combinators.imputed import IMPUTATION, imputed_model
from fsvm.combinators.preprocessing import Preprocessed, PreprocessedLearner
from fsvm.combinators.standardized import standardized_learner, standardized_model
from fsvm.kernels.family import BUILT_IN, Member
from fsvm.kernels.features.selection import Columns
from fsvm.models.model import Model
from fsvm.training.learner import Learner

# The old name of each module that has moved, and its name today.
MOVED_MODULES = {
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
    "learners.calibration": "combinators.calibrated",
    "learners.fsharp": "fsharp.smo",
    "learners.imputation": "combinators.imputed",
    "learners.learner": "training.learner",
    "learners.low_rank": "combinators.low_rank",
    "learners.multiclass": "combinators.one_vs_one",
    "learners.runs": "fsharp.by_hand",
    "learners.standardization": "combinators.standardized",
    "models.calibrated": "combinators.calibrated",
    "models.standardized": "combinators.standardized",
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
    "learners.calibration.Calibrating": "combinators.calibrated.CalibratedLearner",
    "learners.fsharp.Parameters": "fsharp.parameters.Parameters",
    "learners.fsharp._decision": "fsharp.evaluation._decision_for_one",
    "learners.fsharp.classifier": "fsharp.evaluation.classifier",
    "learners.fsharp.evaluate": "fsharp.evaluation.evaluate",
    "learners.fsharp.quality": "fsharp.evaluation.quality",
    "learners.learner.Foreign": "training.learner.UserLearner",
    "learners.low_rank.Approximate": "combinators.low_rank.LowRankModel",
    "learners.low_rank.LowRank": "combinators.low_rank.LowRankLearner",
    "learners.multiclass.EachClass": "combinators.one_vs_all.OneVsAllLearner",
    "learners.multiclass.EachPair": "combinators.one_vs_one.OneVsOneLearner",
    "learners.multiclass.one_vs_all": "combinators.one_vs_all.one_vs_all",
    "learners.runs.platt_smo": "fsharp.smo.platt_smo",
    "learners.runs.simple_smo": "fsharp.smo.simple_smo",
    "models.multiclass.OneVsAll": "combinators.one_vs_all.OneVsAll",
    "models.multiclass.OneVsOne": "combinators.one_vs_one.OneVsOne",
    "solver.optimality.Report": "solver.report.Report",
    "tuning.automatic.Automatic": "tuning.automatic.AutomaticLearner",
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
