"""Tuning by the gradient of the cross-validated loss. docs/tuning.md explains the method.

The gradient is found by the chain rule, in two halves that know nothing of each other:

    parameters  --store.py-->  kernel matrix K  --loss.py-->  loss
    slopes     <--slopes.py--  W = ∂loss/∂K    <--loss.py--

objective.py joins the halves, descent.py follows the gradient, and tune.py is the public interface.

Terms:
- The *task* is the plain `svc` or `svr`, without any combinators. Its *own* options are C and ε.
- The *sample* is the subset of the rows on which tuning is done.
- The parameters' values are held in one vector, and a parameter's *place* is its index there. It is
  *free* if tuning may change it. The *given* values are the caller's.
- A *slope* is a partial derivative. Parameters move by factors, so a parameter's slope is taken in
  its logarithm, and its *move* is the change in that logarithm since the start.
- A *round* is one step of the descent, and a *trial* is some values with the loss there.
- A *measure* is what a kernel's formula reads of two points, such as their distance. A kernel's
  *needs* are the measures and features that it reads, and the *store* keeps their matrices.
- A *feature* is a map that the points go through first, as in `kernel.on(feature)`. It gives their
  *images*. A *factor* is the number by which the feature `scaled` multiplies a column.
- A *leaf* is a single formula, such as `radial_bias(σ)`, within sums and products of kernels.
- A *tile* is a block of the matrix, small enough for the processor's cache.
"""
