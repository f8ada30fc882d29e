"""A combinator from two pure functions of a user's own."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from fsvm._base import schema
from fsvm._base.currying import curried2
from fsvm._base.errors import blamed
from fsvm.kernels.evaluation.functions import name_of
from fsvm.layers.step import Step
from fsvm.points.copying import private_copy, read_only
from fsvm.points.forms import Points, as_given, as_points, is_stored_form
from fsvm.points.frames import FRAME_LIBRARIES, FrameStyle, frame_style_of, in_frame_style
from fsvm.points.layouts import Layout, layout_of
from fsvm.points.table import Key
from fsvm.svm.data import Data
from fsvm.svm.model import Frozen

# A user's functions may take and give points of any type, and keep any state.
FitFunction: TypeAlias = Callable[[Any], Any]
ApplyFunction: TypeAlias = Callable[[Any, Any], object]

# A model keeps this many training points. They show the form that `apply` expects, and let `load`
# tell whether it was handed the right functions.
EXAMPLES = 6


@schema.saved_as(
    "user_state",
    state=object,
    examples=is_stored_form,
    frame_library=lambda name: name is None or name in FRAME_LIBRARIES,
    categories=tuple,
)
@dataclass(frozen=True, eq=False)
class UserState(Frozen):
    """What the user's `fit` gave, a few training points, and how to rebuild their frame."""

    state: object
    examples: Points
    frame_library: str | None
    categories: tuple[tuple[Key, tuple[object, ...], bool], ...] = ()

    @property
    def frame_style(self) -> FrameStyle:
        return FrameStyle(self.frame_library, self.categories)

    @cached_property
    def example_layout(self) -> Layout:
        return layout_of(self.examples)


@dataclass(frozen=True)
class _Fit:
    """The user's `fit`, which is shown the training points as the caller gave them."""

    function: FitFunction
    name: str

    def __call__(self, data: Data) -> UserState:
        rows = data.counted_rows
        points = data[rows].points
        with blamed(f"preprocessor {self.name}"):
            state = self.function(as_given(read_only(points)))
        evenly_spaced = np.unique(np.linspace(0, len(rows) - 1, EXAMPLES).astype(int))
        examples = private_copy(points[evenly_spaced])
        # The state may be a view of the caller's data, which could change later.
        return UserState(copy.deepcopy(state), examples, *frame_style_of(points))


@dataclass(frozen=True)
class _Apply:
    """The user's `apply`, which is shown any points in the form that it met in training."""

    function: ApplyFunction
    name: str

    def __call__(self, fitted: UserState, points: Points) -> Points:
        if not points.shape[0]:
            # The function need not cope with no rows, and one example shows the form of its result.
            empty: Points = self(fitted, fitted.examples[:1])[:0]
            return empty
        points = in_frame_style(fitted.frame_style, fitted.example_layout.for_preprocessor(points))
        return _changed(self.function, self.name, fitted.state, points)


@dataclass(frozen=True)
class _Invert:
    """The user's `invert`, which is shown the inner model's points."""

    function: ApplyFunction
    name: str

    def __call__(self, fitted: UserState, points: Points) -> Points:
        points = in_frame_style(fitted.frame_style, points)
        return _changed(self.function, self.name, fitted.state, points)


def _changed(function: ApplyFunction, name: str, state: object, points: Points) -> Points:
    """`function(state, points)`, which must give one point for each that it takes."""
    with blamed(f"preprocessor {name}"):
        result = function(state, as_given(read_only(points)))
    try:
        changed = as_points(result)
    except TypeError:
        found = type(result).__name__
        raise TypeError(f"the preprocessor {name} must give points, not a {found}") from None
    if changed.shape[0] != points.shape[0]:
        raise ValueError(
            f"the preprocessor {name} turned {points.shape[0]} points into {changed.shape[0]}; "
            "it must give one for each, in the same order"
        )
    return changed


@curried2
def preprocessor(
    fit: FitFunction,
    apply: ApplyFunction,
    *,
    name: str | None = None,
    invert: ApplyFunction | None = None,
) -> Step:
    """A combinator that changes the points, from two pure functions.

    Like `standardized`, it learns from the training rows of each fit or fold alone. Its learners
    can be tuned and approximated, and its models explained, saved and pickled.

    Args:
        fit: From the training points to a state, which becomes `model.state`. It sees no targets,
            so it cannot leak them. To be saved, the state must be made of numbers, text, arrays,
            lists, tuples, dicts and pandas Series.
        apply: From that state and some points, to as many changed points. It may be given the
            points a few thousand at a time, so each result must depend on its own point alone.
        name: How it prints, and what `load` asks for in `functions=`. By default, `apply`'s name.
        invert: From the state and changed points, to the original ones. Only
            `model.support_vectors` and pictures of them need it.

    Returns:
        A function from a learner to a learner.

    Raises:
        TypeError: If `fit`, `apply` or `invert` is not a function.

    Examples:
        >>> import numpy as np
        >>> from fsvm import dot, svc
        >>> def medians(xs):
        ...     return {"middle": np.median(xs, axis=0)}
        >>> def log_ratios(state, xs):
        ...     return np.log(xs / state["middle"])
        >>> logged = preprocessor(medians, log_ratios, name="logged")
        >>> model = logged(svc(dot))([[1], [10], [1000], [10000]], list("aabb"))
        >>> model.predict([[200]]).tolist(), model.state["middle"].tolist()
        (['b'], [505.0])
    """
    functions = {"fit": fit, "apply": apply} | ({} if invert is None else {"invert": invert})
    for role, function in functions.items():
        if not callable(function):
            raise TypeError(f"{role} must be a function, not a {type(function).__name__}")
    if not isinstance(name, str | None):
        raise TypeError(f"name must be a string, not a {type(name).__name__}")
    name = name_of(apply, name)
    inverse = None if invert is None else _Invert(invert, name)
    return Step(name, before=_Fit(fit, name), points=_Apply(apply, name), invert=inverse)
