"""What has taken the place of each class that the pickles of early releases name.

Most became a kind of the same name, such as "one_vs_one" for `OneVsOne`. The tables hold the rest.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import fsvm
from fsvm._base.schema import builder_of, built
from fsvm._released.formats import upgraded
from fsvm.auto.automatic import AUTOMATIC, EXACT_ROUNDS
from fsvm.auto.clipped import CLIPPED
from fsvm.auto.moved_bias import MOVED_BIAS
from fsvm.auto.stand_in import STAND_IN, StandIn
from fsvm.auto.summary import SUMMARIZED
from fsvm.auto.tabulated import TABULATED
from fsvm.auto.tame_targets import TAME_TARGETS
from fsvm.kernels.family import BUILT_IN, Member, member
from fsvm.layers.calibrated import CALIBRATED
from fsvm.layers.conformal import CONFORMAL
from fsvm.layers.imputed import IMPUTED
from fsvm.layers.log_targets import LOG_TARGETS
from fsvm.layers.low_rank import LOW_RANK
from fsvm.layers.many_classes import ONE_VS_ALL, ONE_VS_ONE
from fsvm.layers.standardized import STANDARDIZED, standardized_learner
from fsvm.layers.step import Step
from fsvm.points.forms import Bags
from fsvm.svm.learner import Learner
from fsvm.svm.model import Fitted
from fsvm.tuning.tune import TUNED

# These classes became kinds of another name.
RENAMED = {
    "Approximate": "low_rank",
    "LowRankModel": "low_rank",
    "Prefixed": "named",
    "Subtrees": "weisfeiler_lehman",
    "Summarized": "automatic",
}


class _Fields:
    """The fields of an old object, which the model or the learner around it reads."""


# These take the same fields as they did.
UNCHANGED: dict[str, object] = {
    "Bags": Bags,
    "Category": builder_of("category"),
    "Status": builder_of("status"),
    "Table": builder_of("table"),
    "member": builder_of("family"),
    "BlockFunction": builder_of("vectorized"),
    "TwoBlocks": builder_of("vectorized"),
    "FeatureFunction": builder_of("feature"),
    "EachPoint": builder_of("feature"),
    "PointwiseFunction": builder_of("pointwise"),
    "kernels.functions.EachPair": builder_of("pointwise"),
    "StandIn": StandIn,
    "Bounds": _Fields,
    "Medians": _Fields,
    "Standardization": _Fields,
    "TableForm": _Fields,
    "Preprocessor": _Fields,
    "_Apply": _Fields,
    "_Fit": _Fields,
    "_Invert": _Fields,
}


def _preprocessor(old: Any) -> Any:
    """Today's preprocessor for an old one. Of ours, only the name matters."""
    if old.is_built_in:
        ours = IMPUTED, STANDARDIZED, CLIPPED, TABULATED
        return next(each for each in ours if each.name == old.name)
    invert = old.invert and old.invert.function
    return fsvm.preprocessor(old.fit.function, old.apply.function, name=old.name, invert=invert)


def _preprocessed(
    preprocessor: Any, fitted: object, model: Fitted, options: tuple[object, ...]
) -> object:
    if not preprocessor.is_built_in:
        fields = {"preprocessor": _preprocessor(preprocessor), "fitted": fitted}
        return built("preprocessed", fields | {"model": model})
    fields = vars(fitted) | {"model": model}
    if preprocessor.name in ("imputed", "standardized"):
        fields["options"] = options
    return built(preprocessor.name, fields)


def _preprocessed_learner(inner: Learner[Any], preprocessor: Any, options: Any) -> object:
    step, options = _preprocessor(preprocessor), dict(options)
    if step is STANDARDIZED:
        return standardized_learner(inner, options.get("columns"), options.get("targets", False))
    return step(inner, **options)


def _layer_of(step: Step) -> Callable[..., object]:
    """From the fields of an old learner that are this step's options, to its layer."""
    return lambda inner, **options: step(inner, **options)


def _calibrated_learner(
    inner: Learner[Any], takes_lone_points: bool = False, **options: object
) -> object:
    return CALIBRATED(inner, as_libsvm=takes_lone_points, **options)


def _standardized_learner(
    inner: Learner[Any], columns: Any, targets: bool = False, features: bool = True
) -> object:
    if not features:
        return standardized_learner(inner, (), targets)
    return standardized_learner(inner, None if columns is None else columns.keys, targets)


def _automatic_learner(inner: Any, has_stand_in: bool = False) -> object:
    """In 1.1.0, `dot` stood for the kernel that the data will decide."""
    if not has_stand_in:
        options = {**inner.options, "rounds": EXACT_ROUNDS}
        inner = replace(inner.with_options(kernel=STAND_IN), options=options)
    return AUTOMATIC(inner)


# From the fields of each old learner, to today's.
LEARNERS: dict[str, Callable[..., object]] = {
    "SVC": builder_of("svc"),
    "NuSVC": builder_of("nu_svc"),
    "SVR": builder_of("svr"),
    "NuSVR": builder_of("nu_svr"),
    "OneClass": builder_of("one_class"),
    "Automatic": _automatic_learner,
    "AutomaticLearner": _automatic_learner,
    "Calibrating": _calibrated_learner,
    "CalibratedLearner": _calibrated_learner,
    "ConformalLearner": _layer_of(CONFORMAL),
    "EachClass": _layer_of(ONE_VS_ALL),
    "OneVsAllLearner": _layer_of(ONE_VS_ALL),
    "EachPair": _layer_of(ONE_VS_ONE),
    "OneVsOneLearner": _layer_of(ONE_VS_ONE),
    "Foreign": builder_of("own_learner"),
    "UserLearner": builder_of("own_learner"),
    "Imputing": _layer_of(IMPUTED),
    "LogTargetsLearner": _layer_of(LOG_TARGETS),
    "LowRank": _layer_of(LOW_RANK),
    "LowRankLearner": _layer_of(LOW_RANK),
    "MovedBiasLearner": _layer_of(MOVED_BIAS),
    "PreprocessedLearner": _preprocessed_learner,
    "Standardizing": _standardized_learner,
    "SummarizedLearner": _layer_of(SUMMARIZED),
    "TameTargetsLearner": _layer_of(TAME_TARGETS),
    "Tuner": _layer_of(TUNED),
    "TunedLearner": _layer_of(TUNED),
}


@cache
def successor(module: str, name: str) -> object:
    """What a pickle gets in place of this name in this module."""
    for key in f"{module}.{name}", name:
        if key in UNCHANGED:
            return UNCHANGED[key]
    if name in LEARNERS:
        return _turning_into(Learner, LEARNERS[name])
    if name in dir(fsvm) and (name.islower() or name == "Parameters"):
        return getattr(fsvm, name)
    if name == "OpenRows":
        # This module needs scipy, so it is imported only for a pickle that has sparse points.
        from fsvm.points.open_rows import OpenRows

        return OpenRows
    if name == "Preprocessed":
        return _turning_into(Fitted, _preprocessed)
    if name.islower():
        # This is a function inside one of our preprocessors, which are known by their names.
        return None
    return _kind(RENAMED.get(name) or re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())


def _kind(name: str) -> type:
    """The stand-in for an old class whose fields are those of this kind."""
    if name in dir(fsvm) and getattr(fsvm, name) is BUILT_IN.get(name):
        # In 1.0.0, each built-in kernel was a class whose fields were its arguments.
        formula = BUILT_IN[name].formula
        old = _turning_into(Member, lambda **arguments: member(formula, arguments))
        # A kernel without arguments has no state in its pickle, so it must work as it is created.
        return type(name, (old,), {"formula": staticmethod(formula), "arguments": {}})
    build = builder_of(name)
    if name == "no_model":
        # With no fields it has no state in its pickle, so a stand-in would never turn into it.
        return build  # type: ignore[return-value]
    base = build if isinstance(build, type) else Fitted
    return _turning_into(base, lambda **fields: build(**upgraded(name, fields)))


def _turning_into(base: type, build: Callable[..., object]) -> type:
    """A stand-in for an old class. `build` makes its successor, a `base`, from the old fields."""

    def set_state(self: object, fields: dict[str, object]) -> None:
        # pickle has created this object already, so it must turn into the new one in place.
        new = build(**fields)
        vars(self).update(vars(new))
        object.__setattr__(self, "__class__", type(new))

    stand_in: Any = type("Old", (base,), {"__setstate__": set_state})
    stand_in.__abstractmethods__ = frozenset()
    return stand_in  # type: ignore[no-any-return]
