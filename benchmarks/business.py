"""`automatic` beside CatBoost and tuned LightGBM, on each table in FSVM_DATA/business.

    python benchmarks/business.py [table ... | adult]

The first min(5000, 60%) of a table's rows train, and the next 5000 test. The tables are shuffled
already, and FSVM_SEED shuffles them again. `adult` times `automatic` on all of that table instead.
"""

import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import pandas as pd
from measuring import chosen, heading, row, with_peak_memory
from problems import DATA
from sklearn.model_selection import KFold, StratifiedKFold
from tables import Split, automatic, read_table

TRAINING_ROWS = 5000
TEST_ROWS = 5000
# This one repeats hotel_rates, with a date in place of the columns that are made from it.
SKIPPED = "hotel_dates"
# On these spectra the trees do so badly that this one table would decide a mean.
OUTLIER = "meats"
LIGHTGBM_SETTINGS = 12
LIGHTGBM_FOLDS = 4


def split_of(path: Path, size: int = TRAINING_ROWS) -> Split:
    frame, targets, regresses = read_table(path)
    order = np.arange(len(frame))
    if "FSVM_SEED" in os.environ:
        order = np.random.default_rng(int(os.environ["FSVM_SEED"])).permutation(order)
    size = min(size, int(0.6 * len(frame)))
    train = order[:size]
    test = order[size : size + TEST_ROWS]
    return Split(frame.iloc[train], targets[train], frame.iloc[test], targets[test], regresses)


def text_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.select_dtypes(exclude="number"))


def catboost(split: Split) -> np.ndarray:
    """CatBoost with its defaults, told which columns are categories."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    categories = text_columns(split.train)
    train, test = (
        frame.assign(**{name: frame[name].map(str) for name in categories})
        for frame in (split.train, split.test)
    )
    make = CatBoostRegressor if split.regresses else CatBoostClassifier
    model = make(cat_features=categories, verbose=False, allow_writing_files=False)
    model.fit(train, split.targets)
    return model.predict(test) if split.regresses else model.predict_proba(test)[:, 1]


def random_setting(random: np.random.Generator) -> dict[str, float]:
    return {
        "learning_rate": 10 ** random.uniform(-1.7, -1),
        "num_leaves": int(2 ** random.uniform(2, 6)),
        "min_data_in_leaf": int(2 ** random.uniform(2, 6)),
        "feature_fraction": random.uniform(0.3, 1),
        "bagging_fraction": random.uniform(0.6, 1),
        "bagging_freq": 1,
        "lambda_l2": 10 ** random.uniform(-2, 1.5),
    }


def lightgbm(split: Split) -> np.ndarray:
    """The best of some random settings, each stopped early over folds, with its models averaged."""
    import lightgbm as lgb

    both = pd.concat([split.train, split.test])
    both = both.astype(dict.fromkeys(text_columns(both), "category"))
    # LightGBM refuses some characters in names.
    both.columns = [f"column_{number}" for number in range(both.shape[1])]
    train = both[: len(split.train)]
    splitter = KFold if split.regresses else StratifiedKFold
    folds = splitter(LIGHTGBM_FOLDS, shuffle=True, random_state=0)
    objective, metric = ("l2", "l2") if split.regresses else ("binary", "binary_logloss")
    fixed = {"objective": objective, "metric": metric, "verbose": -1, "num_threads": 1}
    random = np.random.default_rng(0)
    results = [
        lgb.cv(
            fixed | random_setting(random),
            lgb.Dataset(train, split.targets),
            num_boost_round=2000,
            folds=list(folds.split(train, split.targets)),
            callbacks=[lgb.early_stopping(50, verbose=False)],
            return_cvbooster=True,
        )
        for _ in range(LIGHTGBM_SETTINGS)
    ]
    models = min(results, key=lambda result: result[f"valid {metric}-mean"][-1])["cvbooster"]
    return np.mean(models.predict(both[len(train) :], num_iteration=models.best_iteration), axis=0)


LEARNERS: dict[str, Callable[[Split], np.ndarray]] = {
    "automatic": automatic,
    "CatBoost": catboost,
    "tuned LightGBM": lightgbm,
}


def compare() -> None:
    paths = {path.name.split(".")[0]: path for path in sorted((DATA / "business").glob("*.csv*"))}
    paths.pop(SKIPPED, None)
    scores = {}
    seconds = dict.fromkeys(LEARNERS, 0.0)
    heading("table", *LEARNERS)
    for table, path in chosen(paths):
        split = split_of(path)
        scores[table] = []
        for name, learn in LEARNERS.items():
            start = process_time()
            outputs = learn(split)
            seconds[name] += process_time() - start
            scores[table].append(split.score(outputs))
        row(table, *(f"{score:.3f}" for score in scores[table]))
    ordinary = [each for table, each in scores.items() if table != OUTLIER]
    row(f"mean, without {OUTLIER}", *(f"{score:.4f}" for score in np.mean(ordinary, axis=0)))
    ours, *peers = np.transpose(list(scores.values()))
    row("tables on which automatic wins", "", *(int(np.sum(ours > peer)) for peer in peers))
    row("its median lead", "", *(f"{np.median(ours - peer):+.3f}" for peer in peers))
    row("CPU seconds in all", *(round(total) for total in seconds.values()))


def _on_adult(count: int | None) -> tuple[float, float]:
    """The seconds and the AUC for this many training rows, or for all of them with no AUC."""
    frame, targets, _ = read_table(DATA / "tables" / "adult.csv.gz")
    order = np.random.default_rng(0).permutation(len(frame))
    train = order[:count]
    test = order[-TEST_ROWS:]
    split = Split(frame.iloc[train], targets[train], frame.iloc[test], targets[test], False)
    start = perf_counter()
    outputs = automatic(split)
    return perf_counter() - start, np.nan if count is None else split.score(outputs)


def adult() -> None:
    heading("rows of adult", "seconds", "peak MB", "held-out AUC")
    for count in (5000, 27_561, None):
        (seconds, score), peak = with_peak_memory(_on_adult, count)
        row(count or "all", seconds, round(peak), "" if count is None else f"{score:.4f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    if sys.argv[1:] == ["adult"]:
        adult()
    else:
        compare()
