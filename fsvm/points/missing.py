"""Import these from fsvm.points.cells."""

from fsvm.points.cells import *  # noqa: F403
