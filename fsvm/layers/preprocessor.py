"""A combinator from two pure functions of a user's own."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from fsvm._base import schema
from fsvm._base.currying import curried2
from fsvm._base.errors import blamed
from fsvm._base.matrices import is_sparse
from fsvm.kernels.evaluation.functions import name_of
from fsvm.layers.made_up import made_up_like
from fsvm.layers.step import Step
from fsvm.points.cells import missing_cells
from fsvm.points.copying import read_only
from fsvm.points.forms import Points, as_given, as_points, is_stored_form
from fsvm.points.frames import FRAME_LIBRARIES, FrameStyle, frame_style_of, in_frame_style
from fsvm.points.layouts import Layout, layout_of
from fsvm.points.table import Key, Table
from fsvm.svm.data import Data
from fsvm.svm.model import Frozen

# A user's functions may take and give points of any type, and keep any state.
FitFunction: TypeAlias = Callable[[Any], Any]
ApplyFunction: TypeAlias = Callable[[Any, Any], object]

# A categorical column's name, its declared levels, and whether they have an order.
Levels: TypeAlias = tuple[Key, tuple[object, ...], bool]


@schema.saved_as(
    "user_state",
    state=object,
    examples=is_stored_form,
    frame_library=lambda name: name is None or name in FRAME_LIBRARIES,
    categories=tuple,
)
@dataclass(frozen=True, eq=False)
class UserState(Frozen):
    """What the user's `fit` gave, and how to give `apply` new points in the form that it met.

    Attributes:
        state: What `fit` gave.
        examples: A few made-up points of that form.
        frame_library: The library of the training points, if they were a data frame.
        categories: The levels of each categorical column on whose levels `apply` depends.
    """

    state: object
    examples: Points
    frame_library: str | None
    categories: tuple[Levels, ...] = ()

    @cached_property
    def example_layout(self) -> Layout:
        return layout_of(self.examples)

    def in_training_style(self, points: Points) -> Points:
        """The points as the training frame. Columns with no levels kept here keep their own."""
        kept = {name for name, _, _ in self.categories}
        own = tuple(each for each in frame_style_of(points).categories if each[0] not in kept)
        return in_frame_style(FrameStyle(self.frame_library, self.categories + own), points)


@schema.pickled_as("own_fit")
@dataclass(frozen=True)
class _Fit:
    """The user's `fit`, which is shown the training points as the caller gave them."""

    function: FitFunction
    apply: ApplyFunction
    name: str

    def __call__(self, data: Data) -> UserState:
        points = data[data.counted_rows].points
        with blamed(f"preprocessor {self.name}"):
            # The state may be a view of the caller's data, which could change later.
            state = copy.deepcopy(self.function(as_given(read_only(points))))
        needed = _needed_levels(partial(_changed, self.apply, self.name, state), points)
        examples = made_up_like(points, {name: levels for name, levels, _ in needed})
        return UserState(state, examples, frame_style_of(points).library, needed)


def _needed_levels(apply: Callable[[Points], Points], points: Points) -> tuple[Levels, ...]:
    """The levels on which the function's results depend, as they do if it takes codes or dummies.

    Levels may be names of people, so no others are kept. The function cannot be read, so it is
    tried: with a column's levels reversed, and on a single row that declares none.
    """
    library, declared = frame_style_of(points)
    if not declared:
        return ()
    expected = apply(points)

    def is_needed(tried: Levels) -> bool:
        name, levels, is_ordered = tried
        without = FrameStyle(library, tuple(each for each in declared if each is not tried))
        backwards = FrameStyle(library, (*without.categories, (name, levels[::-1], is_ordered)))
        try:
            return not (
                _are_equal(apply(in_frame_style(backwards, points)), expected)
                and _are_equal(apply(in_frame_style(without, points[:1])), apply(points[:1]))
            )
        except (TypeError, ValueError):
            return True

    return tuple(filter(is_needed, declared))


def _are_equal(first: Any, second: Any) -> bool:
    """Whether two sets of points hold the same values, and have their gaps in the same places."""
    if isinstance(first, Table) and isinstance(second, Table):
        pairs = zip(first.columns.values(), second.columns.values(), strict=True)
        return first.names == second.names and all(_are_equal(*pair) for pair in pairs)
    if is_sparse(first):
        return first.shape == second.shape and not (first - second).count_nonzero()
    gaps = missing_cells(first)
    return np.array_equal(gaps, missing_cells(second)) and np.array_equal(
        first[~gaps], second[~gaps]
    )


@schema.pickled_as("own_apply")
@dataclass(frozen=True)
class _Apply:
    """The user's `apply`, which is shown any points in the form that it met in training."""

    function: ApplyFunction
    name: str

    def __call__(self, fitted: UserState, points: Points) -> Points:
        if not points.shape[0]:
            # The function need not cope with no rows.
            return as_points([])
        points = fitted.in_training_style(fitted.example_layout.for_preprocessor(points))
        return _changed(self.function, self.name, fitted.state, points)


@schema.pickled_as("own_invert")
@dataclass(frozen=True)
class _Invert:
    """The user's `invert`, which is shown the inner model's points."""

    function: ApplyFunction
    name: str

    def __call__(self, fitted: UserState, points: Points) -> Points:
        return _changed(self.function, self.name, fitted.state, fitted.in_training_style(points))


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
            `save` and `load` also try it on a few made-up points, on which it may fail.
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
    return Step(name, before=_Fit(fit, apply, name), points=_Apply(apply, name), invert=inverse)
