"""Large fits on a pool of points near the margin, whose kernel matrix is held in memory.

Most points of a large problem are far from the margin, and their dual coefficients never move again
once they are at a bound. So the descent runs on a *pool* of the others. It meets the rest only in a
few large matrix products, which BLAS does well. This is Vapnik's chunking.

passes.py has the descent, and growth.py its first phase. members.py chooses the pool's points and
descends on them, and errors.py keeps track of all the others.

- A *member* is a point of the pool, and a *chunk* is a random share of all the points.
- A point's *clearance* is how far its error is from breaking the KKT conditions. A violator's is
  negative.
- A `Provisional` state has errors that are out of date. It gives the driver a chance to stop.
"""
