"""`automatic` beside three peers, on each table in FSVM_DATA/tables. The target is the last column.

    python benchmarks/tables.py [table ...]

Any other folder of CSV files will do: name it in FSVM_TABLES. FSVM_SEED chooses another split.
"""

import os
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from measuring import chosen, heading, row
from problems import DATA
from sklearn import compose, ensemble, impute, metrics, pipeline, preprocessing, svm
from sklearn.model_selection import GridSearchCV

import fsvm

FOLDER = Path(os.environ.get("FSVM_TABLES", DATA / "tables"))


class Split(NamedTuple):
    train: pd.DataFrame
    targets: np.ndarray
    test: pd.DataFrame
    truth: np.ndarray
    regresses: bool

    def score(self, outputs: np.ndarray) -> float:
        return (metrics.r2_score if self.regresses else metrics.roc_auc_score)(self.truth, outputs)


def read_table(path: Path) -> tuple[pd.DataFrame, np.ndarray, bool]:
    """The points, the targets, and whether those are amounts. Two classes become 0 and 1."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    column = frame.pop(frame.columns[-1])
    regresses = column.nunique() > 2 and pd.api.types.is_numeric_dtype(column)
    targets = column.to_numpy(float) if regresses else pd.factorize(column, sort=True)[0]
    return frame, targets, regresses


def split_of(path: Path, seed: int = 0) -> Split | None:
    """The first min(1000, 60%) of the shuffled rows, and the next 3000. None for many classes."""
    frame, targets, regresses = read_table(path)
    if not regresses and targets.max() > 1:
        return None
    order, size = np.random.default_rng(seed).permutation(len(frame)), int(0.6 * len(frame))
    train, test = np.split(order[: min(1000, size) + 3000], [min(1000, size)])
    return Split(frame.iloc[train], targets[train], frame.iloc[test], targets[test], regresses)


def one_hot(train: pd.DataFrame) -> Any:
    """The usual preparation: medians and standardised numbers, and an indicator for each level."""
    numbers = pipeline.make_pipeline(
        impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler()
    )
    levels = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    names = list(train.select_dtypes("number"))
    return compose.make_column_transformer((numbers, names), remainder=levels)


def automatic(split: Split) -> np.ndarray:
    learn = fsvm.automatic(fsvm.svr if split.regresses else fsvm.svc)
    return learn(split.train, split.targets).decision(split.test)


def peer(name: str, split: Split) -> np.ndarray:
    encoder = one_hot(split.train)
    train, test = encoder.fit_transform(split.train), encoder.transform(split.test)
    grid = {
        "C": [0.1, 1, 10, 100, 1000],
        "gamma": np.array([0.01, 0.1, 0.3, 1, 3]) / train.shape[1],
    }
    classifier, regressor = {
        "grid": (GridSearchCV(svm.SVC(), grid, scoring="roc_auc"), GridSearchCV(svm.SVR(), grid)),
        "boosting": (
            ensemble.HistGradientBoostingClassifier(random_state=0),
            ensemble.HistGradientBoostingRegressor(random_state=0),
        ),
        "forest": (
            ensemble.RandomForestClassifier(random_state=0),
            ensemble.RandomForestRegressor(random_state=0),
        ),
    }[name]
    if split.regresses:
        mean, spread = split.targets.mean(), split.targets.std()
        return regressor.fit(train, (split.targets - mean) / spread).predict(test) * spread + mean
    model = classifier.fit(train, split.targets)
    return model.decision_function(test) if name == "grid" else model.predict_proba(test)[:, 1]


if __name__ == "__main__":
    names, scores, seconds = ("automatic", "grid", "boosting", "forest"), [], np.zeros(4)
    heading("table", *names)
    for table, path in chosen({p.name.split(".")[0]: p for p in sorted(FOLDER.glob("*.csv*"))}):
        if split := split_of(path, int(os.environ.get("FSVM_SEED", 0))):
            scores.append([])
            for at, name in enumerate(names):
                start = perf_counter()
                outputs = peer(name, split) if at else automatic(split)
                seconds[at] += perf_counter() - start
                scores[-1].append(split.score(outputs))
            row(table, *(f"{score:.3f}" for score in scores[-1]))
    row("mean", *(f"{score:.3f}" for score in np.mean(scores, axis=0)))
    row("seconds in all", *seconds.round().astype(int))
