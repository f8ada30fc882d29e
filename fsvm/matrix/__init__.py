"""A kernel bound to data. Its caches and its thread pool are the only mutable state in fsvm.

The kernel matrix K[i, j] = k(xᵢ, xⱼ) is often too large to hold. matrix.py says what the solver may
ask of it, and binding.py chooses the kind of matrix that will answer soonest.

Terms:

- A *side* is a set of points, `Prepared` with all that the kernel needs of each. It gives the rows
  or the columns of a block of kernel values, each of which takes `cost` nanoseconds.
- Rows, columns and an `index` are arrays of point numbers.
- The `weights` of a product are any factors on the rows, usually the dual coefficients β or a
  change in them.
- A *tile* is a rectangle of K, small enough for the CPU's cache. A *band* is a run of consecutive
  rows, a *strip* is a run of columns, and a *chunk* is a random share of the columns.
- A large problem's *pool* is the points whose weights may still move (solver/accelerators/pool).
- A *slot* is the place where a cache or a pool keeps a point's values.
- *Noise* is the rounding error of K[i, j], divided by √(K[i, i]·K[j, j]), which is the largest that
  the value itself can be.
- *Self products* are the values k(x, x), which make up the diagonal.
- F has a row of features for each point, if K is F·Fᵀ. The solver then *descends* through F, and
  otherwise takes the *pivots* of SMO.
"""
