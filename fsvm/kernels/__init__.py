"""Kernels as values: their algebra, the built-in ones, and their evaluation on sets of points.

Terms:

- A *measure* is a quantity between two points, such as their dot product.
- A *pair* stands for the two *sides* that are compared, each of which is a point or a set of
  points. A kernel's *formula* asks it for measures, as in `pair.dot`.
- A *feature* maps a point to another, its *image*.
- A *block* is the matrix between two sets of points, and a *diagonal* is each point against itself.
- The *reference* points are those that others will be compared with: the training points, or a
  model's support vectors.
- An *encoder* puts points in the form that a measure wants. Its results are called *rows*, and
  measures that share their rows are of one *space*.
- A *cost* is the nanoseconds that one value takes, and *narrowed* means converted to float32.
- A *namer* is a function from a column's position or key to the name that `explain` shows for it.
"""
