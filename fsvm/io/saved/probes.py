"""Telling whether a loaded model works, and was handed the functions that it was saved with.

A file holds a user's function by name only. So `save` also stores a few values that depend on it,
which we call probes, and `load` computes them again. They come from support vectors and from
made-up points, so they give away nothing more than the model does.

A `Machine` is a single SVM. A model of many classes has two-class *parts*, which are either
`Separate` models, or `Fused` so that they share one kernel and one set of support vectors.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import toolz
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm._base.errors import KernelError
from fsvm._base.matrices import is_sparse
from fsvm._base.schema import expect
from fsvm.layers.layered import Layered, innermost, layers_of
from fsvm.layers.made_up import SIZES, made_up_like
from fsvm.layers.preprocessor import UserState
from fsvm.matrix.binding import gram
from fsvm.points.cells import NUMERIC_DTYPES, is_number
from fsvm.points.table import Table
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


def _own_layers(model: Model) -> Iterator[Layered]:
    """Every layer within the model whose step is the user's own."""
    yield from (layer for layer in layers_of(model) if not layer.step.is_built_in)
    for part in _separate_parts(model):
        yield from _own_layers(part)


def kernel_probes(model: Model) -> list[Array]:
    """For each set of support vectors, the kernel matrix of a few evenly spaced ones."""
    probes = []
    for support_set in _support_sets(model):
        count = support_set.support_vectors.shape[0]
        rows = np.unique(np.linspace(0, count - 1, min(count, PROBED_VECTORS)).astype(int))
        probes.append(gram(support_set.kernel, support_set.support_vectors[rows]))
    return probes


def step_probes(model: Model) -> list[dict[str, float]]:
    """For each step of the user's, a number for each thing that it makes of made-up inputs."""
    return [_probes_of(layer) for layer in _own_layers(model)]


def _probes_of(layer: Layered) -> dict[str, float]:
    step, state = layer.step, layer.learnt
    # The support vectors are the best guide that there is to the form that an output reads.
    inner_points = made_up_like(next(_support_sets(layer)).support_vectors, levels={})
    points = state.examples if isinstance(state, UserState) else inner_points
    decisions = np.concatenate([-SIZES, SIZES])
    if layer.classes is not None and len(layer.classes) > 2:
        decisions = np.outer(decisions, np.cos(np.arange(len(layer.classes))))
    trials = {
        "points": (layer.transform, points),
        "values": (partial(step.values, state) if step.values else toolz.identity, decisions),
    }
    for name, output in step.outputs.items():
        trials[f"output {name}"] = partial(output, state, layer.inner), inner_points
    probes = {}
    for role, (function, inputs) in trials.items():
        for row in range(inputs.shape[0]):
            # A function may refuse a made-up row in any way, and is then not checked on that row.
            with suppress(Exception), np.errstate(all="ignore"):
                probes[f"{role} {row}"] = _checksum(function(inputs[row : row + 1]))
    return probes


def _checksum(value: object) -> float:
    """A number that changes with any number or text in the value, but little with rounding."""
    if isinstance(value, Table):
        value = value.columns
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    if is_sparse(value):
        value = np.concatenate([value.indices, value.data])
    if isinstance(value, str):
        return zlib.crc32(value.encode(errors="replace")) / 2**32
    if isinstance(value, np.ndarray) and value.dtype.kind in NUMERIC_DTYPES:
        # This keeps a huge number from hiding the others.
        terms = np.arcsinh(np.nan_to_num(value.ravel().astype(float)))
    elif isinstance(value, np.ndarray | list | tuple):
        terms = np.array([_checksum(item) for item in value], float)
    else:
        return _checksum(np.array([value], float)) if is_number(value) else 0.0
    # Each place has its own weight, so that the order counts too.
    return float(terms @ (2 + np.cos(np.arange(len(terms)))))


def compare_probes(model: Model, manifest: Mapping[str, Any]) -> None:
    """Refuse a loaded model whose probes differ from those that were stored."""
    kernels = [support_set.kernel for support_set in _support_sets(model)]
    for kernel, now, then in zip(kernels, kernel_probes(model), manifest["probes"], strict=True):
        _compare(kernel, now, then)
    layers = list(_own_layers(model))
    if "steps" in manifest:
        for layer, stored in zip(layers, manifest["steps"], strict=True):
            found = _probes_of(layer)
            _compare(layer.step, [found.get(key, np.nan) for key in stored], [*stored.values()])
    else:
        # Version 3 held decisions on a preprocessor's examples. Earlier ones had no preprocessors.
        for layer, stored in zip(layers, manifest.get("decisions", []), strict=True):
            _compare(layer.step, layer.part_decisions(layer.learnt.examples), stored)


def _compare(culprit: object, now: ArrayLike, then: ArrayLike) -> None:
    """Raise KernelError if a probe has changed, naming the kernel or the step behind it."""
    largest = np.abs(np.asarray(then)).max(initial=0)
    if not np.allclose(now, then, rtol=RELATIVE_TOLERANCE, atol=ABSOLUTE_TOLERANCE * largest):
        raise KernelError(f"{culprit} gave other values when it was saved; is a function wrong?")


def try_out(model: Model) -> None:
    """Print the model and predict for a support vector, so that a damaged one fails now."""
    repr(model)
    if own := [layer for layer in layers_of(model) if not layer.step.is_built_in]:
        # A user's step may have no way back from a support vector to a point that it takes.
        try_out(own[-1].inner)
        return
    parts = _separate_parts(model)
    for part in parts:
        try_out(part)
    if not parts and isinstance(model, Machine | Multiclass | Layered) and len(model.support):
        expect(np.isfinite(model.decision(model.support_vectors[:1])).all())
