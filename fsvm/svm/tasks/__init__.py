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

Each says so in a `Dual` (svm/dual.py), and so does a task of a user's own (family.py).

A variable is *free* if it lies strictly between its bounds. At the optimum, the free variables of a
group all have the same gradient Kβ − t, which is called the group's *level*. It is the Lagrange
multiplier of that group's sum, and each task reads its bias from the levels.

A task with ν fixes the sum of its multipliers α at a share ν of the sum of their upper bounds. So
at most that share of the points can be at their bound, which the points with slack are. And at
least that share must have α > 0, which makes them support vectors (Schölkopf and others, 2000).

Read `SVC.dual` first. svm/task.py has what comes before and after it.
"""
