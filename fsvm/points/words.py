"""Import these from fsvm.kernels.features.words."""

from fsvm.kernels.features.words import *  # noqa: F403
