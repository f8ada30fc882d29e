"""Scores, cross-validation and grid search.

Terms:
    outputs: What a model says of some points: its predictions, decisions or probabilities.
    metric: A function `(truth, outputs)`, such as `accuracy`.
    scorer: scikit-learn's function `(estimator, X, y)`, which asks the model for itself.
    score: A metric or a scorer, as `score=` takes. A search takes more for better.
    loss: A score for which less is better.
    split: The training rows and the test rows of one fold.
    candidate: One of the learners that a search compares.
"""
