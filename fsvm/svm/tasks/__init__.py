"""The five kinds of SVM, or *tasks*. Each is a short reduction to the one dual problem.

That problem, in solver/problem.py, has a kernel matrix K, targets t, and variables β:

    minimise  ½ βᵀKβ − tᵀβ    where  lower ≤ β ≤ upper,  and Σβ is fixed within each group

A task chooses t, the bounds and the groups. With targets y, n rows, and every row's weight 1:

    task       file               t              bounds on β           Σβ in each group
    svc        classification.py  y              0 ≤ y·β ≤ C           0
    nu_svc     classification.py  0              0 ≤ y·β ≤ 1           −νn/2, νn/2
    svr        regression.py      y − ε, y + ε   [0, C], then [−C, 0]  0
    nu_svr     regression.py      y, y           [0, C], then [−C, 0]  Cνn/2, −Cνn/2
    one_class  novelty.py         0              [0, 1]                νn

`Problem` does not hold the sums. The solver keeps those of the β that it starts from, and so each
task sets them by calling `feasible(guess, lower, upper, total)`.

A variable is *free* if it lies strictly between its bounds. At the optimum, the free variables of a
group all have the same gradient Kβ − t, which is called the group's *level*. It is the Lagrange
multiplier of that group's sum, and each task reads its bias from the levels.

Read `SVC.solve_dual` first. svm/task.py has what comes before and after it, and nu.py and
tolerance.py have what several tasks share.
"""
