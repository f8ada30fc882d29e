"""Each accelerator takes a descent, and gives a faster descent to the same optimum.

../descent.py says what a descent is, and ../solve.py chains the accelerators. Weights β, errors and
groups are defined in ../problem.py, and the KKT gap and violators in ../optimality.py.
"""
