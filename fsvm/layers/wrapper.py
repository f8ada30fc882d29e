"""A model around another. It may change the points that go in, or the decisions that come out."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, cast

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points, PointsLike
from fsvm.solver.report import Report
from fsvm.svm.expansion import in_chunks
from fsvm.svm.model import (
    Fitted,
    LearnerLike,
    Model,
    OutputMap,
    classes_of,
    decision,
    has_probabilities,
    layers_of,
    part_decisions,
    predict,
    probability,
    report_of,
    require_fitted,
)


class Wrapper(Fitted):
    """A model that leaves to `model` whatever it does not answer itself.

    A subclass says what it changes through `transform`, `inverse_transform` and `output_map`.
    Explanations and pictures use those three to follow a point through every layer. Its
    `learner_around` names the combinator that made it, so that `learner` can be rebuilt.
    """

    # It may be a user's own model, so an attribute that it lacks raises its own AttributeError.
    model: Any

    def transform(self, points: Points) -> Points:
        """The caller's points, as the inner model sees them."""
        return points

    def inverse_transform(self, points: Points) -> Points:
        """The inner model's points, in the caller's units."""
        return points

    def output_map(self, part: int) -> OutputMap:
        """The slope and offset that it applies to the decisions of one of the machines inside.

        `part` numbers those machines, of which a model of many classes has several. A wrapper whose
        map is not linear raises ValueError here, and overrides `in_target_units`.
        """
        return OutputMap()

    def in_target_units(self, values: Array) -> Array:
        """Values on the scale of the inner regression's predictions, on this model's scale.

        It keeps their order, so the ends of a range stay its ends.
        """
        slope, offset = self.output_map(0)
        return values * slope + offset

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        """The combinator that made this wrapper, with the same options, around `inner`."""
        raise AttributeError(f"a {type(self).__name__} does not say which combinator made it")

    @property
    def learner(self) -> LearnerLike:
        return self.learner_around(self.model.learner)

    def decision(self, xs: PointsLike) -> Array:
        return self._inner_outputs(decision, xs)

    def predict(self, xs: PointsLike) -> Array:
        return self._inner_outputs(predict, xs)

    def probability(self, xs: PointsLike) -> Array:
        return self._inner_outputs(probability, xs)

    def _inner_outputs(self, output: Callable[[Model, Points], Array], xs: PointsLike) -> Array:
        """`output` of the inner model on the transformed points, in chunks to bound memory."""
        return in_chunks(lambda points: output(self.model, self.transform(points)), xs)

    def part_decisions(self, points: Points) -> Array:
        return part_decisions(self.model, self.transform(points))

    def layers(self) -> list[Model]:
        return [self, *layers_of(self.model)]

    def weight_vector(self) -> Array:
        return require_fitted(self.model).weight_vector()

    @property
    def has_probabilities(self) -> bool:
        return has_probabilities(self.model)

    @property
    def classes(self) -> Array | None:
        return classes_of(self.model)

    @property
    def report(self) -> Report:
        """How training ended. It is None only if a user's learner or another program did it."""
        return cast(Report, report_of(self.model))

    @property
    def kernel(self) -> Kernel:
        kernel: Kernel = self.model.kernel
        return kernel

    # Unlike a plain property, a cached one lets the tuned model replace it by a field.
    @cached_property
    def parameters(self) -> Mapping[str, float]:
        """What tuning chose, if a model inside was tuned."""
        parameters: Mapping[str, float] = self.model.parameters
        return parameters

    @property
    def support(self) -> Array:
        support: Array = self.model.support
        return support

    @property
    def support_vectors(self) -> Points:
        """The inner model's support vectors, taken back to the caller's units."""
        return self.inverse_transform(self.model.support_vectors)


def wrappers_of(model: Model) -> list[Wrapper]:
    """The wrappers around the innermost model, outermost first."""
    return [layer for layer in layers_of(model) if isinstance(layer, Wrapper)]
