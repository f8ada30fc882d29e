"""Deciding the settings that a kernel's features leave to training, as `with_calendar` may.

A model keeps only its support vectors, so a feature cannot look at the training points again when
it predicts. Whatever it learns from them must first become part of the kernel itself.
"""

from dataclasses import replace

from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.kernel import Kernel, On
from fsvm.kernels.parameters import Expression
from fsvm.points.forms import Points


def awaits_training(expression: Expression) -> bool:
    """Whether any feature within a kernel has settings left for training to decide."""
    if isinstance(expression, Feature):
        return expression.awaits_training
    return any(map(awaits_training, expression.children()))


def fitted_kernel(kernel: Kernel, points: Points) -> Kernel:
    """The kernel, with each such feature fitted to the points as they reach it."""
    if not awaits_training(kernel):
        return kernel
    if isinstance(kernel, On):
        feature = kernel.feature.fitted(points)
        if not awaits_training(kernel.kernel):
            return On(kernel.kernel, feature)
        images = feature.encoder(points)(points)
        return On(fitted_kernel(kernel.kernel, images), feature)

    def with_fitted_kernels(field: object) -> object:
        if isinstance(field, tuple):
            return tuple(map(with_fitted_kernels, field))
        return fitted_kernel(field, points) if isinstance(field, Kernel) else field

    fields = {name: with_fitted_kernels(field) for name, field in kernel.named_fields().items()}
    # Only a dataclass has fields that hold kernels, though mypy cannot see that.
    return replace(kernel, **fields)  # type: ignore[type-var]
