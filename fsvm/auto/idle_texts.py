"""Dropping the texts that tell nothing, so that a model does not store them.

A model keeps its support vectors' cells in every column that its kernel reads. Names and addresses
look like any other text, and only the targets can show that they are of no use. A small factor
cannot, since a text that matches only itself acts as noise does, and may get a large one. So each
text must help to predict rows that are left out.
"""

from collections.abc import Callable
from functools import reduce
from typing import TypeVar

import numpy as np

from fsvm._base.arrays import Array
from fsvm.auto.batches import Batches, Estimate
from fsvm.auto.first_kernel import is_text_summand, space_of
from fsvm.auto.least_squares import unexplained_share
from fsvm.kernels.kernel import Kernel, Sum
from fsvm.tuning.expression import subkernels_of
from fsvm.tuning.parameters import ParameterSpace
from fsvm.tuning.store import kernel_matrix

Text = TypeVar("Text")

# The texts are judged on a batch of this many rows.
ROWS = 1500
# A text must lower the summed leave-one-out loss by this much, which chance seldom does.
LEAST_GAIN = 2.0


def without_idle_texts(
    space: ParameterSpace, batches: Batches, estimate: Estimate, seed: int
) -> tuple[ParameterSpace, Estimate]:
    """The parameters, and their estimate, of the kernel without its useless texts."""
    kernel = space.kernel_at(space.rounded(estimate.values))
    texts = [each.kernel for each in subkernels_of(kernel) if is_text_summand(each.kernel)]
    if not texts:
        return space, estimate
    rows = batches.draw(ROWS, np.random.default_rng(seed))
    store = batches.store.of_rows(rows)
    targets = batches.targets[rows]
    whole_K = kernel_matrix(kernel, store)

    def fit_without(left_out: list[Kernel]) -> tuple[Kernel, Array, float]:
        smaller = reduce(lambda rest, text: _without(text, rest), left_out, kernel)
        K = kernel_matrix(smaller, store) if left_out else whole_K
        # What the texts added to each row's own value is noise without them.
        return smaller, K, estimate.noise + float(np.mean(whole_K.diagonal() - K.diagonal()))

    def unexplained_without(left_out: list[Kernel]) -> float:
        _, K, noise = fit_without(left_out)
        return unexplained_share(K, targets, noise)

    try:
        idle = idle_texts(texts, unexplained_without, targets.size)
    except np.linalg.LinAlgError:
        # A summand of the caller's is not positive definite, so least squares cannot judge.
        return space, estimate
    smaller, _, noise = fit_without(idle)
    smaller_space = space_of(space.task.with_options(kernel=smaller))
    return smaller_space, Estimate(smaller_space.given_values, noise)


def idle_texts(
    texts: list[Text], unexplained_without: Callable[[list[Text]], float], target_count: int
) -> list[Text]:
    """The texts that can all be left out, with hardly more of the targets left unexplained."""
    allowed = unexplained_without([]) * np.exp(2 * LEAST_GAIN / target_count)
    idle: list[Text] = []
    for text in texts:
        if unexplained_without([*idle, text]) < allowed:
            idle.append(text)
    return idle


def _without(summand: Kernel, kernel: Kernel) -> Kernel:
    """The kernel without this summand, unless that is all there is."""
    if isinstance(kernel, Sum) and summand in kernel.parts:
        first, *rest = (part for part in kernel.parts if part != summand)
        return sum(rest, first)
    return kernel.with_kernels(lambda part: _without(summand, part))
