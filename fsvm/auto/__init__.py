"""`automatic`: the learner that builds its own kernel from a table. Begin with automatic.py.

    roles.py          how each column is read
    first_kernel.py   a kernel for those columns
    batch_tuned.py    its parameters, from batches.py and least_squares.py, and then the SVM
    summary.py        what the model prints

The terms of tuning/__init__.py are used here too, and these:
- A *batch* is a small random set of rows, drawn anew for each round.
- An *estimate* is a value for each of the task's parameters, and the variance of the noise.
- A class's *code* is its position among the sorted labels.
"""
