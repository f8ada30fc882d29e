"""The five tasks. Each is a short reduction to the one dual problem."""
