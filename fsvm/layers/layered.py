"""The one kind of model that every combinator makes, and how it answers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from fsvm._base.arrays import Array
from fsvm._base.errors import BadPoint, FormatError
from fsvm._base.schema import expect, pickled_as
from fsvm.kernels.kernel import Kernel
from fsvm.layers.checks import changed_values
from fsvm.points.forms import Points, PointsLike
from fsvm.solver.report import Report
from fsvm.svm.expansion import in_chunks
from fsvm.svm.machine import NO_REPORT
from fsvm.svm.model import (
    Fitted,
    Frozen,
    LearnerLike,
    Model,
    classes_of,
    decision,
    labels_from,
    part_decisions,
    predict,
    probability,
    report_of,
)

if TYPE_CHECKING:
    from fsvm.layers.step import State, Step

# Any model can be asked for these, even with no step around it.
PLAIN_OUTPUTS: dict[str, Callable[[Model, Points], Array]] = {
    "decision": decision,
    "predict": predict,
    "probability": probability,
}


@pickled_as("layered")
@dataclass(frozen=True, eq=False, repr=False)
class Layered(Fitted):
    """A step with what it has learnt, around another model.

    The fields of one of fsvm's own states are attributes too, as in `model.medians`.

    Attributes:
        step: The combinator that made it.
        learnt: The step's state.
        inner: The model inside. It may be a user's own, and so lack any attribute but `decision`.
        options: The step's options, so that it can make such a model again.
    """

    step: "Step"
    learnt: "State"
    inner: Any
    options: Mapping[str, Any]

    def output(self, name: str, xs: PointsLike, **options: object) -> Array:
        """One output, such as "decision" or one that a step adds, with a row for each point."""
        return in_chunks(lambda points: _output(self, name, points, options), xs)

    def decision(self, xs: PointsLike) -> Array:
        return self.output("decision", xs)

    def predict(self, xs: PointsLike) -> Array:
        return self.output("predict", xs)

    def probability(self, xs: PointsLike) -> Array:
        return self.output("probability", xs)

    def part_decisions(self, points: Points) -> Array:
        return part_decisions(self.inner, self.transform(points))

    def transform(self, points: Points) -> Points:
        """The caller's points, as the inner model sees them."""
        return self.step.points(self.learnt, points) if self.step.points else points

    def inverse_transform(self, points: Points) -> Points:
        """The inner model's points, in the caller's units."""
        if self.step.invert:
            return self.step.invert(self.learnt, points)
        if self.step.points:
            raise AttributeError(
                f"{self.step} has no invert=, so its support vectors are not known in your units; "
                "take the rows model.support of your data"
            )
        return points

    @property
    def model(self) -> Any:
        """The model inside."""
        return self.inner

    @property
    def state(self) -> Any:
        """What the step has learnt. Of a `preprocessor`, it is what the user's `fit` gave."""
        return _fields_of(self.learnt).get("state", self.learnt)

    @property
    def learner(self) -> LearnerLike:
        if self.step.internal.learner:
            return self.step.internal.learner(self.learnt, self.inner)
        return self.learner_around(self.inner.learner)

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        """This model's step, with the same options, around another learner."""
        if self.step.after and self.options["folds"] is None:
            raise AttributeError(
                f"{self.step} had your own folds, which a file does not keep; use pickle, or a "
                "number of folds with groups="
            )
        return self.step(inner, **self.options)

    @property
    def classes(self) -> Array | None:
        return classes_of(self.inner)

    @property
    def report(self) -> Report:
        """How training ended. It is None only if a user's learner or another program did it."""
        return report_of(self.inner) or NO_REPORT

    @property
    def kernel(self) -> Kernel:
        kernel: Kernel = self.inner.kernel
        return kernel

    @property
    def support(self) -> Array:
        support: Array = self.inner.support
        return support

    @property
    def support_vectors(self) -> Points:
        """The inner model's support vectors, taken back to the caller's units."""
        return self.inverse_transform(self.inner.support_vectors)

    # A type checker would let any misspelt name through `__getattr__`, so it sees these instead.
    if TYPE_CHECKING:

        @property
        def parameters(self) -> Mapping[str, float]: ...
        @property
        def medians(self) -> Array: ...

    else:

        def __getattr__(self, name):
            # While it is being unpickled, the model has no fields yet.
            for layer in layers_of(self) if "inner" in vars(self) else ():
                if name in _fields_of(layer.learnt):
                    return _fields_of(layer.learnt)[name]
            # Repeating the usual lookup raises its error, which may come from a property.
            return object.__getattribute__(self, name)

    def check_fields(self) -> None:
        if unknown := self.options.keys() - self.step.defaults.keys():
            raise FormatError(
                f"the step {self.step} was saved with the option {min(unknown)!r}, but has none"
            )
        expect(not self.step.is_built_in or self.step.internal.fits(self.learnt, self.inner))

    def __repr__(self) -> str:
        if self.step.internal.text:
            return self.step.internal.text(self.learnt, self.inner)
        inner_text = str(self.inner)
        # A model that prints as a table, as that of `automatic` does, would not fit in brackets.
        return inner_text if "\n" in inner_text else f"{self.step}({inner_text})"


def _output(model: Model, name: str, points: Points, options: Mapping[str, object]) -> Array:
    """Carry the points in to the layer that gives this output, and its answer out again."""
    if not isinstance(model, Layered):
        if name not in PLAIN_OUTPUTS:
            raise TypeError(f"no step of this model has an output called {name!r}")
        return PLAIN_OUTPUTS[name](model, points)
    step, state = model.step, model.learnt
    if name == "predict" and step.changes_decisions and name not in step.outputs:
        # A classifier's labels follow its decisions, and a regression's decisions are its values.
        return labels_from(model.classes, _output(model, "decision", points, options))
    with named_in_errors(step):
        seen = model.transform(points)
        if name in step.outputs:
            return step.outputs[name](state, model.inner, seen, **options)
        answer = _output(model.inner, name, seen, options)
    return changed_values(step, state, answer) if name in ("decision", "interval") else answer


def layers_of(model: Model) -> list[Layered]:
    """The model's layers, outermost first. A bare machine has none."""
    return [model, *layers_of(model.inner)] if isinstance(model, Layered) else []


def innermost(model: Model) -> Model:
    """The model inside all the layers."""
    return innermost(model.inner) if isinstance(model, Layered) else model


def _fields_of(state: "State") -> dict[str, Any]:
    """The fields of one of fsvm's own states. A user's state has none that we know of."""
    if not isinstance(state, Frozen):
        return {}
    return {each.name: vars(state)[each.name] for each in fields(state)}


@contextmanager
def named_in_errors(step: "Step") -> Iterator[None]:
    """Have an error about a point name a user's step, which may have spoilt that point."""
    try:
        yield
    except BadPoint as error:
        if step.is_built_in or not step.points:
            raise
        raise BadPoint(f"with the preprocessor {step}, {error.template}", error.row) from None
