"""Large fits on a pool of points near the margin, whose kernel matrix is held in memory.

Most points of a large problem are far from the margin, and their dual coefficients never move again
once they are at a bound. So the descent runs on a *pool* of the others. It meets the rest only in a
few large matrix products, which BLAS does well. This is Vapnik's chunking.

passes.py has the accelerator, and growth.py its first phase. Both take the steps in solving.py.
members.py chooses the pool's points, and errors.py keeps track of all the others.
"""
