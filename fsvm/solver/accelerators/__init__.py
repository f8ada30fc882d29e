"""Each accelerator takes a descent, and gives a faster descent to the same optimum.

../solve.py chains them, and ../__init__.py has the terms. One more is used here: a point's `slack`
is how far its error is from making it a violator. It is not the primal's ξ.
"""
