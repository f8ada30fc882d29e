"""`automatic`: the learner that builds its own kernel from a table."""
