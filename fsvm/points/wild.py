"""Import these from fsvm.kernels.features.wild."""

from fsvm.kernels.features.wild import *  # noqa: F403
