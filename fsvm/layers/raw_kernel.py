"""A model's kernel on the caller's own rows.

`model.kernel` compares points that have been filled, clipped and scaled. Those steps learnt their
states in training, and so are by now a fixed map from points to points, which is a *feature*. The
kernel on the caller's rows is therefore `model.kernel.on(that feature)`.
"""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fsvm._base import schema
from fsvm.kernels.evaluation.measure import Feature, Reads
from fsvm.kernels.kernel import Kernel
from fsvm.layers.layered import Layered, innermost, layers_of
from fsvm.points.forms import Points, is_stored_form
from fsvm.points.layouts import layout_of
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Separate
from fsvm.svm.model import Fitted, Model, as_model


@schema.saved_as("no_model")
@dataclass(frozen=True)
class NoModel(Fitted):
    """What a step holds in place of its model, so that a kernel carries no support vectors."""


@schema.saved_as("preprocessing", steps=schema.tuple_of(Layered))
@dataclass(frozen=True, eq=False, repr=False)
class Preprocessing(Feature):
    """What each of these steps does to points, one after another."""

    steps: tuple[Layered, ...]

    # The steps take rows as the caller gives them, with any text and missing values.
    reads = Reads.ANYTHING

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """The steps learnt all that they need in training, so they ignore `reference`."""
        return self._images

    def _images(self, points: Points) -> Points:
        for layer in self.steps:
            points = layer.transform(points)
        return points

    @cached_property
    def contents(self) -> tuple[tuple[object, object], ...]:
        """Each step's functions and state, in a form that `==` can compare."""
        return tuple((layer.step, _comparable(layer.learnt)) for layer in self.steps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Preprocessing) and self.contents == other.contents

    def __hash__(self) -> int:
        return hash(tuple(layer.step.name for layer in self.steps))

    def __repr__(self) -> str:
        return f"<{', '.join(layer.step.name for layer in self.steps)}>"


class _StatePickler(pickle.Pickler):
    """A pickler for comparing states, which leaves out what `save` would not keep."""

    def reducer_override(self, value: Any) -> Any:
        # A state keeps the training points without their rows, of which only the columns matter.
        if is_stored_form(value) and len(value.shape) == 2 and value.shape[0] == 0:
            return tuple, ([layout_of(value).keys],)
        return NotImplemented


def _comparable(state: object) -> object:
    """The state's pickle, since it holds arrays. A state that has none equals only itself."""
    file = io.BytesIO()
    # Protocol 5 would tell read-only arrays from others. `fast` ignores which objects are shared.
    pickler = _StatePickler(file, protocol=4)
    pickler.fast = True
    try:
        pickler.dump(state)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
        return state
    return file.getvalue()


def kernel_of(model: Model) -> Kernel:
    """The model's kernel on your own rows, with its filling, clipping and scaling inside.

    Those steps keep what they learnt from the model's training rows. So use the kernel on rows as
    they come, and not under `standardized` again.

    Args:
        model: A model that fsvm trained.

    Returns:
        A kernel, for `gram`, for kernel PCA, or to compose with others.

    Raises:
        ValueError: If the model is your own, or if its two-class parts have different kernels.

    Examples:
        >>> from fsvm import dot, standardized, svc
        >>> kernel = kernel_of(standardized(svc(dot))([[100], [300]], ["a", "b"]))
        >>> kernel, kernel([100], [400])
        (dot.on(<standardized>), -2.0)
    """
    kernel = _inner_kernel(innermost(as_model(model)))
    layers = [layer for layer in layers_of(model) if layer.step.points]
    steps = tuple(replace(layer, inner=NoModel()) for layer in layers)
    return kernel.on(Preprocessing(steps)) if steps else kernel


def _inner_kernel(model: Model) -> Kernel:
    """The kernel of a model that has no layer around it."""
    if not isinstance(model, Machine | Multiclass):
        raise ValueError(f"kernel_of needs one of fsvm's own models, not a {type(model).__name__}")
    if isinstance(model, Machine) or not isinstance(model.parts, Separate):
        return model.kernel
    first, *others = map(kernel_of, model.models)
    if any(other != first for other in others):
        raise ValueError(
            "there is no one kernel, since each two-class part was scaled or tuned by itself; take "
            f"kernel_of(model.models[0]), or put {model.scheme} inside the other combinators"
        )
    return first
