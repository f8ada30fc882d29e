"""Dropping the texts that tell nothing, so that a model does not store them.

A model keeps its support vectors' cells in every column that its kernel reads. Names and addresses
look like any other text, and only the targets can show that they are of no use. A small factor
cannot, since a text that matches only itself acts as noise does, and may get a large one. So each
text must help to predict rows that are left out.
"""

import numpy as np

from fsvm.auto.batches import Batches, Estimate
from fsvm.auto.first_kernel import is_text_summand, space_of
from fsvm.auto.least_squares import unexplained_share
from fsvm.kernels.kernel import Kernel, Sum
from fsvm.tuning.expression import subkernels_of
from fsvm.tuning.parameters import ParameterSpace
from fsvm.tuning.store import kernel_matrix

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
    K = kernel_matrix(kernel, store)
    noise = estimate.noise
    try:
        with_all = unexplained_share(K, targets, noise)
        for text in texts:
            smaller = _without(text, kernel)
            smaller_K = kernel_matrix(smaller, store)
            # What the text added to each row's own value is noise without it.
            more_noise = noise + float(np.mean(K.diagonal() - smaller_K.diagonal()))
            without = unexplained_share(smaller_K, targets, more_noise)
            if without < with_all * np.exp(2 * LEAST_GAIN / targets.size):
                kernel, K, noise = smaller, smaller_K, more_noise
    except np.linalg.LinAlgError:
        # A summand of the caller's is not positive definite, so least squares cannot judge.
        return space, estimate
    smaller_space = space_of(space.task.with_options(kernel=kernel))
    return smaller_space, Estimate(smaller_space.given_values, noise)


def _without(summand: Kernel, kernel: Kernel) -> Kernel:
    """The kernel without this summand, unless that is all there is."""
    if isinstance(kernel, Sum) and summand in kernel.parts:
        first, *rest = (part for part in kernel.parts if part != summand)
        return sum(rest, first)
    return kernel.with_kernels(lambda part: _without(summand, part))
