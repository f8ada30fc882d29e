"""Deciding the settings that a kernel's features leave to training, as `with_calendar` may.

A model keeps only its support vectors, so a feature cannot look at the training points again when
it predicts. Whatever it learns from them must first become part of the kernel itself.
"""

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
    return kernel.with_kernels(lambda part: fitted_kernel(part, points))
