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


def test_a_splitter_inside_a_search_reads_the_callers_columns_and_groups():
    class ByShop:
        def split(self, X, y, groups):
            is_tested = (groups == "north") & (X["year"] > 0)
            yield np.flatnonzero(~is_tested), np.flatnonzero(is_tested)

    learn = f.conformal(f.svr(f.dot.on(f.columns("size"))), folds=ByShop())
    shops = np.array(["north", "south", "west"])[np.arange(60) % 3]
    outer = [(shops != "west", shops == "west")]
    assert f.cross_validate(learn, YEARS, YEARS["size"], folds=outer, groups=shops) > 0.5


def test_a_class_that_cannot_be_held_out_is_refused_before_any_training():
    def never(xs, targets):
        raise AssertionError

    with pytest.raises(ValueError, match="'c' has one"):
        f.calibrated(never)(YEARS[:7], list("aaabbbc"))
    with pytest.raises(ValueError, match="all of class 'c' in one fold"):
        f.calibrated(never)(YEARS[:8], list("aaabbbcc"), groups=[0, 1, 2, 3, 4, 5, 6, 6])
