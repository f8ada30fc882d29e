"""The limits of the format, and the kinds that cannot be declared beside their classes."""

from fsvm._base.schema import (
    pickled_as,
    saved_as,
)
from fsvm.kernels.evaluation import batched, functions
from fsvm.layers.layered import Layered
from fsvm.layers.step import Step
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
    "batched_feature": batched.BatchedFeature,
}


# A layer's own file cannot import `Step`, which is built on it.
saved_as("layered", step=Step, learnt=object, inner=Fitted, options=dict)(Layered)


@pickled_as("open_csr")
def _open_rows(rows: object) -> object:
    # This module needs scipy, so it is imported only for a pickle that has sparse points.
    from fsvm.points.open_rows import OpenRows

    return OpenRows(rows)
