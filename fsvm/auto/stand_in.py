"""The kernel that `automatic` hands to its caller's function, before there is any data.

The function may build on it, as in `lambda kernel: svc(kernel + polynomial(2))`. It is called once,
at the start, so that a faulty one is found at once, and so that the learner can be pickled without
it. In training, the kernel that the data decides takes the stand-in's place.
"""

from dataclasses import dataclass

from fsvm.kernels.evaluation.measure import Pair, Values
from fsvm.kernels.kernel import Kernel


@dataclass(frozen=True, repr=False)
class StandIn(Kernel):
    """A kernel that has no values."""

    def evaluate(self, pair: Pair) -> Values:
        raise TypeError(
            "automatic chooses its kernel only in training, so build on that with +, *, ** and "
            ".on(...), and do not call it"
        )

    def __repr__(self) -> str:
        return "kernel"


STAND_IN = StandIn()


def substituted(expression: Kernel, kernel: Kernel) -> Kernel:
    """The expression, with this kernel wherever it had the stand-in."""
    if expression == STAND_IN:
        return kernel
    return expression.with_kernels(lambda part: substituted(part, kernel))
