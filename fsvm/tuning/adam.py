"""Adam (Kingma and Ba, 2015), as a pure step on a frozen state, with the paper's names.

Each coordinate moves by its recent mean gradient over its recent root mean square gradient. So it
moves by about the step size α while its slope keeps its sign, however large that slope is.
"""

from dataclasses import dataclass, replace

import numpy as np

from fsvm._base.arrays import Array

# The decay rates of the two moments are far below the paper's, because the steps are so few.
BETA_1 = 0.7
BETA_2 = 0.9
# The paper's ε only prevents a division by 0. Ours is large, so that a slope below it moves its
# coordinate by less than a full step. It suits a loss that is summed over the rows.
EPSILON = 0.1


@dataclass(frozen=True, eq=False)
class Adam:
    """What Adam remembers of the gradients so far.

    Attributes:
        m: The first moment: a moving average of the gradient.
        v: The second moment: a moving average of the gradient's square.
        t: The number of gradients.
    """

    m: Array
    v: Array
    t: int

    @staticmethod
    def at_rest(dimensions: int) -> "Adam":
        """The state before any gradient."""
        return Adam(m=np.zeros(dimensions), v=np.zeros(dimensions), t=0)

    def updated(self, gradient: Array) -> "Adam":
        """The state after one more gradient."""
        m = self.m + (1 - BETA_1) * (gradient - self.m)
        v = self.v + (1 - BETA_2) * (gradient**2 - self.v)
        return Adam(m, v, self.t + 1)

    def step(self, alpha: float) -> Array:
        """What to add to the parameters, for a step size of α."""
        # The averages began at 0, and these divisions correct that bias.
        m_hat = self.m / (1 - BETA_1**self.t)
        v_hat = self.v / (1 - BETA_2**self.t)
        return np.asarray(-alpha * m_hat / (np.sqrt(v_hat) + EPSILON))

    def slowed(self) -> "Adam":
        """The state whose next steps are about half as long, for use after a step that failed."""
        # A step is divided by √v, so four times v halves it.
        return replace(self, v=4 * self.v)


def falling_step_size(largest: float, number: int, rounds: int) -> float:
    """α in round `number`, counted from 1.

    It is constant for half of the rounds, and then falls linearly, so that the values settle.
    """
    share_left = 1 - number / (rounds + 1)
    return largest * min(1, 2 * share_left)
