"""Each accelerator takes a descent, and gives a faster descent to the same optimum."""
