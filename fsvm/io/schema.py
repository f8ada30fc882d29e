"""What a saved model holds. A combinator's model adds its own kind, in its own file.

These names and keys are the format, whatever becomes of the classes. docs/files.md has the rest.
"""

from fsvm._base.schema import (
    array,
    floats,
    integers,
    labels,
    number,
    optional,
    saved_as,
    tuple_of,
)
from fsvm.combinators.one_vs_all import OneVsAll
from fsvm.combinators.one_vs_one import OneVsOne
from fsvm.kernels import kernel, precomputed, transforms
from fsvm.kernels.evaluation import functions
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.features import scaling, selection
from fsvm.kernels.kernel import Kernel
from fsvm.models.machine import Machine
from fsvm.models.model import Fitted
from fsvm.models.parts import Fused, Separate
from fsvm.points.forms import is_stored_form
from fsvm.solver.report import Report

ROLES = {  # of a user's function, which is saved by name
    "pointwise": functions.PointwiseFunction,
    "vectorized": functions.BlockFunction,
    "feature": functions.FeatureFunction,
}


def _is_task(name: object) -> bool:
    return name in ("svc", "nu_svc", "svr", "nu_svr", "one_class")


def _are_keys(keys: object) -> bool:
    return keys == () or tuple_of(int | str)(keys)


_EXPANSION = {
    "task": _is_task,
    "kernel": Kernel,
    "support": integers,
    "support_vectors": is_stored_form,
}
_MACHINE = {"coefficients": floats, "bias": number, "report": Report | None, "threshold": number}
_TUBE = {"epsilon": optional(number), "noise_scale": optional(number)}
_BANK = {"coefficients": array("f", 2), "sizes": tuple_of(int), "serves": array("iu", 2)}
_CLASSES = {"classes": labels, "parts": Fused | Separate}
_GAPS = {"kkt_gap": float, "objective": float, "duality_gap": float}

saved_as("machine", **_EXPANSION, **_MACHINE, **_TUBE, classes=optional(labels))(Machine)
saved_as("fused", **_EXPANSION, **_BANK, biases=floats, reports=tuple_of(Report | None))(Fused)
saved_as("separate", models=tuple_of(Fitted), codes=optional(integers))(Separate)
saved_as("one_vs_one", **_CLASSES, break_ties=bool, order=optional(integers))(OneVsOne)
saved_as("one_vs_all", **_CLASSES)(OneVsAll)
saved_as("report", status=str, pivots=int, **_GAPS, cause=str)(Report)
saved_as("sum", parts=tuple_of(Kernel))(kernel.Sum)
saved_as("product", parts=tuple_of(Kernel))(kernel.Product)
saved_as("scale", scale=number, kernel=Kernel)(kernel.Scale)
saved_as("offset", kernel=Kernel, offset=number)(kernel.Offset)
saved_as("power", kernel=Kernel, power=int)(kernel.Power)
saved_as("on", kernel=Kernel, feature=Feature)(kernel.On)
saved_as("named", kernel=Kernel, name=str)(kernel.Prefixed)
saved_as("custom", measure=functions.PointwiseFunction | functions.BlockFunction)(kernel.Custom)
saved_as("exponential", kernel=Kernel)(transforms.Exponential)
saved_as("normalized", kernel=Kernel)(transforms.Normalized)
saved_as("precomputed", measure=precomputed.Lookup)(precomputed.Precomputed)
saved_as("lookup", values=array("f", 2))(precomputed.Lookup)
saved_as("columns", keys=tuple_of(int | str))(selection.Columns)
saved_as("scaled", factors=tuple_of(number))(scaling.Scaled)
_KEYS = {"amounts": _are_keys, "categories": _are_keys}
saved_as("scaled_columns", **_KEYS, factors=tuple_of(number))(scaling.ScaledColumns)
