"""Import these from fsvm.kernels.features.times."""

from fsvm.kernels.features.times import *  # noqa: F403
