"""How rows are dealt to folds, and what a splitter is given."""

import numpy as np
import pandas as pd
import pytest

import fsvm as f


@pytest.mark.parametrize("sizes", [(7, 7), (13, 13, 13), (11, 12), (21, 5, 21), (2, 2, 3)])
@pytest.mark.parametrize("k", [3, 4, 5])
def test_no_fold_is_empty_or_changes_which_class_is_larger(sizes, k):
    labels = np.random.default_rng(0).permutation(np.repeat(range(len(sizes)), sizes))
    splits = f.folds(labels, k)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(labels)))
    is_no_larger = np.less_equal.outer(sizes, sizes)
    for train, test in splits:
        counts = np.bincount(labels[train])
        assert len(test) > 0
        assert min(sizes) < k or np.less_equal.outer(counts, counts)[is_no_larger].all()


class ByYear:
    def split(self, X, y, groups):
        yield np.flatnonzero(X["year"] < 2020), np.flatnonzero(X["year"] >= 2020)


YEARS = pd.DataFrame({"year": 2012 + np.arange(60) % 10, "size": np.arange(60) / 60})


def test_a_splitter_reads_the_callers_own_columns():
    learn = f.svc(f.dot.on(f.columns("size")))
    tested = f.cross_validate(
        learn, YEARS, YEARS["size"] > 0.5, folds=ByYear(), score=lambda truth, _: len(truth)
    )
    assert tested.tolist() == [12]
