"""What a learner is, and what all learners share.

learner.py        a frozen function from data to a model
data.py           the caller's points, targets, weights and groups, checked
task.py           the way from data to a machine, which the five kinds of SVM share
growing.py        fits to growing samples, so that a time limit finds a model
class_weights.py  weights of classes, turned into weights of rows
splitting.py      what `folds=` and `groups=` mean
held_out.py       outputs on rows that a model was not trained on, for combinators
sharing.py        one kernel matrix for many fits
parallel.py       fits on a pool of threads or processes
progress.py       progress bars
"""
