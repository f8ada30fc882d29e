"""A kernel bound to data. Its caches and its thread pool are the only mutable state in fsvm.

The kernel matrix K[i, j] = k(xᵢ, xⱼ) is often too large to hold. matrix.py says what the solver may
ask of it, and binding.py chooses the kind of matrix that will answer soonest.
"""
