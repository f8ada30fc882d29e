"""Tuning by the gradient of the cross-validated loss. docs/tuning.md explains the method.

The gradient is found by the chain rule, in two halves that know nothing of each other:

    parameters  --store.py-->  kernel matrix K  --loss.py-->  loss
    slopes     <--slopes.py--  W = ∂loss/∂K    <--loss.py--

objective.py joins the halves, descent.py follows the gradient, and tune.py is the public interface.
A *slope* is one partial derivative. Parameters move by factors, so a parameter's slope is always
taken in its logarithm.
"""
