"""Combinators: functions from a learner to a learner.

    step.py       `Step`, the record of pure functions that says what a combinator does
    layer.py      `Layer`, the one kind of learner that every combinator makes, and how it trains
    layered.py    `Layered`, the one kind of model that a layer makes, and how it answers
    questions.py  small functions that look through a stack of layers
    held_out.py   the one loop over folds, for outputs on rows that a model was not trained on
    splitting.py  what `folds=` and `groups=` mean
    folds.py      stratified folds

Each other file is one combinator: a `Step`, and its mathematics.

Terms:

- A step's *state* is what it learns in training, such as the medians of the columns.
- The *inner* learner or model is the one that a layer is around.
- A *split* is the training rows and the test rows of one fold.
"""
