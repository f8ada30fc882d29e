"""The five kinds of SVM and their models. The core of fsvm ends here.

    learner.py        a frozen function from data to a model
    data.py           the caller's points, targets, weights and groups, checked
    task.py           the way from data to a machine, which the five kinds of SVM share
    dual.py           what a task says of its dual problem
    tasks/            each kind's reduction to the one dual problem
    model.py          what a model is, with `decision`, `predict` and `probability`
    machine.py        a single trained SVM
    expansion.py      the arithmetic of every prediction
    many_classes/     classifiers made of two-class machines
    low_rank.py       training on an approximate kernel
    growing.py        fits to growing samples, so that a time limit finds a model
    class_weights.py  weights of classes, turned into weights of rows
    sharing.py        one kernel matrix for many fits
    plans.py          the duals that a fit needs solved; together.py solves many small ones at once
    parallel.py       fits on a pool of threads or processes
    progress.py       progress bars

Terms:

- A *task* is one kind of SVM with its kernel and its options, such as `svc(kernel, C=10)`.
- A *machine* is what a task trains: Σⱼ βⱼ·k(xⱼ, x) + bias, over its support vectors xⱼ.
- A *part* is one of the two-class machines in a model of many classes. Any other model has one.
- A *pivot* is one step of SMO. The *KKT gap* measures how far the optimality conditions are from
  holding, and training stops when it falls to the tolerance.
"""
