"""Which of the caller's columns can change a model's decision."""

from fsvm.kernels.evaluation.reading import reading
from fsvm.layers.imputed import flag_name
from fsvm.layers.layered import innermost, layers_of
from fsvm.points.forms import Points, has_names
from fsvm.points.layouts import EVERY_COLUMN
from fsvm.points.reshaping import are_arrays
from fsvm.points.table import Key
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Separate
from fsvm.svm.model import Model


def columns_read(model: Model, points: Points, keys: list[Key]) -> list[Key]:
    """Those of the points' keys that the model may read. Where we cannot tell, that is all."""
    for layer in layers_of(model):
        # Our own steps keep each column under its key, but a user's may mix them.
        if not layer.step.is_built_in and not layer.step.keeps_points:
            return keys
    core = innermost(model)
    if isinstance(core, Multiclass) and isinstance(core.parts, Separate):
        by_any_part = {key for part in core.models for key in columns_read(part, points, keys)}
        return [key for key in keys if key in by_any_part]
    if not isinstance(core, Machine | Multiclass):
        return keys
    vectors = core.support_vectors
    if not vectors.shape[0] or not _have_the_same_keys(points, vectors):
        return keys
    read = reading(core.kernel, vectors).ways
    if EVERY_COLUMN in read:
        return keys
    return [key for key in keys if key in read or flag_name(key) in read]


def _have_the_same_keys(points: Points, vectors: Points) -> bool:
    """Whether a key means the same in both. A kernel picks an image's rows, and not its pixels."""
    return has_names(points) == has_names(vectors) and not any(map(are_arrays, (points, vectors)))
