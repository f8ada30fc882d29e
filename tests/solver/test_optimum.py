"""The solver's answers and reports, against a direct computation and against LIBSVM."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from support import all_coefficients, blobs, dense_file, svc_gap

import fsvm as f


def audited(xs, labels, C, gamma):
    """The dual objective of smo's model, after checking its KKT gap and its report."""
    model = f.smo(xs, labels, f.radial_bias(gamma**-0.5), f.Parameters(C))
    chunks = np.array_split(xs, len(xs) // 2000 + 1)
    outputs = np.concatenate(
        [rbf_kernel(c, xs[model.support], gamma) @ model.coefficients for c in chunks]
    )
    beta = all_coefficients(model, len(xs))
    gap = svc_gap(outputs, labels, beta, C)
    objective = beta @ (labels - outputs / 2)
    primal = beta @ outputs / 2 + C * np.maximum(0, 1 - labels * (outputs + model.bias)).sum()
    assert gap <= 1e-3 and abs(beta.sum()) < 1e-9 * C
    assert model.report.kkt_gap == pytest.approx(max(gap, 0), abs=1e-8)
    assert model.report.objective == pytest.approx(objective, rel=1e-6)
    assert model.report.duality_gap == pytest.approx(primal - objective, abs=1e-6 * objective)
    return objective


def libsvm_objective(xs, labels, C, gamma):
    model = SVC(C=C, gamma=gamma).fit(xs, labels)
    beta = model.dual_coef_[0]
    return np.abs(beta).sum() - beta @ rbf_kernel(model.support_vectors_, gamma=gamma) @ beta / 2


@pytest.mark.parametrize("seed", range(16))
def test_random_problems_of_every_size(seed):
    rng = np.random.default_rng(seed)
    count = [30, 300, 900, 2600][seed % 4]
    xs, labels = blobs(count, features=rng.integers(2, 30), seed=seed, spread=3)
    if seed % 3 == 0:
        # Rounding makes duplicates, some with opposite labels.
        xs = xs.round()
    C = 10 ** rng.uniform(-1, 2)
    gamma = 10 ** rng.uniform(-2, 0) / xs.shape[1]
    problem = xs, labels, C, gamma
    assert audited(*problem) == pytest.approx(libsvm_objective(*problem), rel=1e-4)


@pytest.mark.parametrize(
    ("name", "C", "gamma"), [("heart_scale", 1, 1 / 13), ("svmguide1", 1, 1 / 4)]
)
def test_real_data(data, name, C, gamma):
    xs, labels = dense_file(data(f"libsvm/{name}"))
    problem = xs, np.where(labels > 0, 1, -1), C, gamma
    assert audited(*problem) == pytest.approx(libsvm_objective(*problem), rel=1e-4)


def test_a9a(data):
    # LIBSVM takes over a minute to reach this objective. benchmarks/solvers.py runs it.
    assert audited(*dense_file(data("libsvm/a9a")), 1, 0.05) == pytest.approx(10725.85, rel=1e-4)
