"""The one mechanism behind every combinator that changes the points.

A `Preprocessor` is a pair of pure functions. `fit` learns a state from the training points, and
`apply` uses that state to change any points. `imputed`, `standardized` and a user's own
`preprocessor` differ only in those functions. They all share this learner and this model.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from fsvm._base.arrays import Array
from fsvm._base.errors import BadPoint, Interrupted, numbered_as
from fsvm.kernels.evaluation.reading import EVERYTHING, Reading
from fsvm.layers.wrapper import Wrapper
from fsvm.points.cells import as_floats
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points, PointsLike
from fsvm.svm.data import Data
from fsvm.svm.learner import Combinator, Learner, LearnerLike, as_learner, checked_start
from fsvm.svm.model import Frozen, Model, OutputMap, classes_of

State = TypeVar("State", bound=Frozen)


T = TypeVar("T")

# A function from some points to how a learner reads them.
ReadingOf: TypeAlias = Callable[[Points], Reading]

# The keywords for a preprocessor's `fit`, as pairs of a name and a value.
Options: TypeAlias = tuple[tuple[str, object], ...]


def are_options(value: object) -> bool:
    """Whether a value from a saved file is such a tuple of pairs."""
    if type(value) is not tuple:
        return False
    return all(type(pair) is tuple and len(pair) == 2 and type(pair[0]) is str for pair in value)


def unchanged(state: Frozen, value: T) -> T:
    """The way back for a preprocessor that changes no units."""
    return value


def reads_as_inner(inner_reading: ReadingOf, points: Points) -> Reading:
    """The reading through a preprocessor that keeps each column under its own key."""
    return inner_reading(in_columns(points))


def _reads_everything(inner_reading: ReadingOf, points: Points) -> Reading:
    """A user's function may compute the kernel's columns from any others."""
    return EVERYTHING


def _targets_unchanged(state: Frozen) -> OutputMap:
    return OutputMap()


@dataclass(frozen=True, repr=False)
class Preprocessor(Generic[State]):
    """A way to change points. Called on a learner, it gives the learner on the changed points.

    Attributes:
        name: How it prints, and what saved models call it.
        fit: From the training data, how the kernel reads it, and any options, to a state.
        apply: From that state and some points, to the changed points.
        invert: The way back, with which support vectors are given in the caller's units.
        weights_for_caller: From the state and a w on the changed points, to w on the caller's.
        target_map: From the state, to the map that gives a regression's outputs their units back.
        reading: From how the inner learner reads points, to how these points are read.
        is_built_in: Whether it is one of fsvm's, which are saved whole and not by name.
    """

    name: str
    fit: Callable[..., State]
    apply: Callable[[State, Points], Points]
    invert: Callable[[State, Points], Points] | None = None
    weights_for_caller: Callable[[State, Array], Array] | None = None
    target_map: Callable[[State], OutputMap] = _targets_unchanged
    reading: Callable[[ReadingOf, Points], Reading] = _reads_everything
    is_built_in: bool = False

    def __call__(self, learner: LearnerLike) -> "Learner[Preprocessed]":
        return PreprocessedLearner(as_learner(learner), self)

    def __repr__(self) -> str:
        return self.name


@contextmanager
def _named_in_errors(preprocessor: Preprocessor[Any]) -> Iterator[None]:
    """Have an error about a point name a user's preprocessor, which may have spoilt that point."""
    try:
        yield
    except BadPoint as error:
        if preprocessor.is_built_in:
            raise
        raise BadPoint(
            f"with the preprocessor {preprocessor}, {error.template}", error.row
        ) from None


@dataclass(frozen=True, repr=False)
class PreprocessedLearner(Combinator["Preprocessed"]):
    """`inner`, trained on the changed points. `options` holds the keywords for `fit`."""

    preprocessor: Preprocessor[Any]
    options: Options = ()

    def train(self, data: Data, start: Model | None) -> "Preprocessed":
        """Learn the state, train `inner` on the changed data, and keep both in one model."""
        inner_start = self._inner_start(start)
        state, changed = self._fit_and_apply(data)
        try:
            with _named_in_errors(self.preprocessor):
                model = self.inner.train(changed, inner_start)
        except Interrupted as interrupt:
            # The best model so far must take the caller's points too.
            if interrupt.model is not None:
                interrupt.model = Preprocessed(
                    self.preprocessor, state, interrupt.model, self.options
                )
            raise
        if self.preprocessor.target_map(state) != OutputMap() and classes_of(model) is not None:
            raise ValueError(f"targets=True is for regression, but {self.inner} classifies")
        return Preprocessed(self.preprocessor, state, model, self.options)

    def preprocess(self, data: Data) -> Data:
        _, changed = self._fit_and_apply(data)
        return changed

    def _fit_and_apply(self, data: Data) -> tuple[Frozen, Data]:
        """The state that the training rows give, and the data as `inner` must see it."""
        data = data.without_weightless_points()
        state = self.preprocessor.fit(data, self.reading(data.points), **dict(self.options))
        with numbered_as(data.rows):
            changed = replace(data, points=self.preprocessor.apply(state, data.points))
        slope, offset = self.preprocessor.target_map(state)
        if (slope, offset) != OutputMap():
            changed = replace(changed, given_targets=(as_floats(data.targets) - offset) / slope)
        return state, changed

    def _inner_start(self, start: Model | None) -> Model | None:
        """The model inside `start`, which this preprocessor must have made."""
        earlier = checked_start(start, Preprocessed)
        if earlier is None:
            return None
        if earlier.preprocessor.name != self.preprocessor.name:
            raise TypeError(
                f"start= needs a model that this kind of learner made, not {start!r:.80}"
            )
        inner_model: Model = earlier.model
        return inner_model

    @property
    def model_kind(self) -> Hashable:
        return self.preprocessor.name

    def reading(self, points: Points) -> Reading:
        """Which of the caller's columns are read, so that the others are left alone."""
        return self.preprocessor.reading(self.inner.reading, points)

    def __repr__(self) -> str:
        arguments = [repr(self.inner)]
        for name, value in self.options:
            arguments.append(f"{name}={list(value) if isinstance(value, tuple) else value}")
        return f"{self.preprocessor}({', '.join(arguments)})"


@dataclass(frozen=True, eq=False, repr=False)
class Preprocessed(Wrapper):
    """`model`, which sees each point as the preprocessor changes it.

    `fitted` is the state that the preprocessor learnt. Its fields are attributes of this model too,
    as in `model.medians`. `options` holds the keywords with which it was learnt.
    """

    preprocessor: Preprocessor[Any]
    fitted: Frozen
    model: Model
    options: Options = ()

    # A type checker would let any misspelt name through `__getattr__`, so it sees these instead.
    if TYPE_CHECKING:

        @property
        def state(self) -> Any: ...
        @property
        def medians(self) -> Array: ...

    else:

        def __getattr__(self, name):
            # While it is being unpickled, the model has no state yet.
            fitted = vars(self).get("fitted")
            if fitted is not None and name in (field.name for field in fields(fitted)):
                return vars(fitted)[name]
            # Repeating the usual lookup raises its error, which may come from a property.
            return object.__getattribute__(self, name)

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        return PreprocessedLearner(as_learner(inner), self.preprocessor, self.options)

    def transform(self, points: Points) -> Points:
        return self.preprocessor.apply(self.fitted, points)

    def inverse_transform(self, points: Points) -> Points:
        if self.preprocessor.invert is None:
            raise AttributeError(
                f"{self.preprocessor} has no invert=, so its support vectors are not known in your "
                "units; take the rows model.support of your data"
            )
        return self.preprocessor.invert(self.fitted, points)

    def output_map(self, part: int) -> OutputMap:
        return self.preprocessor.target_map(self.fitted)

    def decision(self, xs: PointsLike) -> Array:
        with _named_in_errors(self.preprocessor):
            return self._in_target_units(super().decision(xs))

    def predict(self, xs: PointsLike) -> Array:
        with _named_in_errors(self.preprocessor):
            return self._in_target_units(super().predict(xs))

    def _in_target_units(self, outputs: Array) -> Array:
        """A regression's outputs, with any standardising of its targets undone."""
        slope, offset = self.output_map(0)
        # A classifier's outputs may be labels, which allow no arithmetic.
        return outputs if (slope, offset) == (1, 0) else outputs * slope + offset

    def weight_vector(self) -> Array:
        """The inner model's w, converted to the caller's units if the preprocessor allows."""
        if self.preprocessor.weights_for_caller is None:
            raise ValueError(
                f"the decision need not be linear in the points that {self.preprocessor} takes; "
                "weights(model.model) is the w for the points that it gives"
            )
        return self.preprocessor.weights_for_caller(self.fitted, super().weight_vector())

    def check_fields(self) -> None:
        self.fitted.check_fields()

    def __repr__(self) -> str:
        return f"{self.preprocessor}({self.model})"
