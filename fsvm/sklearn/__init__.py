"""scikit-learn's five SVM estimators, trained by fsvm; and `estimator`, for any other learner.

Terms:
    task: A learner that is a plain SVM, such as `svc`, with nothing wrapped around it.
    machine: One trained SVM, with a single decision function. With more than two classes, a model
        has one for each pair, and they vote.
    earlier, later: The order of the classes when their labels are sorted.
    β: A support vector's signed coefficient, which in a classifier is y·α.
    sigmoids: Platt's curves, one for each machine, which turn decisions into probabilities.
    serial number: A training point's row number, from 1, which begins its row of kernel values.
"""

from fsvm._base.errors import require as _require

_require("sklearn", "sklearn")

from fsvm.sklearn.estimators import SVC, SVR, NuSVC, NuSVR, OneClassSVM  # noqa: E402
from fsvm.sklearn.learners import estimator  # noqa: E402

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM", "estimator"]
