"""Import these from fsvm.tables.kinds."""

from fsvm.tables.kinds import *  # noqa: F403
