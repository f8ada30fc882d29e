"""The accelerator for linear kernels, which works on the features and not on the kernel matrix."""
