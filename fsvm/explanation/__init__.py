"""Why a model decides as it does.

geometry.py       `weights`, `margin` and `slacks`: the model as the primal problem sees it
explain.py        one decision, split exactly by the kernel's summands (terms.py) and by rows
contributions.py  each decision, split between the caller's columns by shapley.py
importance.py     how much of a score is lost when a column is shuffled
effects.py        the mean output along a column
contrast.py       which two-class decision to explain, when there are many classes
"""
