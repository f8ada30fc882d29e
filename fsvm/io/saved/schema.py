"""What a saved model holds. A step's state adds its own kind, in the step's file.

These names and keys are the format, whatever becomes of the classes. docs/files.md has the rest.
"""

from fsvm._base.schema import (
    array,
    floats,
    integers,
    labels,
    number,
    optional,
    pickled_as,
    saved_as,
    tuple_of,
)
from fsvm.kernels.evaluation import functions
from fsvm.kernels.kernel import Kernel
from fsvm.layers.layered import Layered
from fsvm.layers.step import Step
from fsvm.points.forms import is_stored_form
from fsvm.solver.report import Report
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.one_vs_all import OneVsAll
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.many_classes.parts import Fused, Separate
from fsvm.svm.model import Fitted

# No model that fsvm builds nests this deep, and Python's own stack ends not far beyond.
DEEPEST = 100
# These are numpy's codes for booleans, numbers, text, dates and durations. Objects could run code.
SAVED_DTYPE_KINDS = "biufUSMm"

# A user's function is saved by its name, and by the role that it plays in a kernel.
FUNCTION_ROLES: dict[str, type[functions.NamedFunction]] = {
    "pointwise": functions.PointwiseFunction,
    "vectorized": functions.BlockFunction,
    "feature": functions.FeatureFunction,
}


def _is_task(name: object) -> bool:
    return name in ("svc", "nu_svc", "svr", "nu_svr", "one_class")


saved_as(
    "machine",
    task=_is_task,
    kernel=Kernel,
    support=integers,
    support_vectors=is_stored_form,
    coefficients=floats,
    bias=number,
    report=Report | None,
    threshold=number,
    epsilon=optional(number),
    noise_scale=optional(number),
    density_marks=optional(floats),
    classes=optional(labels),
)(Machine)
saved_as(
    "fused",
    task=_is_task,
    kernel=Kernel,
    support=integers,
    support_vectors=is_stored_form,
    coefficients=array("f", dimensions=2),
    sizes=tuple_of(int),
    serves=array("iu", dimensions=2),
    biases=floats,
    reports=tuple_of(Report | None),
)(Fused)
saved_as("layered", step=Step, learnt=object, inner=Fitted, options=dict)(Layered)
saved_as("separate", models=tuple_of(Fitted), codes=optional(integers))(Separate)
saved_as(
    "one_vs_one", classes=labels, parts=Fused | Separate, break_ties=bool, order=optional(integers)
)(OneVsOne)
saved_as("one_vs_all", classes=labels, parts=Fused | Separate)(OneVsAll)


@pickled_as("open_csr")
def _open_rows(rows: object) -> object:
    # This module needs scipy, so it is imported only for a pickle that has sparse points.
    from fsvm.points.open_rows import OpenRows

    return OpenRows(rows)
