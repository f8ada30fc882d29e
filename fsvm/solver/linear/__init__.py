"""The descent for linear kernels, which works on the features and not on the kernel matrix.

Begin with descent.py, and then projected.py and proximal.py, which explain its two methods.

- F has a row of features for each point. `times(w)` is F·w, `summed(v)` is v·F, and
  `column_products()` is FᵀF.
- A *proximal step* minimises the SVM's dual plus ‖β − previous β‖² / 2σ, for a step size σ. Its
  primal is a smooth function of the hyperplane (w, b).
- `dual_w` is the w that the coefficients give, β·F. Until the optimum, the hyperplane's differs.
- A row's *error* is its prediction without the bias, less its target. Its *residual* has the bias.
- A coefficient's *box width* is upper − lower. Its row is *held* if it is kept fixed, to save work.
- A generator here yields None to give its caller a chance to stop the run.
"""
