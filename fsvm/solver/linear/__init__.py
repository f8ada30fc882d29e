"""The accelerator for linear kernels, which works on the features and not on the kernel matrix.

Begin with through_features.py, and then proximal.py, which explains the method and the notation.
"""
