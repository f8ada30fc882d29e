"""Telling whether a loaded model works, and was handed the functions that it was saved with.

A file holds a user's function by name only. So `save` also stores a few values that depend on it,
which we call probes, and `load` computes them again.

A `Machine` is a single SVM. A model of many classes has two-class *parts*, which are either
`Separate` models, or `Fused` so that they share one kernel and one set of support vectors.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm._base.errors import KernelError
from fsvm._base.schema import expect
from fsvm.layers.layered import Layered, innermost, layers_of
from fsvm.layers.preprocessor import UserState
from fsvm.matrix.binding import gram
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused, Separate
from fsvm.svm.model import Model

# The kernel matrix of this many support vectors tells two kernels apart, and is short to store.
PROBED_VECTORS = 6
# Another machine may round differently, so values need only agree to these precisions. The second
# is relative to the largest value.
RELATIVE_TOLERANCE = 1e-7
ABSOLUTE_TOLERANCE = 1e-9


def _separate_parts(model: Model) -> Sequence[Model]:
    """The two-class parts of a model of many classes, if each is a model of its own."""
    inner = innermost(model)
    if isinstance(inner, Multiclass) and isinstance(inner.parts, Separate):
        return inner.parts.models
    return ()


def _support_sets(model: Model) -> Iterator[Machine | Fused]:
    """Everything within the model that has a kernel and support vectors."""
    inner = innermost(model)
    if isinstance(inner, Machine):
        yield inner
    elif isinstance(inner, Multiclass) and isinstance(inner.parts, Fused):
        yield inner.parts
    for part in _separate_parts(model):
        yield from _support_sets(part)


def _user_preprocessed(model: Model) -> Iterator[Layered]:
    """Every model within this one that applies a preprocessor of the user's own."""
    for layer in layers_of(model):
        if isinstance(layer.learnt, UserState):
            yield layer
    for part in _separate_parts(model):
        yield from _user_preprocessed(part)


def kernel_probes(model: Model) -> list[Array]:
    """For each set of support vectors, the kernel matrix of a few evenly spaced ones."""
    probes = []
    for support_set in _support_sets(model):
        count = support_set.support_vectors.shape[0]
        rows = np.unique(np.linspace(0, count - 1, min(count, PROBED_VECTORS)).astype(int))
        probes.append(gram(support_set.kernel, support_set.support_vectors[rows]))
    return probes


def decision_probes(model: Model) -> list[Array]:
    """For each preprocessor of the user's, the decisions on a few training points.

    The preprocessor keeps those points as its `examples`. The decisions pass through the user's
    functions, so they change if `load` is handed other ones.
    """
    probes = []
    for layer in _user_preprocessed(model):
        probes.append(layer.part_decisions(layer.learnt.examples))
    return probes


def compare_probes(
    model: Model, kernel_values: Sequence[ArrayLike], decisions: Sequence[ArrayLike]
) -> None:
    """Refuse a loaded model whose probes differ from those that were stored."""
    kernels = [support_set.kernel for support_set in _support_sets(model)]
    _compare(kernels, kernel_probes(model), kernel_values)
    preprocessors = [layer.step for layer in _user_preprocessed(model)]
    _compare(preprocessors, decision_probes(model), decisions)


def _compare(culprits: Sequence[object], found: list[Array], stored: Sequence[ArrayLike]) -> None:
    """Raise KernelError if a probe has changed, naming the kernel or preprocessor behind it."""
    for culprit, now, then in zip(culprits, found, stored, strict=True):
        largest = np.abs(np.asarray(then)).max(initial=0)
        if not np.allclose(now, then, rtol=RELATIVE_TOLERANCE, atol=ABSOLUTE_TOLERANCE * largest):
            raise KernelError(
                f"{culprit} gave other values when it was saved; is a function wrong?"
            )


def try_out(model: Model) -> None:
    """Print the model and predict for a support vector, so that a damaged one fails now."""
    repr(model)
    if any(layer.step.points and not layer.step.invert for layer in layers_of(model)):
        # A user's preprocessor may have no inverse, to turn a support vector back into a point
        # that the model takes. But computing its probes has tried the model out already.
        return
    parts = _separate_parts(model)
    for part in parts:
        try_out(part)
    if not parts and isinstance(model, Machine | Multiclass | Layered) and len(model.support):
        expect(np.isfinite(model.decision(model.support_vectors[:1])).all())
