"""What a picture needs to know of a model: its support vectors, and whether it has margins.

A model may be wrapped in layers, such as `standardized`, which change the points on their way in.
The machine inside keeps the changed points, but a picture is drawn in the caller's units.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import dense
from fsvm.layers.layered import innermost, layers_of
from fsvm.points.forms import PointsLike, as_points, is_cut_from
from fsvm.points.vectors import as_matrix
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model, classes_of


def coordinates(xs: PointsLike, width: int) -> Array:
    """The points as a dense matrix, which must have `width` columns."""
    matrix = dense(as_matrix(as_points(xs)))
    if matrix.shape[1] != width:
        raise ValueError(f"this picture needs points with {width} features, not {matrix.shape[1]}")
    return matrix


def support_coordinates(model: Model, width: int) -> Array:
    """The support vectors in the caller's units, or no rows at all if they cannot be placed."""
    no_vectors = np.empty((0, width))
    # A user's preprocessor may have no `invert=`, and then its change cannot be undone.
    if not all(layer.step.invert for layer in layers_of(model) if layer.step.points):
        return no_vectors
    # The model may be a user's own, which need have nothing but `decision`.
    vectors = getattr(model, "support_vectors", None)
    if vectors is None:
        return _support_of_parts(model, width)
    # A model drops the columns that its kernel does not read. Its support vectors then lack a
    # coordinate, and cannot be drawn.
    if is_cut_from(vectors, width):
        return no_vectors
    return coordinates(vectors, width)


def _support_of_parts(model: Model, width: int) -> Array:
    """The distinct support vectors of a model whose binary subproblems each keep their own."""
    parts = getattr(innermost(model), "models", [])
    vectors_by_part = [support_coordinates(part, width) for part in parts]
    vectors = np.unique(np.vstack([np.empty((0, width)), *vectors_by_part]), axis=0)
    if len(vectors) == 0:
        return vectors
    # The parts saw the points after the outer layers changed them. Undo that, innermost first.
    for layer in reversed(layers_of(model)):
        vectors = coordinates(layer.inverse_transform(vectors), width)
    return vectors


def deciding_machine(model: Model) -> Machine | None:
    """The single machine whose decisions are the model's, if there is one.

    Only then do the margins lie at decisions of ±1. Calibration turns decisions into log-odds.
    """
    if classes_of(model) is not None and any(
        layer.step.changes_decisions for layer in layers_of(model)
    ):
        return None
    machine = innermost(model)
    return machine if isinstance(machine, Machine) else None
