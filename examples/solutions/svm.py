"""A solution to examples/assignment, for teachers. It follows the wording of the stubs."""

import numpy as np

from fsvm.lab import compute_bias, gsmo


def get_kernel(Xi, Xj, options):
    Xi, Xj = Xi.astype(float), Xj.astype(float)
    if options["kernel"] == "rbf":
        squares = ((Xi[:, :, None] - Xj[:, None]) ** 2).sum(axis=0)
        return np.exp(-squares / (2 * options["sigma"] ** 2))
    return Xi.T @ Xj if options["kernel"] == "linear" else (1 + Xi.T @ Xj) ** options["d"]


def svm(X, y, C, options):
    K = get_kernel(X, X, options)
    alpha = gsmo(np.outer(y, y) * K, -np.ones(len(y)), y, 0, 0, C)[0]
    used = alpha > 1e-10
    model = {"sv": X[:, used], "y": y[used], "alpha": alpha[used], "options": options}
    return model | {"b": compute_bias(K, y, alpha, C), "fun": classif_svm}


def classif_svm(X, model):
    sums = (model["alpha"] * model["y"]) @ get_kernel(model["sv"], X, model["options"])
    return np.where(sums + model["b"] >= 0, 1, -1)


def svm_crossvalidation(itrn, itst, X, y, C, options):
    shares = []
    for train, test in zip(itrn, itst, strict=True):
        model = svm(X[:, train], y[train], C, options)
        shares.append(np.mean(classif_svm(X[:, test], model) != y[test]))
    return np.mean(shares)


def compute_measurements_2d(data, normalization=None):
    images = data["images"].astype(float)
    lr = np.subtract(*(half.sum(axis=(0, 1)) for half in np.split(images, 2, axis=1)))
    ud = np.subtract(*(half.sum(axis=(0, 1)) for half in np.split(images, 2, axis=0)))
    own = {"lr_mean": lr.mean(), "lr_std": lr.std(), "ud_mean": ud.mean(), "ud_std": ud.std()}
    n = normalization or own
    X = [(lr - n["lr_mean"]) / n["lr_std"], (ud - n["ud_mean"]) / n["ud_std"]]
    return np.array(X), data["labels"], n
