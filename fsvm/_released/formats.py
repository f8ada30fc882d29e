"""What formats 1 to 3 held differently. It is loaded only for such a file, or for an old pickle.

Each combinator's model was a kind of its own, which becomes a `Layered` here.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.schema import KINDS, optional, saved_as
from fsvm.auto.clipped import CLIPPED, Bounds
from fsvm.auto.moved_bias import MOVED_BIAS
from fsvm.auto.summary import SUMMARIZED, Summary
from fsvm.auto.tabulated import TABULATED
from fsvm.auto.tame_targets import TAME_TARGETS
from fsvm.layers.calibrated import CALIBRATED, Sigmoids
from fsvm.layers.conformal import CONFORMAL, Residuals
from fsvm.layers.imputed import IMPUTED, Medians
from fsvm.layers.layered import Layered, layers_of
from fsvm.layers.log_targets import LOG_TARGETS
from fsvm.layers.low_rank import LOW_RANK
from fsvm.layers.preprocessor import UserState
from fsvm.layers.standardized import STANDARDIZED, STANDARDIZED_WITH_TARGETS, Standardization
from fsvm.layers.step import Step
from fsvm.points.forms import Points, as_points, leaves_out_zeros
from fsvm.points.table import Table
from fsvm.svm.many_classes.parts import Separate, class_pairs, support_of
from fsvm.svm.model import Fitted, Frozen, Model
from fsvm.tuning.refitting import Choice
from fsvm.tuning.tune import TUNED

FOLDS: dict[str, Any] = {"fold_count": optional(int), "seed": optional(int)}


def upgraded(kind: str, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of a kind, as they are today."""
    for name in fields.keys() & {"support_vectors", "layout"}:
        points = fields[name]
        # In version 1, records were held as an array of plain dicts.
        if isinstance(points, np.ndarray) and points.dtype == object:
            fields = fields | {name: as_points(points)}
    if kind == "scaling" and "chosen" in fields:
        return _scaling(**fields)
    if kind == "separate" and fields.get("codes") is not None:
        # Only the model around these parts knows what the codes mean, so they wait for it here.
        return {"models": fields["models"], "support_rows": (fields["codes"],)}
    if kind == "separate":
        return {"models": fields["models"]}
    if kind in ("one_vs_one", "one_vs_all") and isinstance(fields["parts"], Separate):
        return fields | {"parts": _with_support_rows(kind, fields["classes"], fields["parts"])}
    return fields


def _with_support_rows(kind: str, classes: Array, parts: Separate) -> Separate:
    """Each training row's class was held, and told which rows each part was trained on."""
    if parts.support_rows is None:
        return parts
    (codes,) = parts.support_rows
    if kind == "one_vs_one":
        are_seen = [np.isin(codes, pair) for pair in class_pairs(len(classes))]
    else:
        are_seen = [codes >= 0] * len(parts.models)
    pairs = zip(are_seen, parts.models, strict=True)
    rows = [np.flatnonzero(is_seen)[support_of(model)] for is_seen, model in pairs]
    return Separate(parts.models, tuple(rows))


def _scaling(layout: Points, chosen: Array, means: Array, spreads: Array) -> dict[str, Any]:
    """In version 1, columns were known by position, and the means of sparse columns went unused."""
    keys = object_array(layout.names)[chosen] if isinstance(layout, Table) else chosen
    centres = np.zeros(len(means)) if leaves_out_zeros(layout) else means
    return {"layout": layout, "keys": keys, "centres": centres, "spreads": spreads}


def _layered(step: Step, state: object, model: Model, **options: object) -> Layered:
    # The state was no part of its own in these formats, so nothing has checked it yet.
    if isinstance(state, Frozen):
        state.check_fields()
    return Layered(step, state, model, {**step.defaults, **options})


def _fold_options(fold_count: int | None = 5, own_folds: object = None, seed: int = 0) -> Any:
    return {"folds": own_folds if fold_count is None else fold_count, "seed": seed}


@saved_as("calibrated", model=Fitted, **KINDS["sigmoids"], **FOLDS)
def _calibrated(model: Model, slopes: Any, offsets: Any, **folds: Any) -> Layered:
    return _layered(CALIBRATED, Sigmoids(slopes, offsets), model, **_fold_options(**folds))


@saved_as("conformal", model=Fitted, **KINDS["residuals"], **FOLDS)
def _conformal(model: Model, **fields: Any) -> Layered:
    state = Residuals(**{key: fields.pop(key) for key in KINDS["residuals"]})
    return _layered(CONFORMAL, state, model, **_fold_options(**fields))


@saved_as("standardized", model=Fitted, options=tuple, **KINDS["standardization"])
def _standardized(model: Model, options: Any = None, **fields: Any) -> Layered:
    state = Standardization(**fields)
    if options is None:
        # Early files hold no options, but the state shows what they must have done.
        options = {"columns": tuple(state.scaling.keys.tolist())}
        options["targets"] = (state.centre, state.spread) != (0, 1)
    options = dict(options)
    step = STANDARDIZED_WITH_TARGETS if options.get("targets") else STANDARDIZED
    return _layered(step, state, model, **options)


@saved_as("imputed", model=Fitted, options=tuple, **KINDS["medians"])
def _imputed(model: Model, options: Any = None, **fields: Any) -> Layered:
    state = Medians(**fields)
    if options is None:
        # Early files hold no options. Flags that the kernel did not name were asked for.
        options = {"flags": bool(state.flagged) and not state.kernel_names_flags}
    return _layered(IMPUTED, state, model, **dict(options))


@saved_as("preprocessed", model=Fitted, preprocessor=Step, fitted=UserState)
def _preprocessed(model: Model, preprocessor: Step, fitted: UserState) -> Layered:
    return _layered(preprocessor, fitted, model)


@saved_as("clipped", model=Fitted, **KINDS["bounds"])
def _clipped(model: Model, **fields: Any) -> Layered:
    return _layered(CLIPPED, Bounds(**fields), model)


@saved_as("tabulated", model=Fitted, form=object)
def _tabulated(model: Model, form: object) -> Layered:
    return _layered(TABULATED, form, model)


@saved_as("log_targets", model=Fitted)
def _log_targets(model: Model) -> Layered:
    return _layered(LOG_TARGETS, None, model)


@saved_as("tame_targets", model=Fitted)
def _tame_targets(model: Model) -> Layered:
    return _layered(TAME_TARGETS, None, model)


@saved_as("moved_bias", model=Fitted, seed=int)
def _moved_bias(model: Model, **options: object) -> Layered:
    return _layered(MOVED_BIAS, None, model, **options)


@saved_as("low_rank", model=Fitted, rank=int, asked_rank=optional(int), seed=int)
def _low_rank(model: Model, rank: int, asked_rank: int | None = None, seed: int = 0) -> Layered:
    return _layered(LOW_RANK, rank, model, rank=asked_rank or rank, seed=seed)


CHOICE = KINDS["choice"]


@saved_as("tuned", model=Fitted, parameters=CHOICE["parameters"], options=CHOICE["task_options"])
def _tuned(model: Model, parameters: Any, options: Any = None) -> Layered:
    return Layered(TUNED, Choice(parameters, options), model, options={})


@saved_as("automatic", model=Fitted, **KINDS["summary"])
def _summarized(model: Model, **fields: Any) -> Layered:
    """A summary was always outermost. It belongs inside the step that makes the points a table."""
    if any(layer.step is TABULATED for layer in layers_of(model)):
        outermost = layers_of(model)[0]
        return replace(outermost, inner=_summarized(outermost.inner, **fields))
    state = Summary(**fields)
    return _layered(SUMMARIZED, state, model, keys=state.keys, readings=state.readings)
