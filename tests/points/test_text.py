"""Levels and labels are compared as a person would compare them."""

import unicodedata

import numpy as np
import pytest

import fsvm as f
from fsvm.points.labels import merged_spellings, spelt_as

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

KERNELS = [f.overlap, f.hamming(1.0), f.dot.on(f.scaled({}, categories={"level": 1.0}))]


def rows(levels):
    return [{"level": level} for level in levels]


def model_of(levels, kernel):
    """Each level has a target of its own, so the answer shows which one was matched."""
    return f.svr(kernel, C=1000, epsilon=0.01)(rows([*levels, "far"]), [*range(len(levels)), 99])


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_level_is_matched_in_any_spelling(kernel):
    known = ["Málaga", "Straße", "007", "tea", 1.5, "12"]
    later = [unicodedata.normalize("NFD", "MÁLAGA"), "strasse\t", 7, b"tea", "1.50", "012"]
    answers = model_of(known, kernel).predict(rows(later))
    assert answers.round().tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("kernel", KERNELS)
def test_spellings_that_training_holds_stay_apart(kernel):
    model = model_of(["mW", "MW", "1", "01", "kW"], kernel)
    answers = model.predict(rows(["mW", "MW", " mW", "MW ", 1, "01", "KW"]))
    assert answers.round().tolist() == [0, 1, 0, 1, 2, 3, 4]


def test_long_codes_are_not_rounded_into_one():
    model = model_of(["012345678901234567890", "other"], f.overlap)
    near, unseen = model.predict(rows(["012345678901234567891", "new"]))
    assert near == unseen


def test_codes_in_place_of_words_are_refused():
    model = f.svc(f.overlap, C=0.01)(rows(["cat", "dog"] * 20), [0, 1] * 20)
    with pytest.raises(ValueError, match=r"'level' held levels such as 'cat'.* such as 0"):
        model.predict(rows([0, 1, 1]))


@pytest.mark.parametrize("dtype", [str, object])
def test_a_class_takes_its_commonest_spelling(dtype):
    labels = ["SPAM", "spam", "spam", "Spam ", "ok", "OK", "ok", "né", "ne\u0301", "né"]
    merged = merged_spellings(np.array(labels, dtype))
    assert merged.tolist() == ["spam"] * 4 + ["ok"] * 3 + ["né"] * 3
    assert spelt_as(np.array(["Ok", "ham"], dtype), merged).tolist() == ["ok", "ham"]


@pytest.mark.parametrize(
    "labels",
    [
        ["q", "Q", "space"],
        ["BB", "Bb", "bb"],
        ["aaBB", "AAbb", "c"],
        ["March", "march"],
        ["DM9", "Dm9", "G"],
        ["NO2", "No2", "argon"],
    ],
)
def test_case_still_tells_codes_apart(labels):
    assert merged_spellings(np.array(labels)).tolist() == labels


def test_a_class_weight_may_use_any_spelling_of_its_class():
    def decisions(class_weight):
        xs, labels = [[0], [2], [1], [3], [4]], ["off", "off", "lit", "Lit", "lit"]
        return f.svc(f.dot, C=0.1, class_weight=class_weight)(xs, labels).decision(xs).tolist()

    assert decisions({"Lit": 0.2, "OFF": 1}) == decisions({"lit": 0.2}) != decisions(None)
    with pytest.raises(ValueError, match="'lit' twice"):
        decisions({"Lit": 2, "lit": 3})
