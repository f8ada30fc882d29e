"""The dual problem, the steps that solve it, and the loops that drive them.

Read problem.py, steps.py and solve.py, in that order. These terms hold throughout the folder:

- A *weight* is a signed dual coefficient β, which is y·α for two classes. It is never the vector w,
  nor the weight that a user gives a row. It is *free* if it is strictly between its bounds.
- A point's *error* is its prediction without the bias, minus its target.
- `rising` holds the errors, with +∞ where a weight is at its upper bound and cannot rise. `falling`
  holds them with −∞ where it is at its lower bound. They are equal at free weights.
- A *group* is a run of weights whose sum is fixed. C-SVC has one, for Σyα = 0. ν-SVC and ν-SVR have
  a second equality constraint, which comes to fixing the sums of two groups.
- A group's *level* is the error that its free points share at the optimum, which is minus its bias.
- A *pivot* is one step of SMO, which moves weight from one point to another.
- A pair's *lead* is the error of a point whose weight can fall, minus that of one whose weight can
  rise. A pivot gains if the lead is positive, and both points are then *violators*.
- The *KKT gap* is the largest lead of any pair. It is 0 at the optimum.
- A point's *radius* is its length in the kernel's space, √K[i, i].
- *Noise* is rounding error. A problem's or a matrix's is relative to the size of K's values.
- A *descent* is a function from a problem and a state to a stream of ever better states. An
  *accelerator* takes a descent, and gives a faster one.
"""
